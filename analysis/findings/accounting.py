"""What became of everyone, and whether those who are missing could change the answer."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from analysis.findings.comparisons import Comparison, Pair, on_primary, pairs
from analysis.results.model import Results

FATES = ("active", "finished", "abandoned", "faulted", "withdrawn", "never_started", "excluded")
MISSING = ("abandoned", "withdrawn", "never_started")


class SensitivityCheck(Comparison):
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
        "spoiled": status == "spoiled",
        "never_started": ~everyone["counted"],
        "faulted": everyone["faults"] > 0,
        "abandoned": status != "finished",
    }
    return pd.Series(np.select(list(tests.values()), list(tests), "finished"), index=everyone.index)


def accounting(everyone: pd.DataFrame) -> dict[str, int]:
    """Count the dialogues by their fate. Only a simulated user's run can have any that are `spoiled`."""
    counts = fates(everyone).value_counts()
    fates_met = (*FATES, "spoiled") if "spoiled" in counts else FATES
    return {fate: int(counts.get(fate, 0)) for fate in fates_met}


def sensitivity(results: Results, reported: list[Comparison]) -> list[SensitivityCheck]:
    """Repeat the primary comparisons under each other way of treating exclusions and drop-outs that applies."""
    verdicts = {row.condition: row.verdict for row in reported}
    return [
        SensitivityCheck(**dict(row), scenario=scenario, changes_answer=row.verdict != verdicts[row.condition])
        for scenario, paired in _scenarios(results)
        for row in on_primary(results, list(paired))
        if row.condition in verdicts
    ]


def _scenarios(results: Results) -> Iterator[tuple[str, Iterable[Pair]]]:
    everyone, fate = results.analysed.everyone, fates(results.analysed.everyone)
    if (everyone["counted"] & everyone["excluded"]).any():
        yield "Excluded workers put back", pairs(results, everyone[everyone["counted"]])
    if fate.isin(["abandoned", "faulted"]).any():
        yield "Only dialogues finished with no fault", pairs(results, everyone[fate == "finished"])
    measure, is_closed = results.primary_measure, ~fate.isin(["active", "excluded", "spoiled"])
    values = everyone[measure.column].astype(float)
    if (missing := fate.isin(MISSING) | (is_closed & values.isna())).any():
        worst, best = (measure.bounds or (values.min(), values.max()))[:: measure.good_direction or 1]
        closed = list(pairs(results, everyone.assign(**{measure.column: values.mask(missing)})[is_closed]))
        for favoured, own, control in (("the condition", best, worst), ("the control", worst, best)):
            filled = [
                pair._replace(
                    treated=pair.treated.fillna({measure.column: own}),
                    controls=pair.controls.fillna({measure.column: control}),
                )
                for pair in closed
            ]
            yield f"Every drop-out favours {favoured}", filled
