"""Reading metadata files, one over another, and checking that they make sense for a domain."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import dm
from dm.errors import InputError, suggest
from dm.files.settings import read_toml, validated
from dm.pipeline.acts import Item
from dm.slots import TASK, ActLevelDomain
from simulator.metadata.schema import FileRelative, Metadata, Replies, TaskPlan, UserSettings
from simulator.users.rule_based import SELECTORS

DEFAULTS = Path(__file__).with_name("defaults.toml")
OURS = Path(dm.__file__).parent
USER_ACTS = (
    *("hello", "bye", "thankyou", "affirm", "negate", "inform", "deny", "confirm"),
    *("request", "repeat", "restart", "help", "null", "silence"),
)
SYSTEM_ACTS = (
    *("hello", "request", "confirm", "implconfirm", "select", "offer", "inform", "no_match", "disambiguate"),
    *("which_end", "unknown", "not_understood", "ask_repeat", "silence", "help", "reqmore", "what_to_change"),
    *("new_goal", "otherwise"),
)


def load_metadata(
    domain: ActLevelDomain, own: Path | None = None, stages: Sequence[str] = (), stages_from: str | Path = "--stages"
) -> Metadata:
    """Read the defaults, the domain's file over them, the user's `own` over that, and then any `stages`."""
    paths = [path for path in (domain.users, own) if path]
    merged: dict[str, Any] = {}
    for path in (DEFAULTS, *paths):
        for key, entry in _with_folder(read_toml(path), path.resolve().parent).items():
            merged[key] = _over(merged.get(key), entry)
    for kind in _tables_in(merged, "kinds"):
        kind |= {key: _over(merged[key], kind.get(key, {})) for key in ("user", "replies")}
    # A file of ours is not worth naming beside the user's.
    where = ", over ".join(str(path) for path in reversed(paths) if path == paths[-1] or not path.is_relative_to(OURS))
    metadata = validated(Metadata, merged, where)
    if stages:
        task = validated(TaskPlan, metadata.task.model_dump() | {"stages": list(stages)}, stages_from)
        metadata = metadata.model_copy(update={"task": task})
    if problem := next(_stage_problems(metadata, "stages" if stages else "task.stages"), None):
        raise InputError(f"{stages_from if stages else where}: {problem}")
    if problem := next(_problems(metadata, domain), None):
        raise InputError(f"{where}: {problem}")
    return metadata


def _over(below: object, entry: object) -> object:
    """A table replaces the entries of the one below it; anything else replaces it whole."""
    return below | entry if isinstance(below, dict) and isinstance(entry, dict) else entry


def _tables_in(layer: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = layer[key].values() if isinstance(layer.get(key), dict) else ()
    return [entry for entry in entries if isinstance(entry, dict)]


def _with_folder(layer: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A file's tables, with its folder noted in each one that names code or data."""
    users = [table.get("user") for table in (layer, *_tables_in(layer, "kinds"))]
    for table in (layer, layer.get("reward"), *users, *_tables_in(layer, "goals")):
        if isinstance(table, dict) and table.keys() & {"data", "post_process", "function"}:
            table["folder"] = folder
    return layer


def _stage_problems(metadata: Metadata, key: str) -> Iterator[str]:
    yield from _unknown(key, metadata.task.stages, metadata.stages)
    plans = [metadata.stages[name] for name in metadata.task.stages]
    if any(plan.ask and not (at and plans[at - 1].goal) for at, plan in enumerate(plans)):
        yield f"{key} has a stage that asks for details, with no goal just before it. Put one there."


def _problems(metadata: Metadata, domain: ActLevelDomain) -> Iterator[str]:
    ontology = domain.ontology
    slots = list(dict.fromkeys([*ontology.every_slot, TASK]))
    for name, plan in metadata.stages.items():
        yield from _unknown(f"stages.{name}.goal", filter(None, [plan.goal]), metadata.goals)
        yield from _unknown(f"stages.{name}.among", plan.among, ontology.requestable)
    yield from _goal_problems(metadata, domain, slots)
    sayable = [*SELECTORS, *slots, *ontology.requestable, "alternative"]
    yield from _user_problems("user", metadata.user, slots)
    yield from _reply_problems("replies", metadata.replies, metadata.goals, sayable)
    for name, kind in metadata.kinds.items():
        yield from _user_problems(f"kinds.{name}.user", kind.user, slots)
        yield from _reply_problems(f"kinds.{name}.replies", kind.replies, metadata.goals, sayable)
    confused = metadata.noise.confused_acts
    yield from _unknown(
        "noise.confused_acts", [*confused, *(act for acts in confused.values() for act in acts)], USER_ACTS
    )
    for key, phrasings in metadata.phrasings.items():
        yield from _unknown("phrasings", [Item.read(key).act], [*USER_ACTS, "lead", "answer"])
        for phrasing in phrasings:
            if set("{}") & set(phrasing.replace("{value}", "").replace("{label}", "").replace("{wording}", "")):
                yield f"phrasings.{key} has {phrasing!r}. The only blanks are {{value}}, {{label}} and {{wording}}."
    hooks: list[tuple[FileRelative, str]] = [(table, table.post_process) for table in metadata.goals.values()]
    for table, hook in (*hooks, (metadata.reward, metadata.reward.function)):
        if hook:
            table.load(hook)


def _user_problems(key: str, user: UserSettings, slots: list[str]) -> Iterator[str]:
    yield from _unknown(key, [*user.defaults, *user.order, *(s for group in user.equivalent for s in group)], slots)
    if user.post_process:
        user.load(user.post_process)


def _reply_problems(key: str, replies: Replies, goals: Iterable[str], slots: list[str]) -> Iterator[str]:
    yield from _unknown(key, replies, SYSTEM_ACTS)
    for act, rules in replies.items():
        for reply in rules:
            yield from _unknown(f"{key}.{act}", filter(None, [reply.goal]), goals)
            yield from _unknown(f"{key}.{act}", [part.act for part in reply.parts], [*USER_ACTS, "LAST"])
            yield from _unknown(f"{key}.{act}", [part.slot for part in reply.parts if part.slot], slots)


def _goal_problems(metadata: Metadata, domain: ActLevelDomain, slots: list[str]) -> Iterator[str]:
    data = metadata.tables or domain.data
    fields = [f"{table}.{field}" for table in data.table_names() for field in data.fields(table)]
    if not any(goal.chance for goal in metadata.goals.values()):
        yield "no goal has a chance above 0. Give one a chance."
    yield from _unknown("sources", metadata.sources, slots)
    yield from _unknown("sources", metadata.sources.values(), fields)
    yield from _unknown("values", metadata.values, domain.ontology.every_slot)
    for slot, chances in metadata.values.items():
        if sum(chances.values()) > 1.015:
            yield f"values.{slot}: the chances add up to {sum(chances.values()):g}. Make them add up to 1 at most."
        if slot not in metadata.sources:
            yield from _unknown(f"values.{slot}", chances, domain.ontology.every_slot[slot].values)
    for name, goal in metadata.goals.items():
        for case in (goal, *(case for cases in goal.one_of.values() for case in cases)):
            yield from _unknown(f"goals.{name}", [*case.fixed, *case.sources], slots)
            yield from _unknown(f"goals.{name}", [*case.sampled, *case.optional], domain.ontology.every_slot)
            yield from _unknown(f"goals.{name}.sources", case.sources.values(), fields)
        always = {*goal.fixed, *goal.sampled}
        for cases in goal.one_of.values():
            always |= set.intersection(*({*case.fixed, *case.sampled} for case in cases))
        needed = domain.ontology.asides.get(goal.fixed.get(TASK, ""), domain.ontology).required
        if missing := [slot for slot in needed if slot not in always] or ([] if always - {TASK} else ["a slot"]):
            yield f"goals.{name} may lack {' and '.join(missing)}, which the system needs. Add that to `sampled`."


def _unknown(where: str, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    choices = dict.fromkeys(known)
    return (
        f"{where} names {name!r}, which is unknown. {suggest(name, choices)}" for name in names if name not in choices
    )
