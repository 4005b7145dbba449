"""Whether each simulated user can be trusted, in a sentence."""

from collections.abc import Iterator

from analysis.findings.simulated_users import BesidePeople, MeasuredGap, SimulatedUser
from analysis.findings.summary import Findings
from analysis.findings.values import Gap
from analysis.results.measures import WHOLE_TASK, success_name
from analysis.views.numbers import OutcomeFormat, counted, points
from analysis.views.words.labels import listed, quoted

CLOSE = 0.1  # a gap in success is small if its whole interval is within this of zero


def reported_user(report: Findings) -> Iterator[str]:
    """Say whose run the report is of, if there are others or something is missing from it."""
    for user in report.simulated_users:
        caveats = list(user_caveats(user))
        if user.is_reported and (caveats or len(report.simulated_users) > 1):
            yield _with_caveats(f"This report is of the simulated user “{user.name}”", caveats)


def user_sentences(report: Findings) -> Iterator[str]:
    """Write a sentence on each other simulated user: beside people or, with none, on its own results."""
    for user in report.simulated_users:
        name, caveats = f"“{user.name}”", list(user_caveats(user))
        if user.is_reported:
            continue
        if user.beside_people:
            claim = f"The simulated user {name} {_verdict(report, user.beside_people)}"
        elif report.simulated:
            claim = f"With the simulated user {name}, {_comparisons(report, user)}"
        else:
            claim = f"The simulated user {name} has no task in common with people"
            caveats = caveats or ["a new rehearsal takes theirs"]
        yield _with_caveats(claim, caveats)
    if closest := report.closest_user:
        one, other = f"“{closest.name}”", f"“{closest.next}”"
        if closest.clear:
            yield f"{one} is the better simulator: in success, it is clearly closer to people than {other} is."
        else:
            yield f"{one} may be the better simulator: it is closer to people than {other} is, but not clearly."


def user_caveats(user: SimulatedUser) -> Iterator[str]:
    """Say what is missing from a run."""
    if spoiled := [f"{count:,} in “{name}”" for name, count in user.spoiled.items() if count]:
        yield f"dialogues that it spoiled are left out: {listed(spoiled)}"
    if user.outdated:
        yield f"{quoted(user.outdated)} changed after its run, so rehearse again"
    if user.still_learning and user.beside_people:
        yield f"it met {quoted(user.still_learning)} while that was learning"
    if not user.is_finished:
        yield "its run is unfinished"


def main_gap(report: Findings, beside: BesidePeople) -> MeasuredGap | None:
    """Find the gap in the success that the report is about."""
    return next((one for one in beside.success if success_name(one.name) == report.success_at), None)


def _with_caveats(claim: str, caveats: list[str]) -> str:
    return f"{claim} ({'; '.join(caveats)})." if caveats else f"{claim}."


def _verdict(report: Findings, beside: BesidePeople) -> str:
    clauses = [_on_success(report, beside), *_on_the_winner(report, beside), *_on_hard_tasks(beside)]
    return "; it ".join(clauses)


def _on_success(report: Findings, beside: BesidePeople) -> str:
    if not (found := main_gap(report, beside)) or found.gap.low is None or found.gap.high is None:
        return f"has no gap at {report.success_at}"
    low, high = found.gap.low, found.gap.high
    if _is_clear(found.gap):
        claim = "overstates success" if high < 0 else "understates success"
    else:
        claim = "is close to people in success" if max(-low, high) <= CLOSE else "shows no clear gap in success"
    claim += "" if found.name == WHOLE_TASK else f" at {report.success_at}"
    return (
        f"{claim}: on {counted(beside.tasks, 'task')}, people's minus its own is {points(found.gap.difference)} "
        f"points ({points(low)} to {points(high)})"
    )


def _on_the_winner(report: Findings, beside: BesidePeople) -> Iterator[str]:
    if not (winner := beside.winner):
        return
    if not winner.user:
        claim = "picks no winner, where people have a clear one" if winner.clear else "picks no winner"
    else:
        claim = "picks the same winner" if winner.same else f"picks another winner, “{winner.user}”"
        claim += "" if winner.clear else ", though people have no clear one"
    if wrong := [abs(one.gap.difference) for one in beside.differences if _is_clear(one.gap)]:
        form = OutcomeFormat(report.outcomes[0])
        claim += f", and misjudges the difference by {form.change(max(wrong)).lstrip('+')}{form.unit}"
    yield claim


def _on_hard_tasks(beside: BesidePeople) -> Iterator[str]:
    found = beside.difficulty
    if found.user_with_half is not None and found.between_halves is not None:
        yield (
            f"predicts hard tasks with r = {found.user_with_half:.2f}, "
            f"against {found.between_halves:.2f} for half of the people"
        )
    elif found.correlation is not None:
        yield f"predicts hard tasks with r = {found.correlation:.2f}"


def _comparisons(report: Findings, user: SimulatedUser) -> str:
    form = OutcomeFormat(report.outcomes[0])
    found = [f"“{row.condition}” minus “{row.control}” is {form.in_words(row, '')}" for row in user.comparisons]
    means = [f"“{one.name}” has {form.value(one.mean)}" for one in user.conditions if one.mean is not None]
    return listed(found or means) or "there is no result on this outcome"


def _is_clear(gap: Gap) -> bool:
    return gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high
