"""Understanding a turn: templates give its places and times their roles, and read the words that are left."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from dm.acts import Item
from dm.domains.transit.choices import choice
from dm.domains.transit.clock import NOW, TIME_SLOTS
from dm.domains.transit.gazetteer import Gazetteer
from dm.domains.transit.geography import Point
from dm.domains.transit.outline import Word, around, occurrences, outline, word_span
from dm.domains.transit.places import PlaceFinder
from dm.domains.transit.templates import templates
from dm.manager import GREETING, QUESTIONS, WHAT_TO_CHANGE
from dm.words import sentence, tokenize

ENDS = ("from", "to")
_EXPECTED = dict.fromkeys(ENDS, "PLACE") | dict.fromkeys(TIME_SLOTS, "TIME")
_INDIFFERENT = {"vehicle": Item("inform", "vehicle", "any")} | dict.fromkeys(
    TIME_SLOTS, Item("inform", "departure_time", NOW)
)


class Parsed(NamedTuple):
    item: Item
    span: tuple[int, int] | None = None  # in characters of the text
    point: Point | None = None


@dataclass
class _NamedPlace:
    word: Word
    act: str
    role: str
    outright: bool  # its role is the very word before it


class Slu:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.templates = templates()
        self.places = PlaceFinder(gazetteer, self.templates.vocabulary)

    def understand(self, text: str, system: Sequence[Item] = (), now: datetime | None = None) -> list[Parsed]:
        """The items in `text`, given the system's last turn and the time in the story."""
        tokens = tokenize(text)
        question = [item for item in system if item.act in QUESTIONS]
        asked = question[0].slot if question else ""
        if question and (item := choice(tokens, question, self.places, self.templates)):
            entry = self.places.gazetteer.by_name.get(item.value)
            return [Parsed(item, (tokens[0].start, tokens[-1].end), entry.point if entry else None)]

        expected = _EXPECTED.get(asked, "") if Item("request", asked) in question or asked in TIME_SLOTS else ""
        words = outline(tokens, self.places, self.templates, now, expected)
        if WHAT_TO_CHANGE in system and self.templates.cues["the_time"].fullmatch(sentence(words)):
            return [Parsed(Item("deny", "departure_time"))]  # elsewhere, "the time" asks how long it takes
        found = [*self._places(words, asked, system), *self._times(words, asked), *self._phrases(words, system)]
        found = self._reconciled(found, words, asked)
        found.sort(key=lambda parsed: parsed.span or (len(text), 0))
        return list({parsed.item: parsed for parsed in found}.values()) or [Parsed(Item("null"))]

    def _places(self, words: list[Word], asked: str, system: Sequence[Item]) -> Iterator[Parsed]:
        templates, said_as = self.templates, {item.value: item.slot for item in system if item.slot in ENDS}
        named = []
        for word, before, after in occurrences("PLACE", words):
            act = "deny" if templates.denial.search(before) else "inform"
            role = templates.role_before(before) or templates.role_after(after)
            role = role or (said_as.get(word.value, "") if act == "deny" else "")
            named.append(_NamedPlace(word, act, role, outright=before.removesuffix(" the").endswith(role)))
        # Strange words are no place if known ones fill their role: "I'm new to town, going to SoHo".
        known = [place for place in named if place.word.value]
        filled = ENDS if len(known) > 1 else [place.role for place in known if place.act == "inform"]
        named = [place for place in named if place.word.value or place.role not in filled]
        _share_out_ends([place for place in named if place.act == "inform"])

        corrected = next((place.role for place in named if place.act == "deny" and place.role), asked)
        has_both_ends = set(ENDS) <= {place.role for place in named if place.act == "inform"}
        for place in named:
            word = place.word
            if place.role or not has_both_ends:  # any other is a remark: "to Macy's in Midtown"
                role = place.role or (corrected if corrected in ENDS else said_as.get(word.value, "place"))
                yield Parsed(Item(place.act, role, word.value), (word.start, word.end), word.point)

    def _times(self, words: list[Word], asked: str) -> Iterator[Parsed]:
        for word, before, after in occurrences("TIME", words):
            before = before.rpartition("TIME")[2].strip()  # the words before another time belong to that one
            slot = self.templates.time_role(before, after) or (asked if asked in TIME_SLOTS else "departure_time")
            act = "deny" if self.templates.denial.search(before) else "inform"
            yield Parsed(Item(act, slot, word.value), (word.start, word.end))

    def _phrases(self, words: list[Word], system: Sequence[Item]) -> Iterator[Parsed]:
        """Each template's matches, which are struck out so that a later template cannot read them again."""
        after_offer = any(item.act not in (GREETING.act, "implconfirm", *QUESTIONS) for item in system)
        heard_vehicles = {item.value for item in system if item.slot == "vehicle" and item.act != "inform"}
        left, text, is_question = list(words), sentence(words), False
        for item, template in self.templates.items_for({word.word for word in words}):
            matches = list(template.finditer(text))
            for span in (word_span(text, *match.span()) for match in matches):
                left[span] = [word._replace(word="_") for word in left[span]]
                is_question |= item.act == "request"
                act = item.act
                if item[:2] == ("inform", "vehicle"):
                    before = around(words, span)[0]
                    # In "when does the train arrive?" the train is the one on offer, and may well be a subway.
                    in_passing = is_question and after_offer and (item.value == "train" or "PLACE" not in text)
                    if in_passing and not self.templates.wish.search(before):
                        continue
                    # "No bus" is a refusal, unless it corrects another vehicle and only lacks its comma.
                    refused = before.split()[-1:] == ["no"] and heard_vehicles <= {item.value}
                    act = "deny" if refused or self.templates.denial.search(before) else act
                yield Parsed(item._replace(act=act), (words[span][0].start, words[span][-1].end))
            text = sentence(left) if matches else text

    def _reconciled(self, found: list[Parsed], words: list[Word], asked: str) -> list[Parsed]:
        """Readings that depend on the turn as a whole."""
        items = {parsed.item for parsed in found}
        if Item("inform", "vehicle", "subway") in items:  # New Yorkers ride the subway's trains
            found = [parsed for parsed in found if parsed.item != Item("inform", "vehicle", "train")]
        if any(item.slot == "task" and item.value != "connection" for item in items):
            return [
                p._replace(item=p.item._replace(slot="city")) if p.item.slot in (*ENDS, "place") else p for p in found
            ]
        unanswered = asked in _INDIFFERENT and not any(item.slot in _INDIFFERENT for item in items)
        if unanswered and self.templates.cues["indifferent"].search(sentence(words)):
            return [*(parsed for parsed in found if parsed.item.act != "negate"), Parsed(_INDIFFERENT[asked])]
        return found


def _share_out_ends(places: list[_NamedPlace]) -> None:
    """A trip has two ends. A free one goes to a place with no role, or with a weak claim to a shared one."""
    claims = Counter(place.role for place in places)
    free = [end for end in ENDS if not claims[end]]
    if len(free) == 2 and claims[""] < 2:
        return
    rivals = [place for place in places if place.role in ENDS and claims[place.role] > 1]
    weak = [place for place in rivals if not place.outright and len({rival.word.value for rival in rivals}) > 1]
    for place, end in zip([place for place in places if not place.role] or weak, free, strict=False):
        place.role = end
