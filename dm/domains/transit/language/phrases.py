"""The items that the templates' rules find in a delexicalised turn."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from dm.domains.transit.clock import NOW
from dm.domains.transit.language.delexicalised import DelexicalisedTurn
from dm.domains.transit.language.parsed import TurnContext
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.language.user_acts import COPY
from dm.domains.transit.ontology import ENDS
from dm.pipeline.acts import Item, ParsedItem
from dm.slots import Query

PART_OF_DAY = timedelta(hours=4)
SUBWAY, TRAIN = Item("inform", "vehicle", "subway"), Item("inform", "vehicle", "train")
TODAY = Item("inform", "day", "today")


def read_phrases(turn: DelexicalisedTurn, context: TurnContext, templates: Templates) -> Iterator[ParsedItem]:
    """Find the items that come from set phrases, and not from a place or a time."""
    matches = [(item, turn.span(*at)) for item, at in templates.matches(turn.text, context.system)]
    items = {item for item, _ in matches}
    in_passing = _vehicles_in_passing(items, turn) if context.follows_offer else set()
    other_vehicles = {item.value for item in context.system if item.slot == "vehicle" and item.act != "inform"}
    for item, span in matches:
        characters = (turn.words[span.start].start, turn.words[span.stop - 1].end)
        before = turn.before(span.start)
        if item.value.startswith(COPY):
            yield from (ParsedItem(copy, characters) for copy in _copied(item, context.trip))
            continue
        is_the_subway = item == TRAIN and (SUBWAY in items or (in_passing and context.trip.get("vehicle") == "subway"))
        if is_the_subway or (item in in_passing and not templates.wish.search(before)):
            continue
        if item.act == "inform" and item.slot in ("vehicle", "day"):
            # "No bus" is a refusal, unless it corrects another vehicle and only lacks its comma.
            refused = item.slot == "vehicle" and before.split()[-1:] == ["no"] and other_vehicles <= {item.value}
            refused = refused and not turn.after(span.stop).startswith(("not ", ", not "))
            item = item._replace(act="deny") if refused or templates.denial.search(before) else item
        if context.now and TODAY in items and _has_begun(item, context.now):
            item = item._replace(value=NOW)
        yield ParsedItem(item, characters)


def _copied(item: Item, trip: Query) -> Iterator[Item]:
    """The item with the value of the slot that it copies. An end of the trip with nothing to copy is left open."""
    if value := trip.get(item.value.removeprefix(COPY)):
        yield item._replace(value=value)
    elif item.slot in ENDS and trip.get(item.slot):
        yield Item("deny", item.slot, trip[item.slot])


def _vehicles_in_passing(items: set[Item], turn: DelexicalisedTurn) -> set[Item]:
    """In "when does the train arrive?" or "a later train?", the train is the one on offer, and may be a subway."""
    is_question = any(item.act == "request" for item in items)
    if is_question and "PLACE" not in turn.text:
        return {item for item in items if item[:2] == TRAIN[:2]}
    return {TRAIN} if is_question or any(item.slot == "alternative" for item in items) else set()


def _has_begun(item: Item, now: datetime) -> bool:
    """Whether the item is the start of a part of the day, such as "this morning", that we are already in."""
    if item.slot != "departure_time" or ":" not in item.value:
        return False
    return timedelta() < now - datetime.combine(now.date(), time.fromisoformat(item.value)) < PART_OF_DAY
