"""Understanding a turn: templates give its places and times their roles, and read the words that are left."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from dm.domains.transit.clock import TIME_SLOTS
from dm.domains.transit.language.choices import CHOICES, read_choice
from dm.domains.transit.language.delexicalised import DelexicalisedTurn
from dm.domains.transit.language.delexicaliser import Delexicaliser
from dm.domains.transit.language.parsed import TurnContext
from dm.domains.transit.language.phrases import read_phrases
from dm.domains.transit.language.roles import NamedPlace, aside_items, named_places, trip_items
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.language.times import in_corrected_half
from dm.domains.transit.ontology import ENDS, PLACE_SLOTS
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.gazetteer import Gazetteer
from dm.pipeline.acts import Item, ParsedItem
from dm.slots import NO_BELIEF, TASK, Believed
from dm.words import tokenize

NOTHING = Item("null")
_ASIDES = ((TASK, "weather"), (TASK, "time"))
_EXPECTED = dict.fromkeys((*PLACE_SLOTS, "city"), "PLACE") | dict.fromkeys(TIME_SLOTS, "TIME")
_OF_A_TRIP = (*TIME_SLOTS, "vehicle", "transfers")


class TripSLU:
    """Reads typed turns about trips, the weather and the time, by templates and a gazetteer."""

    def __init__(self, gazetteer: Gazetteer, templates: Templates) -> None:
        self.templates = templates
        self.places = PlaceFinder(gazetteer, templates.vocabulary)
        self._delexicaliser = Delexicaliser(self.places, templates)

    def understand(
        self, text: str, system: Sequence[Item] = (), now: datetime | None = None, believed: Believed = NO_BELIEF
    ) -> list[ParsedItem]:
        """The items in `text`, given the system's last turn, the time in the story and the values believed so far."""
        context = TurnContext.after(system, now, believed)
        if context.question and context.question[0].act in CHOICES:
            tokens = tokenize(text)
            if item := read_choice(text, tokens, context.question, self.places, self.templates):
                entry = self.places.gazetteer.by_name.get(item.value)
                return [ParsedItem(item, (tokens[0].start, tokens[-1].end), entry.point if entry else None)]

        turn = self._delexicaliser.delexicalise(text, now, _EXPECTED.get(context.asked, ""), context.places)
        phrases = list(read_phrases(turn, context, self.templates))
        objects = any(parsed.item.act == "negate" for parsed in phrases)
        found = [*self._times(turn, context, objects), *phrases]
        places = named_places(turn, context, self.templates)
        if any(parsed.item[1:] in _ASIDES for parsed in found):
            found = self._aside(found, places, turn, context)
        elif _goes_on_with_aside(found, places, context):
            found += [ParsedItem(item._replace(act="inform")) for item in system if item[1:] in _ASIDES]
            found = self._aside(found, places, turn, context)
        else:
            if places:
                found += trip_items(places, context, says_more=any(parsed.item.slot in _OF_A_TRIP for parsed in found))
            is_checking = context.follows_offer and self.templates.cues["checking"].search(turn.text)
            if is_checking and not _is_a_new_trip(found, context):
                found = [parsed._replace(item=_as_a_check(parsed.item)) for parsed in found]
        found.sort(key=lambda parsed: parsed.span or (len(text), 0))
        return list({parsed.item: parsed for parsed in found if parsed.item != NOTHING}.values()) or [
            ParsedItem(NOTHING)
        ]

    def _times(self, turn: DelexicalisedTurn, context: TurnContext, objects: bool) -> Iterator[ParsedItem]:
        times, roles = [], {}
        for word, before, after in turn.occurrences("TIME"):
            before = before.rpartition("TIME")[2].strip()  # the words before another time belong to that one
            act = "deny" if self.templates.denial.search(before) else "inform"
            roles[act] = role = self.templates.time_role(before, after)
            times.append((word, act, role, "at" in before.split()[-2:]))
        is_new_trip = "PLACE" in turn.text and not (objects or "deny" in roles)
        for word, act, role, follows_at in times:
            shared = roles.get("inform" if act == "deny" else "deny")  # "by 5, not 4"
            slot = role or shared or _unmarked_role(context, may_correct=not (is_new_trip or follows_at))
            yield ParsedItem(Item(act, slot, word.value), (word.start, word.end))
        for slot in TIME_SLOTS:
            if value := in_corrected_half(turn.text, context.trip.get(slot, "")):
                yield ParsedItem(Item("inform", slot, value), (turn.words[0].start, turn.words[-1].end))
        for word, _, _ in turn.occurrences("DATE") if context.now else ():  # with no clock, a date is no weekday
            yield ParsedItem(Item("inform", "day", word.value), (word.start, word.end))

    def _aside(
        self, found: list[ParsedItem], places: list[NamedPlace], turn: DelexicalisedTurn, context: TurnContext
    ) -> list[ParsedItem]:
        """The items of a question about the weather or the time, in which "now" and "next" plan no trip."""
        located = list(aside_items(places))
        if not places and self.templates.cues["there"].search(turn.text):
            located = [
                ParsedItem(Item("inform", "city", item.value)) for item in context.system if item[:2] == ("offer", "to")
            ]
        if not any(parsed.item.slot in ENDS for parsed in located):
            found = [parsed for parsed in found if not _is_about_a_trip(parsed.item)]
        return found + located


def _unmarked_role(context: TurnContext, may_correct: bool) -> str:
    """Of a time that does not say which end it is for. "No, 5:05" corrects the one that stands."""
    if context.asked in TIME_SLOTS:
        return context.asked
    return "arrival_time" if "arrival_time" in context.trip and may_correct else "departure_time"


def _goes_on_with_aside(found: list[ParsedItem], places: list[NamedPlace], context: TurnContext) -> bool:
    """Whether the turn is a follow-up such as "and in Boston?", or names the city that was asked for."""
    if not (context.asked == "city" or any(item[1:] in _ASIDES for item in context.system)):
        return False
    items = [parsed.item for parsed in found]
    if any(place.is_explicit for place in places) or any(
        item.slot in _OF_A_TRIP or item.act == "request" for item in items
    ):
        return False
    return bool(places) or any(item.slot in ("day", "city") for item in items)


def _is_about_a_trip(item: Item) -> bool:
    return item.act == "request" or item.slot in (*_OF_A_TRIP, "alternative") or item[1:] == (TASK, "connection")


def _is_a_new_trip(found: list[ParsedItem], context: TurnContext) -> bool:
    """Whether the turn names both ends, and neither is a place of the trip in hand."""
    ends = [parsed.item.value for parsed in found if parsed.item.slot in ENDS and parsed.item.value]
    return len(ends) == len(ENDS) and bool(context.places) and context.places.keys().isdisjoint(ends)


def _as_a_check(item: Item) -> Item:
    is_checked = item.act == "inform" and item.value and item.slot in (*ENDS, *TIME_SLOTS, "vehicle", "day")
    return item._replace(act="confirm") if is_checked else item
