"""Whether an offer meets a goal. Judges and simulated users go by this one rule."""

from datetime import datetime

from dm.slots import ActLevelDomain, Offer, Query


def meets(goal: Query, offer: Offer | None, domain: ActLevelDomain, now: datetime) -> bool:
    """Say whether there is an offer, and it meets all of the goal."""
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
    """Say whether a slot's value is the one wanted, however each is written."""
    return given == wanted or (bool(given and wanted) and domain.agrees(slot, wanted, given, now))
