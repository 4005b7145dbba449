"""Understanding a turn: templates give its places and times their roles, and read the words that are left."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from dm.domains.transit.clock import TIME_SLOTS
from dm.domains.transit.language.choices import CHOICES, choice
from dm.domains.transit.language.outline import Outline
from dm.domains.transit.language.outliner import Outliner
from dm.domains.transit.language.parsed import Context, Parsed
from dm.domains.transit.language.phrases import read_phrases
from dm.domains.transit.language.roles import NamedPlace, named_places, of_a_trip, of_an_aside
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.language.times import in_corrected_half
from dm.domains.transit.ontology import ENDS, PLACE_SLOTS
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.gazetteer import Gazetteer
from dm.pipeline.acts import Item
from dm.slots import NO_BELIEF, TASK, Believed
from dm.words import tokenize

NOTHING = Item("null")
_ASIDES = ((TASK, "weather"), (TASK, "time"))
_EXPECTED = dict.fromkeys((*PLACE_SLOTS, "city"), "PLACE") | dict.fromkeys(TIME_SLOTS, "TIME")
_OF_A_TRIP = (*TIME_SLOTS, "vehicle", "transfers")


class Slu:
    def __init__(self, gazetteer: Gazetteer, templates: Templates) -> None:
        self.templates = templates
        self.places = PlaceFinder(gazetteer, templates.vocabulary)
        self._outliner = Outliner(self.places, templates)

    def understand(
        self, text: str, system: Sequence[Item] = (), now: datetime | None = None, believed: Believed = NO_BELIEF
    ) -> list[Parsed]:
        """The items in `text`, given the system's last turn, the time in the story and the values believed so far."""
        context = Context.after(system, now, believed)
        if context.question and context.question[0].act in CHOICES:
            tokens = tokenize(text)
            if item := choice(text, tokens, context.question, self.places, self.templates):
                entry = self.places.gazetteer.by_name.get(item.value)
                return [Parsed(item, (tokens[0].start, tokens[-1].end), entry.point if entry else None)]

        line = self._outliner.outline(text, now, _EXPECTED.get(context.asked, ""), list(context.places))
        phrases = list(read_phrases(line, context, self.templates))
        objects = any(parsed.item.act == "negate" for parsed in phrases)
        found = [*self._times(line, context, objects), *phrases]
        places = named_places(line, context, self.templates)
        if any(parsed.item[1:] in _ASIDES for parsed in found):
            found = self._aside(found, places, line, context)
        elif _goes_on_with_aside(found, places, context):
            found += [Parsed(item._replace(act="inform")) for item in system if item[1:] in _ASIDES]
            found = self._aside(found, places, line, context)
        else:
            if places:
                found += of_a_trip(places, context, says_more=any(parsed.item.slot in _OF_A_TRIP for parsed in found))
            is_checking = context.follows_offer and self.templates.cues["checking"].search(line.text)
            if is_checking and not _is_a_new_trip(found, context):
                found = [parsed._replace(item=_as_a_check(parsed.item)) for parsed in found]
        found.sort(key=lambda parsed: parsed.span or (len(text), 0))
        return list({parsed.item: parsed for parsed in found if parsed.item != NOTHING}.values()) or [Parsed(NOTHING)]

    def _times(self, line: Outline, context: Context, objects: bool) -> Iterator[Parsed]:
        times, roles = [], {}
        for word, before, after in line.occurrences("TIME"):
            before = before.rpartition("TIME")[2].strip()  # the words before another time belong to that one
            act = "deny" if self.templates.denial.search(before) else "inform"
            roles[act] = role = self.templates.time_role(before, after)
            times.append((word, act, role, before.rpartition(" ")[2] == "at"))
        is_new_trip = "PLACE" in line.text and not (objects or "deny" in roles)
        for word, act, role, follows_at in times:
            shared = roles.get("inform" if act == "deny" else "deny")  # "by 5, not 4"
            slot = role or shared or _unmarked_role(context, may_correct=not (is_new_trip or follows_at))
            yield Parsed(Item(act, slot, word.value), (word.start, word.end))
        for slot in TIME_SLOTS:
            if value := in_corrected_half(line.text, context.trip.get(slot, "")):
                yield Parsed(Item("inform", slot, value), (line.words[0].start, line.words[-1].end))
        for word, _, _ in line.occurrences("DATE") if context.now else ():  # with no clock, a date is no weekday
            yield Parsed(Item("inform", "day", word.value), (word.start, word.end))

    def _aside(self, found: list[Parsed], places: list[NamedPlace], line: Outline, context: Context) -> list[Parsed]:
        """The items of a question about the weather or the time, in which "now" and "next" plan no trip."""
        located = list(of_an_aside(places))
        if not places and self.templates.cues["there"].search(line.text):
            located = [
                Parsed(Item("inform", "city", item.value)) for item in context.system if item[:2] == ("offer", "to")
            ]
        if not any(parsed.item.slot in ENDS for parsed in located):
            found = [parsed for parsed in found if not _is_about_a_trip(parsed.item)]
        return found + located


def _unmarked_role(context: Context, may_correct: bool) -> str:
    """Of a time that does not say which end it is for. "No, 5:05" corrects the one that stands."""
    if context.asked in TIME_SLOTS:
        return context.asked
    return "arrival_time" if "arrival_time" in context.trip and may_correct else "departure_time"


def _goes_on_with_aside(found: list[Parsed], places: list[NamedPlace], context: Context) -> bool:
    """Whether the turn is a follow-up such as "and in Boston?", or names the city that was asked for."""
    if not (context.asked == "city" or any(item[1:] in _ASIDES for item in context.system)):
        return False
    items = [parsed.item for parsed in found]
    if any(place.outright for place in places) or any(
        item.slot in _OF_A_TRIP or item.act == "request" for item in items
    ):
        return False
    return bool(places) or any(item.slot in ("day", "city") for item in items)


def _is_about_a_trip(item: Item) -> bool:
    return item.act == "request" or item.slot in (*_OF_A_TRIP, "alternative") or item[1:] == (TASK, "connection")


def _is_a_new_trip(found: list[Parsed], context: Context) -> bool:
    """Whether the turn names both ends, and neither is a place of the trip in hand."""
    ends = [parsed.item.value for parsed in found if parsed.item.slot in ENDS and parsed.item.value]
    return len(ends) == len(ENDS) and bool(context.places) and context.places.keys().isdisjoint(ends)


def _as_a_check(item: Item) -> Item:
    is_checked = item.act == "inform" and item.value and item.slot in (*ENDS, *TIME_SLOTS, "vehicle", "day")
    return item._replace(act="confirm") if is_checked else item
