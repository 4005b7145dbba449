"""What a passage may claim of a detail, and what decides which detail a value is about."""

import re
from bisect import bisect
from collections.abc import Collection, Mapping
from typing import NamedTuple

from dm.replies import texts
from dm.replies.amounts import ORDERED, fact_value
from dm.replies.attributes import is_for_something_else
from dm.replies.cues import has
from dm.replies.passage import Passage, Stretch, words_in
from dm.replies.terms import Detail

NEAREST = 3  # of a slot's names on each side of a value, that could go with it

LINK = re.compile(r"(?:[\s:=,(\u2013\u2014?-]|\b(?:is|are|of|at|it's|that's|there|has|about|just|only|the|a)\b)*")


class Statement(NamedTuple):
    """What a reply gave as a detail. A true one has the fact's own spelling."""

    value: str
    is_rough: bool = False  # it is near the fact, and hedged


class Claim(NamedTuple):
    """Words that may state a detail. A passage can have several for one slot."""

    where: Stretch
    statement: Statement
    is_named: bool = True  # the slot's name is beside it


class Context:
    """A passage, the option that it is read for, and where it names each slot and gives each fact in words."""

    def __init__(
        self, passage: Passage, details: Mapping[str, Detail], facts: Mapping[str, str], asked: Collection[str]
    ) -> None:
        self.passage = passage
        self.details = details
        self.facts = facts
        self.asked = asked
        worded = {slot: one for slot, one in details.items() if one.type in ("text", "list") or self._is_odd(slot)}
        self.in_words = {slot: texts.find_fact(passage, facts.get(slot, ""), one) for slot, one in worded.items()}
        # The 15 of "15 Park Street" is no count, and its "Park" is not about parking.
        self.taken = [where for found in self.in_words.values() for where in found if where.end - where.start > 1]
        self.names = {slot: self._names_of(detail) for slot, detail in details.items()}
        self.taken += texts.phone_numbers(passage) if any(one.type == "phone" for one in details.values()) else []

    def distance(self, slot: str, where: Stretch) -> int | None:
        """Rank how closely a slot's name goes with a value: below 0 if it follows as its noun, as in "8 stops"."""
        passage, ranks = self.passage, []
        clause, sentence = passage.clause(where), passage.sentence(where)
        after = bisect(self.names[slot], where)
        for name in self.names[slot][max(0, after - NEAREST) : after + NEAREST]:
            between = passage.words(Stretch(min(where.end, name.end), max(where.start, name.start)))
            if not clause.holds(name) and has("left_aside", passage.before(name)):
                continue
            longer = min(len(words_in(passage.words(name))), 3)  # "room rate" outranks "rate"
            if where.holds(name) or (name.start >= where.end and re.fullmatch(r"[ -]*([a-z]+ )?", between)):
                is_noun = clause.holds(name) and not passage.text.startswith(":", name.end)
                ranks += [-4 * (not between.strip()) - longer] if is_noun else []
            elif name.end <= where.start and (clause.holds(name) or LINK.fullmatch(between)):
                is_counted = re.search(r"\d[ -]$", passage.before(name))  # "8 stops, 2 transfers"
                ranks += [] if is_counted and not clause.holds(name) else [4 * len(between.split()) + 4 - longer]
            elif clause.holds(name):
                ranks.append(4 * len(between.split()) + 10 - longer)
            elif sentence.holds(name) and name.end <= where.start and not re.search(r"\d", between):
                ranks += [] if re.search(r"\d[ -]$", passage.before(name)) else [100 + len(between)]
        return min(ranks, default=None)

    def is_for_something_else(self, slot: str, where: Stretch) -> bool:
        """Say whether a value is given for something other than a slot."""
        return is_for_something_else(self.passage, where, self.details[slot], self.facts.values())

    def is_doubted(self, where: Stretch) -> bool:
        """Say whether words are in a question to the user, or are what the reply does not know."""
        before = self.passage.before(where)
        is_asking = self.passage.is_question(where) and has("question", self.passage.lead_up(where))
        is_unknown = has("ignorance", before + self.passage.words(where) + self.passage.after(where)[:25])
        return is_asking or is_unknown or (has("condition", before) and not has("consequence", before))

    def _is_odd(self, slot: str) -> bool:
        """Say whether a fact is not of its slot's type, as "on request" is not a price."""
        detail, fact = self.details[slot], self.facts.get(slot, "")
        return bool(fact) and detail.type in ORDERED and (fact.isalpha() or not fact_value(fact, detail))

    def _names_of(self, detail: Detail) -> list[Stretch]:
        found = {where for name in detail.names for where in self.passage.find(name)}
        return sorted(where for where in found if not any(one.holds(where) for one in self.taken))
