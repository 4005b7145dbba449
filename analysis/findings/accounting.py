"""What became of everyone, and whether those who are missing could change the answer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.findings.comparisons import PrimaryComparison, on_primary
from analysis.results.model import Results

FATES = ("active", "finished", "abandoned", "faulted", "withdrawn", "never_started", "excluded")
MISSING = ("abandoned", "withdrawn", "never_started")


class SensitivityCheck(PrimaryComparison):
    """A primary comparison again, under another treatment of exclusions or drop-outs."""

    scenario: str
    changes_answer: bool


def fates(everyone: pd.DataFrame) -> "pd.Series[str]":
    """Give each dialogue the first fate that applies."""
    status = everyone["status"]
    tests = {
        "withdrawn": status == "withdrawn",
        "excluded": everyone["excluded"],
        "active": status == "active",
        "never_started": ~everyone["counted"],
        "faulted": everyone["faults"] > 0,
        "abandoned": status != "finished",
    }
    return pd.Series(np.select(list(tests.values()), list(tests), "finished"), index=everyone.index)


def accounting(everyone: pd.DataFrame) -> dict[str, int]:
    """Count the dialogues by their fate."""
    counts = fates(everyone).value_counts()
    return {fate: int(counts.get(fate, 0)) for fate in FATES}


def sensitivity(results: Results, reported: list[PrimaryComparison]) -> list[SensitivityCheck]:
    """Repeat the primary comparisons under each other way of treating exclusions and drop-outs that applies."""
    verdicts = {row.condition: row.verdict for row in reported}
    return [
        SensitivityCheck(**dict(row), scenario=scenario, changes_answer=row.verdict != verdicts[row.condition])
        for scenario, dialogues in _scenarios(results)
        for row in on_primary(results, dialogues)
        if row.condition in verdicts
    ]


def _scenarios(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    everyone, fate = results.everyone, fates(results.everyone)
    if (everyone["counted"] & everyone["excluded"]).any():
        yield "Excluded workers put back", everyone[everyone["counted"]]
    if fate.isin(["abandoned", "faulted"]).any():
        yield "Only dialogues finished with no fault", everyone[fate == "finished"]
    if (missing := fate.isin(MISSING)).any():
        closed, is_control = ~fate.isin(["active", "excluded"]), everyone["condition"] == results.control
        for favoured, succeeds in (("the condition", ~is_control), ("the control", is_control)):
            imputed = everyone[results.primary].mask(missing, succeeds)
            yield f"Every drop-out favours {favoured}", everyone.assign(**{results.primary: imputed})[closed]
