"""Understanding a turn: places and times are lifted out, and templates read the words that are left."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dm.acts import Item
from dm.domains.transit.clock import NOW, TIME_SLOTS
from dm.domains.transit.gazetteer import Gazetteer
from dm.domains.transit.geography import Point
from dm.domains.transit.places import Mention, PlaceFinder
from dm.domains.transit.templates import templates
from dm.domains.transit.times import find_times
from dm.manager import QUESTIONS
from dm.words import Token, sentence, tokenize

ENDS = ("from", "to")
REACH = 14  # how many words around a place or a time can bear on its role
MAX_LISTED = 6  # of an ambiguous name's places, how many the system lists
_ORDINAL_ANSWER = re.compile(
    r"(?:the |number |option )*(?:([1-6])(?:st|nd|rd|th)|(former|latter|last))(?: 1| option| please| ,)*"
)


class Parsed(NamedTuple):
    item: Item
    span: tuple[int, int] | None = None  # in characters of the text
    point: Point | None = None


class _Word(NamedTuple):
    """A token, or a whole place or time standing as PLACE or TIME."""

    word: str
    start: int
    end: int
    value: str = ""
    point: Point | None = None


class Slu:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self.templates = templates()
        self.places = PlaceFinder(gazetteer, self.templates.vocabulary)

    def understand(self, text: str, system: Sequence[Item] = (), now: datetime | None = None) -> list[Parsed]:
        """The items in `text`, given the system's last turn and the time in the story."""
        tokens = tokenize(text)
        asked = [item for item in system if item.act in QUESTIONS]
        asked_slot = asked[0].slot if asked else ""
        if asked and (answer := self._short_answer(tokens, asked)):
            return [answer]

        words = self._with_places(tokens)
        words = self._with_times(words, now, expected=asked_slot in TIME_SLOTS)
        words = self._strike(self.templates.ignore["always"], words)
        words = self._with_unknown_places(words, tokens, expected=asked_slot in ENDS)
        found = [
            *self._places(words, asked_slot, system),
            *self._times(words, asked_slot),
            *self._phrases(words),
        ]
        if asked_slot in ("vehicle", *TIME_SLOTS) and self.templates.cues["indifferent"].search(_text(words)):
            found = [parsed for parsed in found if parsed.item.act != "negate"]
            if all(parsed.item.slot != asked_slot for parsed in found):
                found.append(
                    Parsed(
                        Item(
                            "inform",
                            *(("vehicle", "any") if asked_slot == "vehicle" else ("departure_time", NOW)),
                        )
                    )
                )
        found.sort(key=lambda parsed: parsed.span or (len(text), 0))
        return list({parsed.item: parsed for parsed in found}.values()) or [Parsed(Item("null"))]

    def _short_answer(self, tokens: list[Token], asked: list[Item]) -> Parsed | None:
        """An answer that only makes sense beside the question: "the second one", "Brooklyn", "my start"."""
        act, slot, value = asked[0]
        text, names = sentence(tokens), []
        if act == "select":
            names = [item.value for item in asked]
        elif act == "disambiguate":
            options = self.places.options(value)
            names = [entry.name for entry in options] if len(options) <= MAX_LISTED else []
            mentions = self.places.mentions(tokens)
            elsewhere = any(len(m.options) == 1 and m.options[0] not in options for m in mentions)
            if len(mentions) < 2 and not _ORDINAL_ANSWER.fullmatch(text if names else ""):
                chosen = self.places.choose(options, tokens)
                if len(chosen) == 1 and (not elsewhere or "near" in text or mentions[0].value == chosen[0].near):
                    return self._inform(slot, chosen[0].name)
                if len(chosen) > 1 and self.places.options(narrower := f"{value} in {chosen[0].borough}") == chosen:
                    return self._inform(slot, narrower)
        elif act == "which_end" and not self.places.mentions(tokens):
            for end, cue in zip(ENDS, ("start", "destination"), strict=True):
                if self.templates.cues[cue].search(text.replace("am going", "going")):
                    return self._inform(end, value)
        if names and (match := _ORDINAL_ANSWER.fullmatch(text)):
            number = int(match[1] or (1 if match[2] == "former" else len(names)))
            return self._inform(slot, names[number - 1]) if number <= len(names) else None
        return None

    def _inform(self, slot: str, value: str) -> Parsed:
        entry = self.places.gazetteer.by_name.get(value)
        return Parsed(Item("inform", slot, value), point=entry.point if entry else None)

    def _with_places(self, tokens: list[Token]) -> list[_Word]:
        words = [_Word(self.templates.mended(word), start, end) for word, start, end in tokens]
        for mention in reversed(self.places.mentions(tokens)):
            words[mention.start : mention.end] = [_place(mention, tokens)]
        return words

    def _with_times(self, words: list[_Word], now: datetime | None, expected: bool) -> list[_Word]:
        text = _text(words)
        for start, end, value in sorted(find_times(text, now, expected), reverse=True):
            first, last = text.count(" ", 0, start), text.count(" ", 0, end)
            words[first : last + 1] = [_Word("TIME", words[first].start, words[last].end, value)]
        return words

    def _with_unknown_places(self, words: list[_Word], tokens: list[Token], expected: bool) -> list[_Word]:
        """Strange words where a place belongs are a place: a misspelt one, or one that we do not know."""
        result: list[_Word] = []
        at = 0
        while at < len(words):
            end = at
            while end < len(words) and self._is_strange(words[end].word, first=end == at):
                end += 1
            if end == at:
                result.append(words[at])
                at += 1
                continue
            run = [token for token in tokens if words[at].start <= token.start < words[end - 1].end]
            before, after = _text(result[-REACH:]), _text(words[end : end + REACH])
            closest = self.places.closest(run, 0, len(run))
            cued = self._role_before(before) and not re.search(r"\b(want|need|like|have|how|able|trying) to$", before)
            alone = expected and all(word.word != "PLACE" for word in words) and len(words) <= len(run) + 2
            if closest and (cued or alone or not result or after.startswith("to ")):
                result.append(_place(closest, run))
            elif (cued or alone) and not all(token.word.isdigit() for token in run):
                result.append(_Word("PLACE", run[0].start, run[-1].end))
            else:
                result += words[at:end]
            at = end
        return result

    def _is_strange(self, word: str, first: bool) -> bool:
        if word in ("street", "avenue"):
            return not first
        return word not in self.templates.vocabulary and word not in ("PLACE", "TIME") and not self._is_template(word)

    def _is_template(self, word: str) -> bool:
        return any(cue.fullmatch(word) for cue in self.templates.cues.values())

    def _role_before(self, before: str) -> str:
        return next((role for role, cue in self.templates.before_place.items() if cue.search(before)), "")

    def _places(self, words: list[_Word], asked_slot: str, system: Sequence[Item]) -> Iterator[Parsed]:
        said_as = {item.value: item.slot for item in system if item.slot in ENDS}
        named: list[tuple[_Word, str, str]] = []  # each place, its act, and its role if the words give one
        for word, before, after in _occurrences("PLACE", words):
            denied = self.templates.denial.search(before)
            role = self._role_before(before)
            role = role or next((end for end, cue in self.templates.after_place.items() if cue.search(after)), "")
            named.append((word, "deny", role or said_as.get(word.value, "")) if denied else (word, "inform", role))

        open_ends = [end for end in ENDS if ("inform", end) not in [(act, role) for _, act, role in named]]
        unplaced = sum(act == "inform" and not role for _, act, role in named)
        corrected = next((role for _, act, role in named if act == "deny" and role), asked_slot)
        for word, act, role in named:
            if not role and act == "inform" and open_ends and (len(open_ends) == 1 or unplaced > 1):
                role = open_ends.pop(0)
            elif not role and act == "inform" and not open_ends:
                continue  # both ends are named, so this is a remark: "to Macy's in Midtown"
            role = role or (corrected if corrected in ENDS else said_as.get(word.value, "place"))
            yield Parsed(Item(act, role, word.value), (word.start, word.end), word.point)

    def _times(self, words: list[_Word], asked_slot: str) -> Iterator[Parsed]:
        cues = self.templates.cues
        for word, before, after in _occurrences("TIME", words):
            before = before.rpartition("TIME")[2].strip()
            verbs = [(match.end(), slot) for slot in ("departure", "arrival") for match in cues[slot].finditer(before)]
            verb_end, verb = max(verbs, default=(0, ""))
            deadline = any(
                match.end() >= len(before.removesuffix(" around")) for match in cues["deadline"].finditer(before)
            )
            if after.split(" ")[0] in ("departure", "arrival") and not re.match(r"\w+( \w+)? (TIME|PLACE)", after):
                verb = after.split(" ")[0]
            elif (deadline or after.startswith("at the latest")) and not (
                verb == "departure" and before[verb_end:].count("PLACE") < 2 and " to " not in before[verb_end:]
            ):
                verb = "arrival"
            slot = f"{verb}_time" if verb else asked_slot if asked_slot in TIME_SLOTS else "departure_time"
            act = "deny" if self.templates.denial.search(before) else "inform"
            yield Parsed(Item(act, slot, word.value), (word.start, word.end))

    def _phrases(self, words: list[_Word]) -> Iterator[Parsed]:
        present, rules = {word.word for word in words}, self.templates.items
        if "TIME" not in present:
            rules = rules + self.templates.items_without_time
            if "PLACE" not in present:
                rules = rules + self.templates.items_without_place
        text, is_question = _text(words), False
        for item, template in rules:
            if item.slot == "vehicle" and is_question and "PLACE" not in present:
                words, is_question = self._strike(self.templates.ignore["in_questions"], words), False
                text = _text(words)
            for match in template.finditer(text):
                first, last = text.count(" ", 0, match.start()), text.count(" ", 0, match.end())
                denied = item.slot == "vehicle" and self.templates.denial.search(_text(words[:first][-REACH:]))
                yield Parsed(item._replace(act="deny") if denied else item, (words[first].start, words[last].end))
                words[first : last + 1] = [word._replace(word="_") for word in words[first : last + 1]]
                is_question |= item.act == "request"
            text = _text(words) if "_" in (word.word for word in words) else text

    def _strike(self, template: re.Pattern[str], words: list[_Word]) -> list[_Word]:
        text = _text(words)
        struck = {
            at
            for match in template.finditer(text)
            for at in range(text.count(" ", 0, match.start()), text.count(" ", 0, match.end()) + 1)
        }
        return [word for at, word in enumerate(words) if at not in struck]


def _text(words: Sequence[_Word]) -> str:
    return " ".join([word.word for word in words])


def _place(mention: Mention, tokens: Sequence[Token]) -> _Word:
    point = mention.options[0].point if len(mention.options) == 1 else None
    return _Word("PLACE", tokens[mention.start].start, tokens[mention.end - 1].end, mention.value, point)


def _occurrences(kind: str, words: list[_Word]) -> Iterator[tuple[_Word, str, str]]:
    """Each PLACE or TIME, with the words before and after it."""
    for at, word in enumerate(words):
        if word.word == kind:
            yield word, _text(words[max(0, at - REACH) : at]), _text(words[at + 1 : at + REACH])
