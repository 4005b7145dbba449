"""Understanding a turn in a table domain: values go to slots, and templates read the words that are left."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dm.domains.table.description import language
from dm.domains.table.keys import words_of
from dm.domains.table.lexicon import Lexicon
from dm.domains.table.rows import TableRows
from dm.domains.table.shared_parts import wishes_by_shared_parts
from dm.domains.table.slot_names import NameReader
from dm.domains.table.utterance import Term, Utterance, between_words, cue
from dm.domains.table.wishes import Wish, WishReader
from dm.pipeline.acts import Item, ParsedItem
from dm.slots import ANY


class TableSlu:
    """The template SLU of a table domain."""

    def __init__(self, rows: TableRows) -> None:
        self.rows, self.slots, self.columns = rows, rows.ontology.slots, rows.columns
        self.wishes, self.names = WishReader(rows), NameReader(rows)
        usual, own = language()["understanding"], rows.description.understanding
        templates = {key: [*own.get(key, []), *usual.get(key, [])] for key in (*own, *usual)}
        self.templates = [(Item.read(key), between_words(found)) for key, found in templates.items() if found]
        written = " ".join([*language()["cues"].values(), *map(" ".join, templates.values())])
        cues = [word for entry in rows.description.slots.values() for cue in entry.before for word in words_of(cue)]
        self.lexicon = Lexicon(rows, [*re.findall(r"(?<![\\(])\b[a-z]+|(?<=\()[a-z]+", written), *cues])

    def warm_up(self) -> None:
        """Read the dictionary and the columns, and compile the cues, so that no user's turn waits for them."""
        for name in language()["cues"]:
            cue(name)
        self.understand("warming up with 2 at 4 pm on June 3")

    def understand(self, text: str, system: Sequence[Item] = ()) -> list[Item]:
        """The items in a turn, given the system's last turn. The least is `null()`."""
        return [parsed.item for parsed in self.parse(text, system)]

    def parse(self, text: str, system: Sequence[Item] = ()) -> list[ParsedItem]:
        """The items in a turn, each with where its value stands if the turn spells one out."""
        utterance = Utterance(text, system, self.lexicon)
        wishes = self.wishes.read(utterance)
        wishes += list(wishes_by_shared_parts(self.rows, utterance, wishes))
        found: dict[Item, tuple[int, int] | None] = {}
        for wish in wishes:
            if wish.item.slot in self.slots or wish.item.act == "confirm":
                found.pop(wish.item, None)  # what is said last counts
                found[wish.item] = utterance.span(wish.term)
        for item in self._no_choice(utterance, wishes):
            found.pop(item, None)
        for check in [item for item in found if item.act == "confirm"]:
            choices = [item for item in found if item.slot == check.slot]
            if len({item.value for item in choices}) > 1:  # "is it manual or automatic?"
                found = {item: span for item, span in found.items() if item not in choices}
                found[Item("request", check.slot)] = None
        named = list(self.names.read(utterance, wishes))
        found |= dict.fromkeys(item for item, _ in named)
        used = [*(wish.term for wish in wishes), *(term for term in utterance.terms if not term.is_a_value)]
        rest = self._rest(utterance, used, named)
        if answer := self._answer(utterance, rest, list(found)):
            found[answer] = None
        else:
            found |= dict.fromkeys(self._by_templates(utterance, rest, list(found)))
        return [ParsedItem(item, span) for item, span in found.items()] or [ParsedItem(Item("null"))]

    def _no_choice(self, utterance: Utterance, wishes: Sequence[Wish]) -> Iterator[Item]:
        """The wishes of "manual or automatic", which limit nothing if the slot has only those two values."""
        for one, other in pairwise(wishes):
            is_a_pair = one.item[:2] == other.item[:2] and one.item != other.item and one.item.act == "inform"
            if is_a_pair and "or" in utterance.gap(one.term, other.term)[:1]:
                yield from (one.item, other.item) if len(self.columns[one.item.slot].choices) == 2 else ()

    def _rest(self, utterance: Utterance, used: list[Term], named: list[tuple[Item, Term]]) -> str:
        """The words that are left for templates. The "no" of "no pets" is not one of them."""
        words = list(utterance.words)
        answered = [name for item, name in named if item.value in ("yes", "no")]
        asked = {name for _, name in named}
        for term in used:
            if term in asked or not (term.names and set(words[term.start : term.end]) <= self.lexicon.familiar):
                words[term.start : term.end] = "_" * (term.end - term.start)
        for at in (at for name in answered for at in (name.start - 1, name.end)):
            if utterance.word(at) in ("yes", "no"):
                words[at] = "_"
        return " ".join(words)

    def _answer(self, utterance: Utterance, rest: str, items: list[Item]) -> Item | None:
        """An answer to the system's question that names no value: "anything", "yes", or a word that we lack."""
        slot = utterance.asked
        if slot not in self.slots or any(item.slot == slot for item in items):
            return None
        if cue("any").search(rest) and not any(item.value == ANY for item in items):
            return Item("inform", slot, ANY)
        if utterance.is_open_question and self.columns[slot].type == "yes/no":
            acts = {item.act for item in self._by_templates(utterance, rest, items)}
            if acts & {"affirm", "negate"}:
                return Item("inform", slot, "no" if "negate" in acts else "yes")
        is_unknown = not items and all(map(self.lexicon.is_strange, utterance.words or ["1"]))
        return Item("inform", slot) if utterance.is_open_question and is_unknown else None

    def _by_templates(self, utterance: Utterance, rest: str, items: list[Item]) -> Iterator[Item]:
        wants_another = utterance.follows_an_offer and not any(item.act in ("inform", "deny") for item in items)
        for item, template in self.templates:
            rest, matches = template.subn("_", rest)
            if matches and (item.slot != "alternative" or wants_another):
                yield item
