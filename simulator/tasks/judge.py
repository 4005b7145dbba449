"""The judge: does an offer meet a goal? One rule, for people and simulated users."""

from datetime import datetime

from dm.slots import ActLevelDomain, Offer, Query

JUDGE_VERSION = 1  # raise it with any change that could alter a verdict


def meets(goal: Query, offer: Offer | None, domain: ActLevelDomain, now: datetime) -> bool:
    return offer is not None and not unmet(goal, offer.query | offer.found, domain, now)


def unmet(goal: Query, query: Query, domain: ActLevelDomain, now: datetime) -> list[str]:
    """The goal's slots that `query` gets wrong or leaves out. What the goal leaves open is free, unless assumed."""
    slots = domain.ontology.every_slot
    assumed = {name: slots[name].default for name in query if name in slots and slots[name].assumed}
    return [
        name
        for name, wanted in (goal | assumed | goal if assumed else goal).items()
        if not agrees(name, wanted, query.get(name) or (slots[name].default if name in slots else ""), domain, now)
    ]


def agrees(slot: str, wanted: str, given: str, domain: ActLevelDomain, now: datetime) -> bool:
    return given == wanted or (bool(given and wanted) and domain.agrees(slot, wanted, given, now))
