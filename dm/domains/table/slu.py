"""Understanding a turn in a table domain: values go to slots, and templates read the words that are left."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dm.domains.table.description import Description, language
from dm.domains.table.keys import word_spans, words_of
from dm.domains.table.lexicon import Lexicon, Mention
from dm.pipeline.acts import Item
from dm.pipeline.state import QUESTIONS
from dm.provider import Tables
from dm.slots import ANY, Ontology, Span

REACH = 8  # how many words before a value can bear on it
_LINKS = {"is", "be", "should", "of", "as", "the", "a", "an", "for", "to", "in", "must"}


def _between_words(templates: Sequence[str], end: str = "(?![^ ])") -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{'|'.join(templates)}){end}")


class Turn(NamedTuple):
    words: list[str]
    mentions: list[Mention]
    asked: str  # the slot of the system's question
    shown: dict[str, str]  # value -> the slot that the system has just named it for

    def before(self, mention: Mention) -> str:
        return " ".join(self.words[max(0, mention.start - REACH) : mention.start])

    def clause(self, mention: Mention) -> str:
        after = " ".join(self.words[mention.end : mention.end + REACH]).partition(",")[0]
        return f"{self.before(mention).rpartition(',')[2]} THIS {after}".strip()

    def neighbours(self, mention: Mention) -> Iterator[Mention]:
        """The slots' names that only small words part from this value. A turn keeps to the order that it began in."""
        at = self.mentions.index(mention)
        beside = [*self.mentions[max(0, at - 1) : at], *self.mentions[at + 1 : at + 2]]
        first_value = next(other for other in self.mentions if other.values)
        names_come_first = any(
            other.slots and other.end >= first_value.start - 2
            for other in self.mentions[: self.mentions.index(first_value)]
        )
        for other in beside if names_come_first else reversed(beside):
            gap = self.words[min(mention.end, other.end) : max(mention.start, other.start)]
            if other.slots and set(gap) <= _LINKS:
                yield other


class Slu:
    def __init__(self, description: Description, ontology: Ontology, data: Tables) -> None:
        self.slots = ontology.slots
        usual, own = language()["understanding"], description.understanding
        templates = {key: [*own.get(key, []), *usual.get(key, [])] for key in (*own, *usual)}
        self.templates = [(Item.read(key), _between_words(found)) for key, found in templates.items() if found]
        self.cues = {name: _between_words([cue]) for name, cue in language()["cues"].items()}
        self.role_cues = {
            name: _between_words([" ".join(map(re.escape, words_of(cue))) for cue in entry.before], "( the)?$")
            for name, entry in description.slots.items()
            if entry.before
        }
        written = " ".join([language()["ordinary"], *language()["cues"].values(), *map(" ".join, templates.values())])
        ordinary = {*re.findall(r"[a-z]+", written), *words_of(description.noun), f"{description.noun}s"}
        ordinary |= {word for entry in description.slots.values() for cue in entry.before for word in words_of(cue)}
        self.lexicon = Lexicon(description, ontology, data, frozenset(ordinary))

    def understand(self, text: str, system: Sequence[Item] = ()) -> list[Item]:
        turn = self._turn(text, system)
        words, asked = turn.words, turn.asked
        is_offered = any(item.act not in ("hello", "implconfirm", "unknown", *QUESTIONS) for item in system)

        found = list(self._values(turn, is_open_question=Item("request", asked) in system))
        items = [item for item, _ in found]
        given = {item.slot for item in items}
        for mention in turn.mentions:
            if mention.slots and not given.intersection(mention.slots):
                items += self._about_slot(turn, mention, is_offered)
        left = list(words)
        for mention in (*(mention for _, mention in found), *(m for m in turn.mentions if not m.values)):
            left[mention.start : mention.end] = "_" * (mention.end - mention.start)
        rest = " ".join(left)
        if asked in self.slots and all(item.slot != asked for item in items):
            if (self.cues["any"].search(rest) or self.cues["no_matter"].search(rest)) and not any(
                item.value == ANY for item in items
            ):
                return [*items, Item("inform", asked, ANY)]
            if not items and Item("request", asked) in system and all(map(self.lexicon.is_strange, words or ["1"])):
                return [Item("inform", asked)]
        for item, template in self.templates:
            rest, matches = template.subn("_", rest)
            if matches and not (item.slot == "alternative" and (given or not is_offered)):
                items.append(item)
        return list(dict.fromkeys(items)) or [Item("null")]

    def spans(self, text: str, system: Sequence[Item]) -> list[Span]:
        turn, places = self._turn(text, system), word_spans(text)
        found = self._values(turn, is_open_question=Item("request", turn.asked) in system)
        return [Span(item, places[mention.start][0], places[mention.end - 1][1]) for item, mention in found]

    def _turn(self, text: str, system: Sequence[Item]) -> Turn:
        words = list(map(self.lexicon.mended, words_of(text)))
        asked = next((item.slot for item in system if item.act in QUESTIONS), "")
        shown = {item.value: item.slot for item in system if item.slot in self.slots}
        return Turn(words, list(self.lexicon.mentions(words)), asked, shown)

    def _values(self, turn: Turn, is_open_question: bool) -> Iterator[tuple[Item, Mention]]:
        """A value that several slots have goes by its cue, then by the conversation, then to the first slot free."""
        mentions = [mention for mention in turn.mentions if mention.values]
        cued = {mention.start: self._cued_slot(turn, mention) for mention in mentions}
        informed = {cued[m.start] for m in mentions if not self.cues["denial"].search(turn.clause(m))}
        corrected = ""
        for mention in mentions:
            is_denied = bool(self.cues["denial"].search(turn.clause(mention)))
            shown = [turn.shown.get(value, "") for value in mention.values.values()]
            likely = [*(shown if is_denied else [corrected]), turn.asked, *shown, *mention.values]
            free = [slot for slot in likely if slot in mention.values and (is_denied or slot not in informed)]
            slot = cued[mention.start] or next(iter(free), next(iter(mention.values)))
            is_answer = (slot == turn.asked and is_open_question) or (is_denied and slot in shown)
            if cued[mention.start] or is_answer or not self._is_everyday(turn.words[mention.start : mention.end]):
                corrected = slot if is_denied else ""
                informed.add(None if is_denied else slot)
                yield Item("deny" if is_denied else "inform", slot, mention.values[slot]), mention

    def _cued_slot(self, turn: Turn, mention: Mention) -> str | None:
        named = [slot for other in turn.neighbours(mention) for slot in other.slots]
        before = turn.before(mention)
        cues = [(found.start(), slot) for slot, cue in self.role_cues.items() if (found := cue.search(before))]
        return next((slot for slot in (*(slot for _, slot in sorted(cues)), *named) if slot in mention.values), None)

    def _is_everyday(self, words: list[str]) -> bool:
        """Such a value ("yes", "2") counts only beside its slot's name, or as the answer to a question."""
        return all(word in self.lexicon.ordinary or word.isdigit() for word in words)

    def _about_slot(self, turn: Turn, mention: Mention, is_offered: bool) -> Iterator[Item]:
        """What a slot's name means with none of its values beside it."""
        slot, clause = mention.slots[0], turn.clause(mention)
        is_asked = bool(self.cues["question"].search(f"{turn.before(mention)} THIS"))
        if self.cues["any_will_do"].search(clause) or self.cues["no_matter"].search(clause):
            yield from [Item("inform", slot, ANY)] if slot in self.slots else []
        elif slot not in self.slots:
            is_everyday = mention.end - mention.start == 1 and self._is_everyday([turn.words[mention.start]])
            if not is_everyday or len(turn.words) < 4 or (is_asked and "THIS of" not in clause):
                yield Item("request", slot)
        elif self.cues["wrong"].search(clause):
            yield Item("deny", slot)
        elif "yes" in self.slots[slot].values[:2] and not (is_offered and is_asked):
            yield Item("inform", slot, "no" if self.cues["without"].search(clause) else "yes")
        elif mention.start and self.lexicon.is_strange(turn.words[mention.start - 1]):
            yield Item("inform", slot)
        elif (is_offered and (len(turn.words) < 4 or is_asked)) or self._is_among_details(turn, mention):
            yield Item("request", slot)

    def _is_among_details(self, turn: Turn, mention: Mention) -> bool:
        """As the area is in "address, phone and area"."""
        return any(
            other.slots[0] not in self.slots and max(mention.start - other.end, other.start - mention.end) <= 3
            for other in turn.mentions
            if other.slots
        )
