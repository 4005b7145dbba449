"""What a slot's name means with no value beside it: a question, a yes or a no, or that anything will do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dm.domains.table.lexicon import PART
from dm.domains.table.rows import TableRows
from dm.domains.table.utterance import Term, Utterance, cue
from dm.domains.table.wishes import Wish
from dm.pipeline.acts import Item
from dm.slots import ANY

MOST_ASKED = 3  # a name that several slots share asks for them all
LONGEST_LIST = 6
HURRIED = 12  # words. So short a turn, with no value in it, names a slot only to ask about it


class SlotName(NamedTuple):
    """A term that names slots, and the likeliest of them."""

    term: Term
    slots: list[str]
    is_asked: bool  # it is in a question, or ends one


class NameReader:
    """Reads the slots' names that a turn's wishes have left over."""

    def __init__(self, rows: TableRows) -> None:
        self.description, self.columns, self.slots = rows.description, rows.columns, rows.ontology.slots

    def read(self, utterance: Utterance, wishes: Sequence[Wish]) -> Iterator[tuple[Item, Term]]:
        """Each item, from left to right, with the name that gave it."""
        used = {term for wish in wishes for term in (wish.term, wish.name)}
        given = {wish.item.slot for wish in wishes}
        names = list(self._names([term for term in utterance.terms if term.is_a_name and term not in used], utterance))
        certain = {name.slots[0] for name in names if len(name.slots) == 1}
        for at, name in enumerate(names):
            if given.isdisjoint(name.term.names) or given.isdisjoint(name.slots):
                slots = name.slots if len(name.slots) == 1 else [slot for slot in name.slots if slot not in certain]
                is_listed = self._is_among_details(at, names, utterance)
                if utterance.has("any_will_do", name.term) or utterance.has("no_matter", name.term):
                    searched = [slot for slot in (*name.slots, *name.term.names) if slot in self.slots]
                    yield from ((Item("inform", slot, ANY), name.term) for slot in searched[:1])
                elif slots == name.slots or is_listed or utterance.stands_alone(name.term):
                    items = (self._item(name, slot, utterance, bool(wishes), is_listed) for slot in slots[:MOST_ASKED])
                    yield from ((item, name.term) for item in items if item)

    def _names(self, terms: list[Term], utterance: Utterance) -> Iterator[SlotName]:
        """In "how much does it weigh", the opening words ask, and the verb decides what about."""
        opener: Term | None = None
        for term, following in zip(terms, [*terms[1:], None], strict=False):
            sureness = {slot: n for slot, n in term.names.items() if opener and slot in opener.names} or term.names
            is_asked, opener = bool(opener) or utterance.is_vague(term) or utterance.has("question", term), None
            if utterance.is_vague(term):
                if not utterance.has("opening", term):
                    continue
                if following and utterance.has("leads_to_name", term) and self._decides(following, term, utterance):
                    opener = term
                    continue
            slots = [slot for slot in sureness if sureness[slot] == max(sureness.values())]
            exact = [slot for slot in slots if slot not in self.slots or self.columns[slot].amounts]
            yield SlotName(term, exact or slots, is_asked)  # "where" wants the address more than the area

    def _decides(self, term: Term, opener: Term, utterance: Utterance) -> bool:
        """In "how much is the room?", the room is only what is asked about."""
        if utterance.is_vague(term):
            return False
        is_a_measure = any(self.columns[slot].amounts for slot in term.names)
        if utterance.said(opener) == "where" and is_a_measure:  # "where does it leave from?" asks for no time
            return False
        return is_a_measure or not term.names.keys().isdisjoint(opener.names) or not utterance.has("known", term)

    def _is_among_details(self, at: int, names: list[SlotName], utterance: Utterance) -> bool:
        """Whether it is in a list with something that can only be asked, as the area is in "phone and area"."""
        for step in (-1, 1):
            for other in range(at + step, at + step * LONGEST_LIST, step):
                if not 0 <= other < len(names):
                    break
                if not cue("list_gap").fullmatch(
                    " ".join(["_", *utterance.gap(names[other - step].term, names[other].term)])
                ):
                    break
                if names[other].slots[0] not in self.slots:
                    return True
        return False

    def _item(self, name: SlotName, slot: str, utterance: Utterance, has_wishes: bool, is_listed: bool) -> Item | None:
        term, request = name.term, Item("request", slot)
        is_hurried = len(utterance.words) < (HURRIED if utterance.follows_an_offer else HURRIED / 2)
        is_bare = not has_wishes and (is_hurried or is_listed or utterance.stands_alone(term))
        if slot not in self.slots:
            is_doubtful = term.names[slot] == PART or utterance.said(term) in utterance.lexicon.familiar
            is_meant = (
                name.is_asked or is_bare or is_listed or not (is_doubtful or utterance.has("value_follows", term))
            )
            return request if is_meant and (name.is_asked or not utterance.has("in_passing", term)) else None
        if utterance.has("wrong", term):
            return Item("deny", slot)
        if self.columns[slot].type == "yes/no":
            is_question = utterance.has("has_it", term) or (is_listed and not has_wishes)
            is_question |= is_bare and utterance.follows_an_offer and utterance.has("only_a_question", term)
            return request if is_question else Item("inform", slot, self._yes_or_no(term, slot, utterance))
        if is_listed or (name.is_asked and utterance.has("direct_question", term)):
            return request
        if utterance.has("in_passing", term) or utterance.has("wishing", term):
            return None
        is_text = not self.columns[slot].amounts
        if is_text and self._follows_an_unknown_value(term, slot, utterance):
            return Item("inform", slot)
        if name.is_asked and not (has_wishes and utterance.has("value_follows", term)):
            return request
        return request if is_bare and (utterance.follows_an_offer or not (is_text or utterance.asked)) else None

    def _follows_an_unknown_value(self, term: Term, slot: str, utterance: Utterance) -> bool:
        """As in "korean food", but not in "its exact category" or in a list of details."""
        is_a_name = term.names[slot] > PART and utterance.said(term) not in utterance.lexicon.small_words
        is_a_detail = utterance.follows_an_offer and (utterance.has("other_name", term) or utterance.has("known", term))
        return is_a_name and utterance.is_strange(term.start - 1) and not is_a_detail

    def _yes_or_no(self, term: Term, slot: str, utterance: Utterance) -> str:
        """A yes or no between two names goes with the first only if the second has its own: wifi no parking yes."""
        if utterance.has("answer_follows", term):
            return "no" if utterance.has("no_follows", term) else "yes"
        if utterance.word(term.end) in ("yes", "no") and not self._is_yes_or_no(term.end + 1, utterance):
            return utterance.word(term.end)
        wants_it_free = self.description.label(slot).lower().endswith("free") and "free" not in utterance.said(term)
        is_no = utterance.has("containing" if wants_it_free else "without", term)  # "no gluten" is gluten free
        return "no" if is_no else "yes"

    def _is_yes_or_no(self, at: int, utterance: Utterance) -> bool:
        """Whether the word here names a slot of yeses and noes."""
        names = utterance.term_at[at].names if at in utterance.term_at else {}
        return any(self.columns[slot].type == "yes/no" for slot in names)
