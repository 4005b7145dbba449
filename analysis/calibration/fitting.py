"""Fitting the simulated user to the workers in a log."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import tomli_w

from analysis.calibration.evidence import EvidenceReader, manner_name, reply_name
from analysis.calibration.mixtures import Choice, Fit, LatentClass, Observation, fit, fit_classes
from analysis.log.calibration import dialogues_in_acts, load_acts
from analysis.log.database import Log
from analysis.progress import tracked
from dm.errors import InputError
from simulator.dialogue.record import Dialogue
from simulator.metadata.schema import Metadata, alternatives
from simulator.simulation import Simulation

WELL_OBSERVED = 0.035  # the largest standard error that is called so
LEAST_DRAWS, LARGEST_ERROR = 10, 0.2  # beyond these, the starting chances are kept
MOST_DIALOGUES = 5000  # of a larger log, an even sample
LAPSES = ("accept_wrong", "let_pass", "leave_early", "answer_other")
YES_OR_NO_SETTINGS = (*LAPSES, "over_answer", "hang_up", "slu_error", "details_at_once")

Status = Literal["well observed", "rough", "not estimated"]


class FittedChance(NamedTuple):
    """One chance in the metadata, before and after the fit."""

    name: str
    outcome: str
    before: float
    chance: float
    error: float | None
    draws: int
    status: Status


@dataclass(frozen=True)
class Calibration:
    """A simulated user fitted to a log."""

    metadata: Metadata
    estimates: list[FittedChance]  # of all workers together
    kinds: dict[str, dict[str, Any]]  # as a metadata file has them; none, unless the workers clearly differ
    dialogues: int
    unexplained: float  # the share of turns that were not exactly any of the replies
    simulated: bool

    def names(self, status: Status) -> list[str]:
        """The distributions whose estimates have this status."""
        return list(dict.fromkeys(estimate.name for estimate in self.estimates if estimate.status == status))

    def as_toml(self) -> str:
        """Write it as a metadata file, for `--users`."""
        source = "rehearsed (simulated)" if self.simulated else "workers'"
        notes = [f"Fitted by `crowdstage calibrate` to {self.dialogues} {source} dialogues."]
        headings: dict[Status, str] = {
            "rough": "Rough, for lack of data",
            "not estimated": "Not estimated, so unchanged",
        }
        for status, heading in headings.items():
            notes += [f"{heading}:", *(f"  {name}" for name in self.names(status))] if self.names(status) else []
        fitted = self.metadata.model_dump(mode="json", include={"user", "replies"}, exclude_defaults=True)
        fitted |= {"kinds": self.kinds} if self.kinds else {}
        comments = "".join(f"# {' '.join(note.splitlines())}\n" for note in notes)
        return f"{comments}\n{tomli_w.dumps({'version': 1} | fitted)}"

    def as_json(self) -> dict[str, Any]:
        """Give what `calibrate --json` prints."""
        return {
            "dialogues": self.dialogues,
            "simulated": self.simulated,
            "unexplained": self.unexplained,
            "estimates": [estimate._asdict() for estimate in self.estimates],
            "kinds": self.kinds,
            "not_estimated": self.names("not estimated"),
        }


def calibrate(log: Log, workers: Collection[str] | None = None) -> Calibration:
    """Fit the simulated user to the counted dialogues in a log, starting from the study's own metadata.

    Args:
        log: A study's log, or its rehearsal's.
        workers: The IDs of those whose dialogues are used. By default, all.

    Returns:
        The fitted metadata, with each chance's standard error.

    Example:
        with Log.for_reading(Path("my-study")) as log:
            Path("fitted.toml").write_text(calibrate(log).as_toml())
    """
    chosen = None if workers is None else set(workers)
    rows = [row for row in dialogues_in_acts(log) if chosen is None or row.worker in chosen]
    rows = rows[:: 1 + len(rows) // MOST_DIALOGUES]
    dialogues = ((row.worker, load_acts(log, row.id)) for row in tracked(rows, len(rows), "Reading dialogues"))
    return fit_users(log.simulation(), dialogues, log.is_simulated)


def fit_users(simulation: Simulation, played: Iterable[tuple[str, Dialogue]], simulated: bool) -> Calibration:
    """Fit a simulation's metadata to dialogues, each given with its worker's ID."""
    reader = EvidenceReader(simulation)
    by_worker: dict[str, list[Observation]] = defaultdict(list)
    dialogues = 0
    for worker, dialogue in played:
        by_worker[worker] += reader.observations(dialogue)
        dialogues += 1
    if not (observations := [observation for own in by_worker.values() for observation in own]):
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
    varying = [f"user.{name}" for name in (*LAPSES, "patience")]
    classes = fit_classes({choice: found.chance for choice, found in fits.items()}, [*by_worker.values()], varying)
    kinds = {f"kind-{at}": _kind(one, reader.levels) for at, one in enumerate(classes, start=1) if len(classes) > 1}
    data["kinds"] = {
        name: kind | {"user": data["user"] | kind["user"], "replies": data["replies"]} for name, kind in kinds.items()
    }
    return Calibration(Metadata.model_validate(data), estimates, kinds, dialogues, unexplained, simulated)


def _kind(found: LatentClass, levels: list[int]) -> dict[str, Any]:
    lapses = {name: round(found.chances[f"user.{name}", True], 3) for name in LAPSES}
    patience = {str(level): round(found.chances["user.patience", level], 3) for level in levels}
    return {"chance": round(found.share, 3), "user": lapses | {"patience": patience}}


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
                outcome = reply.say or "nothing"
                if reply.volunteers and "direct" not in reply.answer:
                    outcome += " and more"
                yield (reply_name(act, reply), at), _Place(table, "chance", outcome, reply.chance)
                for manner, chance in reply.answer.items() if reply.volunteers else ():
                    yield (manner_name(act, reply), manner), _Place(table["answer"], manner, manner, chance)


def _status(fits: list[Fit]) -> Status:
    """Of one distribution."""
    error = max(found.error for found in fits)
    if fits[0].draws < LEAST_DRAWS or error > LARGEST_ERROR:
        return "not estimated"
    return "well observed" if error <= WELL_OBSERVED else "rough"
