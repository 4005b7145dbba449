"""Giving each value in a turn to a slot.

Every reading of a term gets a score from the evidence for it: the slot's name or a cue beside it, its unit, the
system's question. The best readings are then taken in order, so that no term, and no slot's name, is used twice.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dm.domains.table.keys import words_of
from dm.domains.table.quantities import read_quantity
from dm.domains.table.rows import TableRows
from dm.domains.table.utterance import REACH, Term, Utterance, between_words
from dm.pipeline.acts import Item

ENOUGH = 3  # the score of a value that needs no other evidence
# What each kind of evidence adds. Fractions below 1 only settle ties.
AFTER_ITS_CUE = 7
BESIDE_ITS_NAME = 5
AS_AN_ANSWER = 3
AFTER_ITS_NAME = 2.5
IN_A_LIST = 1.25


class Wish(NamedTuple):
    """One reading of a term, and the slot's name that it leans on."""

    score: float
    item: Item
    term: Term
    name: Term | None = None


class WishReader:
    """Reads the values that a turn asks for, denies, or asks to have confirmed."""

    def __init__(self, rows: TableRows) -> None:
        self.columns = rows.columns
        self.cues = {
            name: between_words((" ".join(map(re.escape, words_of(cue))) for cue in entry.before), "( the)?$")
            for name, entry in rows.description.slots.items()
            if entry.before
        }

    def read(self, utterance: Utterance) -> list[Wish]:
        """The turn's wishes from left to right. One for a slot that is not searched only uses up its words."""
        readings = [wish for at in range(len(utterance.terms)) for wish in self._readings(at, utterance)]
        readings = sorted((wish for wish in readings if wish.score >= ENOUGH), key=lambda wish: -wish.score)
        chosen: dict[Term | None, Wish] = {}
        taken: set[tuple[str, str]] = set()
        for is_second_value in (False, True):  # "thai, no, indian" has two for one slot
            for wish in readings:
                is_free = wish.term not in chosen and (not wish.name or wish.name not in chosen)
                is_free &= not any(_repeats(wish, other) for other in chosen.values())
                if is_free and (wish.item[:2] not in taken or (is_second_value and self._is_clear(wish, utterance))):
                    chosen |= dict.fromkeys(filter(None, (wish.term, wish.name)), wish)
                    taken.add(wish.item[:2])
        return sorted(set(chosen.values()), key=lambda wish: wish.term.start)

    def _is_clear(self, wish: Wish, utterance: Utterance) -> bool:
        term, lexicon = wish.term, utterance.lexicon
        if term.quantity:
            return wish.score > ENOUGH + 1
        return not (term.is_partial or self._is_everyday(term, utterance) or utterance.said(term) in lexicon.head_noun)

    def _readings(self, at: int, utterance: Utterance) -> Iterator[Wish]:
        term = utterance.terms[at]
        if not term.is_a_value:
            return
        names = list(self._names_beside(at, utterance))
        cued = {slot: cue.search(utterance.before(term)) for slot, cue in self.cues.items() if slot in term.values}
        # "To Ely" is no origin, and "a trip in Ely" is neither end.
        has_another_role = any(cued.values()) or (len(cued) > 1 and utterance.word(term.start - 1) == "in")
        act = "confirm" if utterance.follows_an_offer and utterance.has("check", term) else "inform"
        for item, score in self._meanings(term, act, utterance):
            score += self._from_context(at, item, utterance)
            if found := cued.get(item.slot):
                yield Wish(score + AFTER_ITS_CUE + len(found[0]) / 100, item, term)
            elif not (item.slot in cued and has_another_role):
                yield Wish(score, item, term)
            for name, evidence in names:
                if item.slot in name.names and (name.end >= term.start - 5 or self.columns[item.slot].type == "time"):
                    yield Wish(score + evidence + name.names[item.slot] / 10, item, term, name)

    def _meanings(self, term: Term, act: str, utterance: Utterance) -> Iterator[tuple[Item, float]]:
        """Each slot's value that the term could be, with a score for the term by itself."""
        is_denied = utterance.has("denial", term)
        for slot, value in term.values.items():
            if utterance.has("how", term):  # "how wide is it?"
                yield Item("request", slot), ENOUGH
            elif not ("kind" in self.columns[slot].entry.words and utterance.has("referred_to", term)):
                yield Item("deny" if is_denied else act, slot, value), self._plainness(term, utterance)
        if term.quantity:
            odds = IN_A_LIST * utterance.stands_alone(term)
            if term.quantity.kind == "number" and not term.quantity.unit and utterance.is_strange(term.end):
                odds -= ENOUGH  # "3 people" counts something else
            for slot, column in self.columns.items():
                if column.amounts and (reading := read_quantity(term, slot, column, utterance)):
                    yield Item("deny" if reading.is_denied else act, slot, reading.value), reading.fit + odds

    def _plainness(self, term: Term, utterance: Utterance) -> float:
        """How surely the words of a value, with nothing else, are meant as that value."""
        if self._is_everyday(term, utterance):
            typed = utterance.typed(term)
            is_marked = typed.isupper() and typed != "I" and term.start > 0 and not utterance.text.isupper()
            if is_marked or utterance.has("listed", term):
                return ENOUGH
            return -BESIDE_ITS_NAME if typed.lower() in ("a", "an") and utterance.has("article", term) else 0
        if utterance.said(term) in utterance.lexicon.head_noun:  # among hotels, "a hotel" is seldom a type
            is_asked = utterance.has("question", term) and not utterance.has("as_a_kind", term)
            return -AFTER_ITS_CUE if is_asked else ENOUGH * utterance.has("as_a_kind", term)
        if term.is_partial and utterance.has("name_is_near", term) and utterance.is_strange(term.end):
            return 0  # "modern global food" is not Modern European
        if not (term.is_partial or term.names):
            return ENOUGH + 0.2
        is_a_detail = utterance.only_names_details and (term.names or len(utterance.words) < REACH)
        return 0 if is_a_detail or utterance.has("about_it", term) else ENOUGH + 0.1

    def _is_everyday(self, term: Term, utterance: Utterance) -> bool:
        small_words, typed = utterance.lexicon.small_words, utterance.typed(term).lower()
        if typed in ("first", "second", "third"):
            return typed not in map(str.lower, term.values.values())
        if typed == "may" and utterance.word(term.start - 1) in ("in", "of", "from"):
            return False
        return all(word in small_words or word.isdigit() for word in utterance.words[term.start : term.end])

    def _from_context(self, at: int, item: Item, utterance: Utterance) -> float:
        """What the system's last turn, and a value just denied, say for this slot."""
        term, score = utterance.terms[at], 0.0
        if item.slot == utterance.asked:
            is_short = len(utterance.words) < 5 or utterance.stands_alone(term) or not term.quantity
            score += AS_AN_ANSWER if utterance.is_open_question and is_short else 0.3
        if item[1:] in utterance.shown:
            is_only = sum(len(other.values) > 1 for other in utterance.terms[max(0, at - 4) : at + 5]) < 2
            score += AS_AN_ANSWER if item.act == "deny" else 0.2 * is_only
        last = utterance.terms[at - 1]
        if at and (item.slot, last.values.get(item.slot)) in utterance.shown and utterance.has("denial", last):
            score += 1
        return score

    def _names_beside(self, at: int, utterance: Utterance) -> Iterator[tuple[Term, float]]:
        """The slots' names that a value may go with. A list keeps to the order that it began in: RAM 32 screen 16."""
        terms, term = utterance.terms, utterance.terms[at]
        first = at
        while first > max(0, at - REACH) and self._continues(terms[first - 1], terms[first], term, utterance):
            first -= 1
        names_come_first = terms[first].is_a_name and first < at
        if at + 1 < len(terms) and terms[at + 1].is_a_name and utterance.has("name_follows", term):
            is_adjacent = not utterance.gap(term, terms[at + 1])
            has_its_own = utterance.word(terms[at + 1].end) in ("from", "at", "after", "before", "by", "on")
            doubt = has_its_own * (1 + utterance.has("name_precedes", term))  # "arrive by 5 leaving from Ely"
            yield terms[at + 1], BESIDE_ITS_NAME + 0.3 * is_adjacent + 0.6 * (not names_come_first) - doubt
        for back, name in enumerate(reversed(terms[max(0, at - 5) : at])):
            if name.is_a_name and name.end >= term.start - REACH and not utterance.is_vague(name):
                gap = utterance.gap(name, term)
                if not back and utterance.has("name_precedes", term):
                    yield name, BESIDE_ITS_NAME + 0.3 * (not gap) + 0.6 * names_come_first
                elif term.quantity and not (utterance.has("direct_question", name) or utterance.has("new_leg", term)):
                    yield name, AFTER_ITS_NAME - len(gap) / 10

    def _continues(self, earlier: Term, later: Term, like: Term, utterance: Utterance) -> bool:
        """Whether `earlier` is in the same run of names and values as `later`."""
        kinds = (bool(self.columns[slot].amounts) for slot in earlier.names)
        is_alike = bool(like.quantity) in (kinds if earlier.is_a_name else [bool(earlier.quantity)])
        gap = utterance.gap(earlier, later)
        return is_alike and len(gap) < 3 and "," not in gap


def _repeats(wish: Wish, other: Wish) -> bool:
    """Whether it only says another wish's time again, and so is not a second slot's."""
    time = wish.term.quantity
    return bool(time and time.kind == "time" and not wish.name) and time == other.term.quantity
