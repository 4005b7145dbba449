"""Which of a turn's places is the start, the destination, a stop on the way, or the city asked about."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dm.domains.transit.language.delexicalised import DelexicalisedTurn, Word
from dm.domains.transit.language.parsed import TurnContext
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.ontology import ENDS, PLACE_SLOTS
from dm.domains.transit.places.towns import towns
from dm.pipeline.acts import Item, ParsedItem


@dataclass
class NamedPlace:
    """A place in a turn, with what the words around it say of its role."""

    word: Word
    act: str
    role: str
    is_explicit: bool  # its role is the very word before it
    nearby: bool  # it follows a word such as "in"
    leads_on: bool  # the words after it make it a start, as "to PLACE" does

    def parsed(self, slot: str) -> ParsedItem:
        """The item that gives this place as the value of `slot`."""
        word = self.word
        value, point = word.value, word.point
        if slot == "city" and word.town:
            options = towns().options(word.town)
            value, point = word.town, options[0].point if len(options) == 1 else None
        return ParsedItem(Item(self.act, slot, value), (word.start, word.end), point)


def named_places(turn: DelexicalisedTurn, context: TurnContext, templates: Templates) -> list[NamedPlace]:
    """The places, each with the role that the words around it give."""
    named, places = [], turn.occurrences("PLACE")
    # In "A is my start, B is my end", the words before B belong to A.
    roles_after = [templates.role_after(after) for _, _, after in places]
    are_labelled_after = set(roles_after) == set(ENDS) and not places[0][1]
    for (word, before, _), role_after in zip(places, roles_after, strict=True):
        act = "deny" if templates.denial.search(before) else "inform"
        role = (not are_labelled_after and templates.role_before(before)) or role_after
        role = role or (_said_as(word, context) if act == "deny" else "")
        is_explicit = bool(role) and before.removesuffix(" the").endswith(role)
        nearby, leads_on = bool(templates.nearby.search(before)), role_after == "from"
        named.append(NamedPlace(word, act, role, is_explicit, nearby, leads_on))
    if len(named) == 2 and (role := _said_as(named[0].word, context)) and templates.cues["replacing"].search(turn.text):
        return [replace(named[1], role=role)]
    return named


def aside_items(named: list[NamedPlace]) -> Iterator[ParsedItem]:
    """The places as items of an aside: its city, and the ends of a trip if the turn plainly plans one too."""
    ends = [place for place in named if place.is_explicit] if len(named) > 1 else []
    yield from (place.parsed(place.role) for place in ends)
    cities = [place for place in named if not (ends and place.is_explicit)]
    if cities:
        yield max(cities, key=lambda place: (place.act == "inform", bool(place.word.value or place.word.town))).parsed(
            "city"
        )


def trip_items(named: list[NamedPlace], context: TurnContext, says_more: bool) -> Iterator[ParsedItem]:
    """The places as items of a trip. `says_more` is whether the turn has more about one, such as a time."""
    named = _without_remarks(named)
    _share_out_ends([place for place in named if place.act == "inform"])
    corrected = next((place.role for place in named if place.act == "deny" and place.role), context.asked)
    has_both_ends = set(ENDS) <= {place.role for place in named if place.act == "inform"}
    for place in named:
        if place.role or not has_both_ends:  # any other is a remark: "to Macy's in Midtown"
            role = place.role or (corrected if corrected in PLACE_SLOTS else _said_as(place.word, context))
            is_city = place.nearby and not (place.word.value or says_more)  # "and in Boston?"
            yield place.parsed(role or ("city" if is_city else "place"))


def _without_remarks(named: list[NamedPlace]) -> list[NamedPlace]:
    """A vague or unknown place gives way to exact ones: "I'm visiting New York, and going to SoHo"."""
    exact = [place for place in named if place.act == "inform" and place.word.value and not place.word.is_wide_area]
    filled = {place.role for place in exact}
    taken_explicitly = {place.role for place in exact if place.is_explicit}

    def is_remark(place: NamedPlace) -> bool:
        if place.act == "deny" or (place.word.value and not place.word.is_wide_area):
            return False
        if place.is_explicit:
            return place.role in taken_explicitly
        return len(exact) > 1 or place.role in filled - {""}

    return [place for place in named if not is_remark(place)]


def _share_out_ends(places: list[NamedPlace]) -> None:
    """A trip has two ends. A free one goes to a place with no role, or with a weak claim to a shared one."""
    claims = [place.role for place in places]
    free = [end for end in ENDS if end not in claims]
    if not free or (len(free) == 2 and claims.count("") < 2):
        return
    rivals = [place for place in places if place.role in ENDS and claims.count(place.role) > 1]
    differ = len({rival.word.value for rival in rivals}) > 1
    weak = [place for place in rivals if differ and (not place.is_explicit or (place.role == "to" and place.leads_on))]
    for place, end in zip([place for place in places if not place.role] or weak, free, strict=False):
        place.role = end


def _said_as(word: Word, context: TurnContext) -> str:
    """The role that this place already has in the conversation."""
    said = (item.slot for item in context.system if item.slot in PLACE_SLOTS and item.value == word.value)
    return next(said, context.places.get(word.value, ""))
