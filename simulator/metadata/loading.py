"""Reading metadata files, one over another, and checking that they make sense for a domain."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from dm.acts import Item
from dm.domain import TASK, Domain
from dm.errors import InputError, suggest
from dm.files import plugins
from dm.files.settings import read_toml, validated
from dm.files.sheets import read_tables
from dm.provider import Provider, Tables
from simulator.metadata import Metadata
from simulator.users import SELECTORS

DEFAULTS = Path(__file__).with_name("defaults.toml")
USER_ACTS = (
    *("hello", "bye", "thankyou", "affirm", "negate", "inform", "deny", "confirm"),
    *("request", "repeat", "restart", "help", "null", "silence"),
)
SYSTEM_ACTS = (
    *("hello", "request", "confirm", "implconfirm", "select", "offer", "inform", "no_match", "disambiguate"),
    *("which_end", "unknown", "not_understood", "ask_repeat", "silence", "help", "reqmore", "what_to_change"),
    *("new_goal", "otherwise"),
)


def load_metadata(domain: Domain, own: Path | None = None, stages: Sequence[str] = ()) -> Metadata:
    """The defaults, the domain's file over them, and the user's `own` over that."""
    merged: dict[str, Any] = {}
    for path in filter(None, (DEFAULTS, domain.users, own)):
        for key, entry in (layer := read_toml(path)).items():
            merged[key] = (
                merged[key] | entry if isinstance(entry, dict) and isinstance(merged.get(key), dict) else entry
            )
        if "data" in layer or _names_a_hook(layer):
            merged["folder"] = path.parent
    if stages:
        merged["task"] = merged.get("task", {}) | {"stages": list(stages)}
    metadata = validated(Metadata, merged, path)
    if problem := next(_problems(metadata, domain), None):
        raise InputError(f"{path}: {problem}")
    return metadata


def data_of(metadata: Metadata, domain: Domain) -> Provider:
    return Tables(read_tables(metadata.folder / metadata.data)) if metadata.data else domain.data


def _names_a_hook(table: dict[str, Any]) -> bool:
    return any(
        _names_a_hook(entry) if isinstance(entry, dict) else key in ("post_process", "function") and ":" in str(entry)
        for key, entry in table.items()
    )


def _problems(metadata: Metadata, domain: Domain) -> Iterator[str]:
    ontology, user = domain.ontology, metadata.user
    slots = list(dict.fromkeys([*ontology.every_slot, TASK]))
    yield from _unknown("task.stages", metadata.task.stages, metadata.stages)
    plans = [metadata.stages[name] for name in metadata.task.stages]
    if any(plan.ask and not (at and plans[at - 1].goal) for at, plan in enumerate(plans)):
        yield "task.stages has a stage that asks for details, with no goal just before it. Put one there."
    for name, plan in metadata.stages.items():
        yield from _unknown(f"stages.{name}.goal", filter(None, [plan.goal]), metadata.goals)
        yield from _unknown(f"stages.{name}.among", plan.among, ontology.requestable)
    yield from _goal_problems(metadata, domain, slots)
    yield from _unknown("user", [*user.defaults, *user.order, *(s for group in user.equivalent for s in group)], slots)
    yield from _unknown("replies", metadata.replies, SYSTEM_ACTS)
    for act, replies in metadata.replies.items():
        for reply in replies:
            yield from _unknown(f"replies.{act}", filter(None, [reply.goal]), metadata.goals)
            yield from _unknown(f"replies.{act}", [part.act for part in reply.parts], [*USER_ACTS, "LAST"])
            named = [part.slot for part in reply.parts if part.slot]
            yield from _unknown(f"replies.{act}", named, [*SELECTORS, *slots, *ontology.requestable, "alternative"])
    confused = metadata.noise.confused_acts
    yield from _unknown(
        "noise.confused_acts", [*confused, *(act for acts in confused.values() for act in acts)], USER_ACTS
    )
    for key, phrasings in metadata.phrasings.items():
        yield from _unknown("phrasings", [Item.read(key).act], [*USER_ACTS, "lead", "answer"])
        for phrasing in phrasings:
            if set("{}") & set(phrasing.replace("{value}", "").replace("{label}", "")):
                yield f"phrasings.{key} has {phrasing!r}. The only blanks are {{value}} and {{label}}."
    hooks = [user.post_process, metadata.reward.function, *(goal.post_process for goal in metadata.goals.values())]
    for hook in filter(None, hooks):
        plugins.load(hook, metadata.folder)


def _goal_problems(metadata: Metadata, domain: Domain, slots: list[str]) -> Iterator[str]:
    data = data_of(metadata, domain)
    fields = [f"{table}.{field}" for table in data.table_names() for field in data.fields(table)]
    if not any(goal.chance for goal in metadata.goals.values()):
        yield "no goal has a chance above 0. Give one a chance."
    yield from _unknown("sources", metadata.sources, slots)
    yield from _unknown("sources", metadata.sources.values(), fields)
    yield from _unknown("values", metadata.values, slots)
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
    choices = list(known)
    return (
        f"{where} names {name!r}, which is unknown. {suggest(name, choices)}" for name in names if name not in choices
    )
