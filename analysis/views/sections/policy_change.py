"""What each learner changed, in plain words."""

from collections.abc import Iterator

from analysis.findings.policy_change import ChoiceShare
from analysis.findings.summary import Findings
from analysis.views.numbers import counted, percent, plain
from analysis.views.section import Section
from analysis.views.table import ReportTable

DOES = {"confirm": "confirms before offering", "offer": "makes an offer", "request": "asks without confirming"}
NOTICEABLE = 0.05  # a change in the share of turns


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "policy_change",
        "Before and after learning",
        "The first and the latest version were each asked, without exploring, what they would do in turns that workers "
        "took. Turns that fixed rules answer are left out.",
        ["Condition", "It", "Turns", "At first", "Now"],
        [
            [c.name, DOES[one.choice], change.decisions, plain(one.before, ".0%"), plain(one.after, ".0%")]
            for c in report.conditions
            if (change := c.policy_change)
            for one in change.shares
        ],
        pools_all=True,
    )


def _remarks(report: Findings) -> Iterator[str]:
    for condition in report.conditions:
        if change := condition.policy_change:
            moved = [_in_words(one) for one in change.shares if abs(one.after - one.before) >= NOTICEABLE]
            what = "now " + ", and ".join(moved[:2]) if moved else "confirms, asks and offers about as often as before"
            yield f"After learning from {counted(change.learnt_from, 'dialogue')}, “{condition.name}” {what}."


def _in_words(share: ChoiceShare) -> str:
    direction = "up" if share.after > share.before else "down"
    return f"{DOES[share.choice]} in {percent(share.after)} of turns, {direction} from {percent(share.before)}"


SECTION = Section("Learning", _tables, remarks=_remarks)
