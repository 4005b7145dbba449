"""Fitting the simulated user to the workers in a log."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import tomli_w

from analysis.calibration.evidence import EvidenceReader, LoggedExchange, LoggedStage, manner_name, reply_name
from analysis.calibration.mixtures import Choice, Fit, fit
from analysis.log.database import ANALYSED, Log
from analysis.progress import tracked
from dm.errors import InputError
from dm.pipeline.acts import read_items
from simulator.metadata.schema import Metadata, alternatives
from simulator.tasks.task import Task, task_from_json

WELL_OBSERVED = 0.035  # the largest standard error that is called so
LEAST_DRAWS, LARGEST_ERROR = 10, 0.2  # beyond these, the starting chances are kept
MOST_DIALOGUES = 5000  # of a larger log, an even sample
YES_OR_NO_SETTINGS = ("over_answer", "hang_up", "slu_error", "details_at_once")

Status = Literal["well observed", "rough", "not estimated"]


class FittedChance(NamedTuple):
    name: str
    outcome: str
    before: float
    chance: float
    error: float | None
    draws: int
    status: Status


@dataclass(frozen=True)
class Calibration:
    metadata: Metadata
    estimates: list[FittedChance]
    dialogues: int
    unexplained: float  # the share of turns that were not exactly any of the replies
    simulated: bool

    def names(self, status: Status) -> list[str]:
        return list(dict.fromkeys(estimate.name for estimate in self.estimates if estimate.status == status))

    def as_toml(self) -> str:
        source = "rehearsed (simulated)" if self.simulated else "workers'"
        notes = [f"Fitted by `crowdstage calibrate` to {self.dialogues} {source} dialogues."]
        headings: dict[Status, str] = {
            "rough": "Rough, for lack of data",
            "not estimated": "Not estimated, so unchanged",
        }
        for status, heading in headings.items():
            notes += [f"{heading}:", *(f"  {name}" for name in self.names(status))] if self.names(status) else []
        fitted = self.metadata.model_dump(mode="json", include={"user", "replies"}, exclude_defaults=True)
        comments = "".join(f"# {' '.join(note.splitlines())}\n" for note in notes)
        return f"{comments}\n{tomli_w.dumps({'version': 1} | fitted)}"

    def as_json(self) -> dict[str, Any]:
        return {
            "dialogues": self.dialogues,
            "simulated": self.simulated,
            "unexplained": self.unexplained,
            "estimates": [estimate._asdict() for estimate in self.estimates],
            "not_estimated": self.names("not estimated"),
        }


def calibrate(log: Log, workers: Collection[str] | None = None) -> Calibration:
    """Fit the study's own metadata to its counted dialogues, or to those of these `workers`."""
    simulation = log.simulation()
    reader = EvidenceReader(simulation)
    dialogues = [list(reader.observations(*dialogue)) for dialogue in _dialogues(log, workers)]
    if not (observations := [observation for dialogue in dialogues for observation in dialogue]):
        raise InputError(
            "There is no finished dialogue to calibrate on. Pilots, bots and excluded workers do not count. "
            "Run a batch, or use `crowdstage rehearse` and --rehearsal."
        )
    data = simulation.metadata.model_dump()
    places = dict(_places(simulation.metadata, data, reader.levels))
    fits = fit({choice: place.chance for choice, place in places.items()}, observations)
    by_name: dict[Any, list[Choice]] = defaultdict(list)
    for choice in places:
        by_name[choice[0]].append(choice)

    estimates = []
    for name, choices in by_name.items():
        status = _status([fits[choice] for choice in choices])
        for choice in choices if len(choices) > 1 else ():
            if (place := places[choice]).key is not None:
                chance, error, draws = fits[choice]
                is_kept = status == "not estimated"
                place.table[place.key] = chance = place.chance if is_kept else round(chance, 3)
                known_to = None if is_kept else round(error, 3)
                estimates.append(
                    FittedChance(name, place.outcome, place.chance, chance, known_to, round(draws), status)
                )
    if simulation.metadata.user.agenda:
        estimates.append(FittedChance("user.agenda", "", 0, 0, None, 0, "not estimated"))
    unexplained = reader.unexplained / max(reader.turns, 1)
    return Calibration(Metadata.model_validate(data), estimates, len(dialogues), unexplained, log.is_simulated)


class _Place(NamedTuple):
    """Where a chance is written in the metadata."""

    table: dict[Any, Any]
    key: Any  # None for the other side of a coin, which is not written
    outcome: str
    chance: float


def _places(metadata: Metadata, data: dict[str, Any], levels: list[int]) -> Iterator[tuple[Choice, _Place]]:
    user = data["user"]
    for name in YES_OR_NO_SETTINGS:
        yield (f"user.{name}", True), _Place(user, name, "", user[name])
        yield (f"user.{name}", False), _Place(user, None, "", 1 - user[name])
    for level in levels:
        yield ("user.patience", level), _Place(user["patience"], level, str(level), user["patience"].get(level, 0))
    for act, replies in metadata.replies.items():
        tables = {id(reply): table for reply, table in zip(replies, data["replies"][act], strict=True)}
        for group in alternatives(replies).values():
            for at, reply in enumerate(group):
                table = tables[id(reply)]
                outcome = (reply.say or "nothing") + " and more" * (reply.volunteers and "direct" not in reply.answer)
                yield (reply_name(act, reply), at), _Place(table, "chance", outcome, reply.chance)
                for manner, chance in reply.answer.items() if reply.volunteers else ():
                    yield (manner_name(act, reply), manner), _Place(table["answer"], manner, manner, chance)


def _status(fits: list[Fit]) -> Status:
    """Of one distribution."""
    error = max(found.error for found in fits)
    if fits[0].draws < LEAST_DRAWS or error > LARGEST_ERROR:
        return "not estimated"
    return "well observed" if error <= WELL_OBSERVED else "rough"


def _dialogues(log: Log, workers: Collection[str] | None) -> Iterator[tuple[Task, list[LoggedStage]]]:
    """Those with an outside bot are left out, since its acts are only partly known."""
    rows = log.execute(
        "select dialogues.id, worker, spec from dialogues join tasks on tasks.id = task"
        " where not exists (select 1 from turns where dialogue = dialogues.id and heard is not null)"
        f" and {ANALYSED} order by 1"
    ).fetchall()
    chosen = None if workers is None else set(workers)
    rows = [row for row in rows if chosen is None or row[1] in chosen]
    rows = rows[:: 1 + len(rows) // MOST_DIALOGUES]
    for dialogue, _, spec in tracked(rows, len(rows), "Reading dialogues"):
        turns: dict[int, list[LoggedExchange]] = defaultdict(list)
        for stage, parse, act in log.execute(
            "select stage, parse, act from turns where dialogue = ? and fault is null order by number", [dialogue]
        ):
            turns[stage].append(LoggedExchange(read_items(parse), read_items(act)))
        endings = log.execute("select stage, ending from stages where dialogue = ? order by stage", [dialogue])
        yield task_from_json(spec), [LoggedStage(stage, ending, turns[stage]) for stage, ending in endings]
