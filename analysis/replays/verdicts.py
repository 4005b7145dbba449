"""Judging a log's stages again, with today's judges."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from analysis.log import verdicts
from analysis.log.database import Log
from analysis.log.records import load_dialogue
from analysis.log.runs import all_runs
from analysis.progress import tracked
from analysis.views.text import printable
from dm.look_ups import LookUps
from dm.options import UNKNOWN_OFFER
from dm.slot_domain import SlotDomain
from dm.slots import ActLevelDomain
from simulator.dialogue.record import Dialogue, Outcome
from simulator.judges import JUDGE_VERSION, judge

MOST_LISTED = 20
_WORDS = {
    "success": {True: "success", False: "failure", None: "unsure"},
    "answer_right": {True: "right", False: "wrong", None: "not marked"},
}


class ChangedVerdict(NamedTuple):
    """A verdict that today's judges give differently."""

    run: str | None  # the simulated user whose rehearsal it is in; None for people
    condition: str
    dialogue: int
    stage: int
    verdict: str  # success, or answer_right
    before: bool | None
    after: bool | None
    evidence: str
    was_learnt_from: bool


class Rejudged(NamedTuple):
    """What judging a log again came to."""

    stages: int
    changes: list[ChangedVerdict]


def rejudge(log: Log, domain_of: Callable[[Log], ActLevelDomain], save: bool = True) -> Rejudged:
    """Judge every stage of a log and of its rehearsals again. Earlier verdicts are kept, and no learner changes."""
    stages, changes = _rejudge(log, domain_of, None, save)
    for name in (run.name for run in all_runs(log)):
        with log.open_run(name) as run:
            run.execute("pragma query_only = false")  # it is a copy in memory
            count, changed = _rejudge(run, domain_of, name, save)
            stages, changes = stages + count, changes + changed
            if save:
                verdicts.replace_run(log, name, run)
    return Rejudged(stages, changes)


def judged_again(dialogue: Dialogue, domain: ActLevelDomain) -> Iterator[Outcome]:
    """Read a dialogue's free-text replies again, and give each stage that has ended its outcome by today's judges."""
    now = dialogue.task.now
    for at, turn in enumerate(dialogue.turns):
        if turn.is_free_text and not turn.fault and isinstance(domain, SlotDomain):
            if all(LookUps(domain, now).recover(call) for call in turn.calls if call.query is None):
                domain.read_reply(turn, dialogue.turns[:at], now, dialogue.task.stages[turn.stage - 1].ask)
            else:
                turn.acts = [UNKNOWN_OFFER]
                turn.offers = []
                dialogue.reports_offers = False
    for outcome in dialogue.outcomes:
        yield judge(dialogue, outcome, domain) if outcome.was_played else outcome


def changes_as_text(found: Rejudged, is_saved: bool) -> str:
    """Say what changed: in counts, then stage by stage, and what it means for learners."""
    stages = len({change[:4] for change in found.changes})
    outcome = "changed" if is_saved else "would change"
    lines = [f"Judged {found.stages:,} stages with judge {JUDGE_VERSION}: {stages:,} {outcome}."]
    lines += [f"  {count:,} of {kind}" for kind, count in sorted(Counter(map(_kind, found.changes)).items())]
    lines += _listed(found.changes)
    if learnt := sum(change.was_learnt_from and change.run is None for change in found.changes):
        lines.append(
            f"A learner was rewarded by {learnt:,} of the earlier verdicts. It keeps what it learnt from them."
        )
    lines.append("The earlier verdicts are in the table earlier_verdicts." if is_saved else "Nothing was saved.")
    return "\n".join(lines)


def _rejudge(log: Log, domain_of: Callable[[Log], ActLevelDomain], run: str | None, save: bool) -> Rejudged:
    """All is worked out before the log is locked, so a running server waits only for the writing."""
    if not (dialogues := verdicts.judged_dialogues(log)):
        return Rejudged(0, [])
    domain, outcomes, changes = domain_of(log), [], []
    for number, condition, learnt in tracked(dialogues, len(dialogues), "Judging again"):
        dialogue = load_dialogue(log, number)
        for old, new in zip(dialogue.outcomes, judged_again(dialogue, domain), strict=True):
            outcomes.append((number, new))
            evidence = {score.name: score.evidence for score in new.scores}
            for name in _WORDS:
                if (before := getattr(old, name)) != (after := getattr(new, name)):
                    place = (run, condition, number, new.stage)
                    is_learnt = name == "success" and new.stage in learnt
                    changes.append(ChangedVerdict(*place, name, before, after, evidence.get(name, ""), is_learnt))
    if save:
        with log.transaction():
            for number, outcome in outcomes:
                verdicts.replace_verdict(log, number, outcome)
    return Rejudged(len(outcomes), changes)


def _kind(change: ChangedVerdict) -> str:
    where = f"“{change.condition}”" + (f", in the rehearsal by {change.run}" if change.run else "")
    return f"{where}: {_turned(change)}"


def _turned(change: ChangedVerdict) -> str:
    words = _WORDS[change.verdict]
    subject = "" if change.verdict == "success" else "typed answer "
    return f"{subject}{words[change.before]} -> {words[change.after]}"


def _listed(changes: Sequence[ChangedVerdict]) -> Iterator[str]:
    for change in changes[:MOST_LISTED]:
        where = f"{'Rehearsed dialogue' if change.run else 'Dialogue'} {change.dialogue}, stage {change.stage}"
        yield f"{where}: {_turned(change)}. {printable(change.evidence)}"
    if len(changes) > MOST_LISTED:
        yield f"For the other {len(changes) - MOST_LISTED:,}, add --json."
