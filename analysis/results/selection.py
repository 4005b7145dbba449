"""Narrowing results to the batches, conditions and days that were asked for."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from analysis.results.analysis_set import CHANGED, left_out
from analysis.results.model import WHOLE_TASK, Results, stage_column
from dm.errors import InputError, suggest
from simulator.conditions import Condition


@dataclass(frozen=True)
class Selection:
    """Which dialogues to report on, and what to compare."""

    batches: Sequence[str] = ()
    conditions: Sequence[str] = ()
    since: date | str | None = None  # the day on which a dialogue began, in UTC; both ends are included
    until: date | str | None = None
    pilots: bool = False  # otherwise they are in only if they are named, or if there is nothing else
    control: str | None = None
    primary: int | str | None = None  # a stage or an outcome's name, in place of the one that the batches recorded
    contrasts: Mapping[str, str] | None = None  # conditions and their controls, in place of the planned comparisons
    by: str | None = None  # a question, or a CSV's column, whose answers split the results

    def narrow(self, results: Results) -> Results:
        """Keep the dialogues that were asked for, and settle the control and the primary outcome."""
        conditions = self._conditions(results)
        everyone = results.everyone
        everyone = everyone[
            everyone["condition"].isin(conditions) & self._in_batches(results) & self._in_days(everyone)
        ]
        notes = list(self._described())
        pilots = everyone["pilot"] & everyone["counted"]
        if not (self.pilots or self.batches) and (everyone["counted"] & ~pilots).any():
            everyone = everyone[~everyone["pilot"]]
            if pilots.any():
                notes.append(f"Pilot dialogues left out: {pilots.sum():,}. --pilots brings them in.")
        elif pilots.any():
            notes.append(f"Pilot dialogues included: {pilots.sum():,}.")
        for name, count in everyone["condition"][everyone["phase"] == CHANGED].value_counts().items():
            notes.append(
                f"Unlearning a worker changed the frozen policy of {name}. {count:,} of its dialogues met another "
                "policy than the rest, and are left out of its comparisons."
            )
        batches = results.batches[results.batches.index.isin(everyone["batch"])] if len(everyone) else results.batches
        recorded = list(dict.fromkeys(map(_outcome_name, filter(None, batches.get("primary_outcome", [])))))
        if len(recorded) > 1 and not self.primary:
            notes.append("The batches recorded different primary outcomes, so the first batch's is used.")
        controls = self._controls({name: results.conditions[name] for name in conditions})
        return replace(
            results,
            conditions={name: results.conditions[name] for name in conditions},
            everyone=everyone.assign(left_out=left_out(everyone, controls)),
            batches=batches,
            primary=self._primary(results, recorded),
            by=self._by(results),
            recorded=recorded,
            controls=controls,
            notes=(*results.notes, *notes),
        )

    def _primary(self, results: Results, recorded: Sequence[str]) -> str:
        """Find the primary outcome's column."""
        columns = {str(stage): stage_column(stage) for stage in results.stage_names}
        columns |= dict.fromkeys([WHOLE_TASK, "success"] if results.stage_names else [], WHOLE_TASK)
        columns |= {measure.name: measure.column for measure in results.measures}
        spellings = {name.casefold(): column for name, column in columns.items()}
        spellings |= {column: column for column in columns.values()} | columns
        if not self.primary:
            own = results.primary if results.stage_names else next(iter(columns.values()), results.primary)
            return next((spellings[name] for name in recorded if name in spellings), own)
        if column := spellings.get(name := str(self.primary)) or spellings.get(name.casefold()):
            return column
        raise InputError(f"--primary {name!r} is not in these results. {suggest(name, columns)}")

    def _by(self, results: Results) -> str:
        """Check the question to split by. A CSV's column was checked as it was read."""
        names = [one.measure.name for one in results.questions if one.when != "turn" and not one.is_preference]
        if self.by and results.logs and self.by not in names:
            raise InputError(
                f"--by {self.by!r} is not a question with choices, of which a dialogue has one. "
                + (suggest(self.by, names) if names else "This study asked none.")
            )
        return self.by or ""

    def _controls(self, conditions: Mapping[str, Condition | None]) -> dict[str, str]:
        """Say what each condition is compared with: the control that it names, or else the first condition."""
        if self.contrasts:
            _require_known("--contrast", [*self.contrasts, *self.contrasts.values()], conditions)
            if same := [name for name, control in self.contrasts.items() if self.contrasts.get(control) == name]:
                raise InputError(f"--contrast compares {same[0]!r} with itself, or both ways. Give each pair once.")
            return dict(self.contrasts)
        first, controls = next(iter(conditions), ""), dict[str, str]()
        for name, condition in conditions.items():
            planned = condition.control if condition and not self.control else ""
            control = planned if planned in conditions else first
            if control != name and controls.get(control) != name:
                controls[name] = control
        return controls

    def _conditions(self, results: Results) -> list[str]:
        """The control first."""
        control = [self.control] if self.control else []
        _require_known("--condition", self.conditions, results.conditions)
        _require_known("--control", control, results.conditions)
        chosen = [name for name in results.conditions if name in (self.conditions or results.conditions)]
        return list(dict.fromkeys(control + chosen))

    def _in_batches(self, results: Results) -> "pd.Series[bool] | bool":
        if not self.batches:
            return True
        if not (names := results.batches["name"].to_dict()):
            raise InputError("--batch needs a log, or a CSV that `crowdstage export` wrote. Leave it out.")
        _require_known("--batch", self.batches, dict.fromkeys(names.values()))
        return results.everyone["batch"].isin([label for label, name in names.items() if name in self.batches])

    def _in_days(self, everyone: pd.DataFrame) -> "pd.Series[bool] | bool":
        if not (self.since or self.until):
            return True
        if (everyone["started_at"] == "").any():
            raise InputError("--since and --until need a log, or a CSV that `crowdstage export` wrote. Leave them out.")
        since, until = _day(self.since or date.min), _day(self.until or date.max)
        if since > until:
            raise InputError(f"--since {since} is after --until {until}. Swap them.")
        return everyone["started_at"].str[: len(since)].between(since, until)

    def _described(self) -> Iterator[str]:
        for kind, names in (("batches", self.batches), ("conditions", self.conditions)):
            if names:
                yield f"Only these {kind}: {', '.join(names)}."
        if self.since or self.until:
            yield f"Only dialogues begun from {_day(self.since) if self.since else 'the start'} " + (
                f"to {_day(self.until)} (UTC)." if self.until else "on (UTC)."
            )


def _outcome_name(outcome: int | str) -> str:
    return stage_column(int(outcome)) if str(outcome).isdecimal() else str(outcome)


def _day(day: date | str) -> str:
    try:
        return date.fromisoformat(str(day)[:10]).isoformat()
    except ValueError:
        raise InputError(f"{day!r} is not a date. Write it as 2026-10-20.") from None


def _require_known(option: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"{option} {name!r} is not in these results. {suggest(name, known)}")
