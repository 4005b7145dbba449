"""The details that a passage states of one option, truly or not."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from dm.replies import texts
from dm.replies.amounts import (
    ORDERED,
    Amount,
    amounts_in,
    as_detail,
    fact_value,
    is_for_another_period,
    is_the_fact,
    written,
)
from dm.replies.attributes import is_for_something_else
from dm.replies.cues import cue, denies, has
from dm.replies.number_words import figures_of_speech, ordinal_at
from dm.replies.passage import Passage, Stretch, words_in
from dm.replies.terms import Detail
from dm.values.comparing import states
from dm.values.units import CURRENCIES, SIGNS, convert

ROUGHLY = 0.15  # how far from the fact "about 50" may be, and still leave the judge unsure
TELLING_LENGTH = 4  # a shorter text, such as "A" or "no", could turn up by chance
NEAREST = 3  # of a slot's names on each side of a value, that could go with it
MOST_AMOUNTS = 100  # that are read of one option: the first and the last, where a correction would be
MOST_RIVALS = 60  # of a slot's other values, that are looked for

_LINK = re.compile(r"(?:[\s:=,(\u2013\u2014?-]|\b(?:is|are|of|at|it's|that's|there|has|about|just|only|the|a)\b)*")
_IS_NONE = re.compile(rf"{_LINK.pattern}(none\b|nil\b|no\W*$|(not|isn't|aren't) (needed|required|necessary))")
_TOPIC = re.compile(r"\W*((as (for|to)|regarding|for|on|about|in terms of|when it comes to)( an?)?)?\W*(the )?")
_ITS_VALUE = re.compile(r"(?: (?:for|of) [^:]{1,40}?)?(?:'s| is| are|:| by)(?: actually)? +(?=[A-Z\d])")


class Statement(NamedTuple):
    """What a reply gave as a detail. A true one has the fact's own spelling."""

    value: str
    is_rough: bool = False  # it is near the fact, and hedged


class _Claim(NamedTuple):
    where: Stretch
    statement: Statement
    is_named: bool = True  # the slot's name is beside it


class DetailReader:
    """Reads one passage for the details of one option, or of none that we know."""

    def __init__(
        self, passage: Passage, details: Mapping[str, Detail], facts: Mapping[str, str], asked: Collection[str]
    ) -> None:
        self.passage = passage
        self.details = details
        self.facts = facts
        self.asked = asked
        worded = {slot: one for slot, one in details.items() if one.type in ("text", "list") or self._is_odd(slot)}
        self.in_words = {slot: texts.find_fact(passage, facts.get(slot, ""), one) for slot, one in worded.items()}
        amounts, idioms = amounts_in(passage), figures_of_speech(passage)
        del amounts[MOST_AMOUNTS // 2 : -MOST_AMOUNTS // 2]
        self.amounts = [one for one in amounts if not any(idiom.holds(one.where) for idiom in idioms)]
        # The 15 of "15 Park Street" is no count, and its "Park" is not about parking.
        self.taken = [where for found in self.in_words.values() for where in found if where.end - where.start > 1]
        self.names = {slot: self._names_of(detail) for slot, detail in details.items()}
        self.taken += texts.phone_numbers(passage) if any(one.type == "phone" for one in details.values()) else []
        self.paired = dict(self._paired_in_order())

    def statements(self) -> dict[str, Statement]:
        """Give what is stated of each slot. A false value counts only if it is plainly meant for that slot."""
        claims: dict[str, list[_Claim]] = {slot: list(self._claims(slot)) for slot in self.details}
        for amount in self.amounts:
            for slot, claim in self._claims_of(amount):
                claims[slot].append(claim)
        return {slot: one for slot, found in claims.items() if (one := self._settled(slot, sorted(found)))}

    def _settled(self, slot: str, claims: list[_Claim]) -> Statement | None:
        """Choose among a slot's values: one after a correction, or else the total, or else the true one."""
        passage, fact = self.passage, self.facts.get(slot)
        corrected = max((match.start() for match in cue("correction").finditer(passage.lowered)), default=None)
        claims = [one for one in claims if corrected is not None and one.where.start > corrected] or claims
        if self.details[slot].unit in CURRENCIES or self.details[slot].type == "time":  # these have no parts to add
            claims = [one for one in claims if one.is_named and not one.statement.is_rough] or claims
        else:
            exact = [one for one in claims if not one.statement.is_rough]
            claims = [one for one in exact if has("the_whole", passage.words(passage.clause(one.where)))] or claims
        values = {one.statement.value for one in claims}
        if self.details[slot].type == "yes/no" and len(values) > 1:
            return None
        if fact is not None and fact in values:
            return Statement(fact)
        meant = [one for one in claims if one.is_named] or (claims if slot in self.asked else [])
        return meant[0].statement if meant else None

    def _is_odd(self, slot: str) -> bool:
        """Say whether a fact is not of its slot's type, as "on request" is not a price."""
        detail, fact = self.details[slot], self.facts.get(slot, "")
        return bool(fact) and detail.type in ORDERED and (fact.isalpha() or not fact_value(fact, detail))

    def _names_of(self, detail: Detail) -> list[Stretch]:
        found = {where for name in detail.names for where in self.passage.find(name)}
        return sorted(where for where in found if not any(one.holds(where) for one in self.taken))

    def _paired_in_order(self) -> Iterator[tuple[Stretch, str]]:
        """Give each value its slot where two names come before two values: "opening and closing are 6:00 and 22:00"."""
        passage, joint = self.passage, cue("paired_with")
        names = sorted((name, slot) for slot, found in self.names.items() for name in found)
        for first, second in pairwise(amount.where for amount in self.amounts):
            if joint.fullmatch(passage.lowered, first.end, second.start):
                earlier = [one for one in names if passage.sentence(first).start <= one[0].start < first.start]
                for (name, slot), (next_name, next_slot) in pairwise(earlier[-2 * NEAREST :]):
                    is_a_pair = slot != next_slot and joint.fullmatch(passage.lowered, name.end, next_name.start)
                    if is_a_pair and not re.search(r"\d", passage.words(Stretch(next_name.end, first.start))):
                        yield from ((first, slot), (second, next_slot))

    def _claims(self, slot: str) -> Iterator[_Claim]:
        passage = self.passage
        detail = self.details[slot]
        fact = self.facts.get(slot)
        if fact == "":
            yield from self._claims_of_ignorance(slot)
        if fact and slot in self.asked:
            yield from self._claims_of_no_charge(fact, detail)
        if detail.type == "yes/no":
            yield from self._claims_of_yes_or_no(slot)
        elif detail.type == "phone":
            for where in texts.phone_numbers(passage):
                is_denied = denies(passage.before(where)[-6:]) or has("not_the_phone", passage.before(where))
                if not is_denied and not self._is_for_something_else(slot, where):
                    number = passage.words(where)
                    yield _Claim(where, Statement(fact if fact and states(number, fact) else number))
        elif slot in self.in_words:
            yield from self._claims_in_words(slot)
        elif detail.type == "number":
            yield from self._claims_of_none_or_one(slot)

    def _claims_of_ignorance(self, slot: str) -> Iterator[_Claim]:
        for sentence in self.passage.sentences():
            is_about_it = slot in self.asked or any(map(sentence.holds, self.names[slot]))
            if is_about_it and (denies(words := self.passage.words(sentence)) or has("ignorance", words)):
                yield _Claim(sentence, Statement(""))

    def _claims_of_no_charge(self, fact: str, detail: Detail) -> Iterator[_Claim]:
        """Find a price of nothing in other words, such as "no entrance fee", where the passage names no sum."""
        price = fact_value(fact, detail) if detail.unit in CURRENCIES else None
        is_free = fact.lower() == "free" or (price is not None and price.amount == 0)
        if is_free and not any(amount.value.unit in CURRENCIES for amount in self.amounts):
            for match in cue("no_charge").finditer(self.passage.lowered):
                if not self._is_doubted(where := Stretch(*match.span())):
                    yield _Claim(where, Statement(fact))

    def _claims_in_words(self, slot: str) -> Iterator[_Claim]:
        passage = self.passage
        detail = self.details[slot]
        fact = self.facts.get(slot, "")
        if slot in self.asked or self.names[slot] or len(fact) >= TELLING_LENGTH:
            for where in self.in_words[slot]:
                if not (self._is_doubted(where) or self._is_for_something_else(slot, where)):
                    yield _Claim(where, Statement(fact))
        rivals = list(self._claims_of_rivals(slot))
        yield from rivals
        if slot in self.asked and not self.in_words[slot]:
            yield from (_Claim(where, Statement(fact)) for where in texts.find_short_form(passage, fact, detail))
            for where in () if rivals else texts.find_synonym(passage, fact, detail):
                if not (denies(passage.before(where)) or self._is_doubted(where)):
                    yield _Claim(where, Statement(fact))
        for name in self.names[slot] if slot in self.asked else ():
            if link := _ITS_VALUE.match(passage.text, name.end):
                where = passage.clause(Stretch(link.end(), link.end() + 1))._replace(start=link.end())
                yield _Claim(where, Statement(passage.text[where.start : where.end].strip()))

    def _claims_of_rivals(self, slot: str) -> Iterator[_Claim]:
        """Find the values that other options have."""
        passage, detail, fact = self.passage, self.details[slot], self.facts.get(slot, "")
        for rival in detail.values if len(detail.values) <= MOST_RIVALS and detail.type == "text" else ():
            for where in texts.find_fact(passage, rival, detail) if len(rival) > 2 and rival != fact else ():
                if not (denies(passage.before(where)) or any(one.holds(where) for one in self.taken)):
                    is_said_of_it = has("described_as", passage.before(where)) and not self._is_doubted(where)
                    yield _Claim(where, Statement(rival), is_said_of_it or self._distance(slot, where) is not None)

    def _claims_of_yes_or_no(self, slot: str) -> Iterator[_Claim]:
        named = [(name, self._answer_at(name)) for name in self.names[slot]]
        yield from (_Claim(name, Statement(answer)) for name, answer in named if answer)
        unnamed = [one for one in self.asked if self.details[one].type == "yes/no" and not self.names[one]]
        if slot in unnamed and (len(unnamed) == 1 or has("all_options", self.passage.lowered)):
            answers = ((part, self._answer_in(part)) for part in self._parts_about_nothing_else(slot))
            yield from islice((_Claim(part, Statement(answer)) for part, answer in answers if answer), 1)

    def _answer_at(self, name: Stretch) -> str | None:
        """Read the yes or no that goes with a slot's name. To say "with parking" is to say yes."""
        passage = self.passage
        clause = passage.clause(name)
        before = passage.before(name).rpartition(": ")[2]
        after = passage.after(name)
        rest = re.split(r"[.!\n;]|\b(?:and|but)\b", passage.lowered[clause.end + 1 :].lstrip())[0]
        is_a_topic = _TOPIC.fullmatch(before) and not after.strip()
        if is_a_topic and passage.text[clause.end : clause.end + 1] in set("?,\u2014 ("):  # "Parking? None."
            if has("ignorance", rest):
                return None
            if answer := texts.yes_or_no(rest):
                return answer
        if self._is_doubted(name) or has("maybe", before + after):
            return None
        if passage.lowered.endswith("with", 0, clause.start):  # "it doesn't come with parking"
            before = passage.before(Stretch(clause.start - 4, clause.start)) + before
        after = re.split(r"\b(?:if|when|unless|for|that|which)\b", after)[0]
        is_lacking = (
            after.startswith("-free")
            or (passage.lowered.endswith(" plus ", 0, name.start) and not after.strip())
            or texts.yes_or_no(f"{before}{passage.words(name)}{after}") == "no"
        )
        return "no" if is_lacking else "yes"

    def _answer_in(self, part: Stretch) -> str | None:
        words = re.sub(r"^\W*(sure|of course|certainly|absolutely)( thing)?!", "", self.passage.words(part))
        is_a_courtesy = re.search(r"\b(let me know|anything else|you're welcome|happy to|i can)\b", words)
        return texts.opening_yes_or_no(words) or (None if is_a_courtesy else texts.yes_or_no(words))

    def _parts_about_nothing_else(self, slot: str) -> Iterator[Stretch]:
        """Give each sentence's opening, up to the first clause about another slot, and its end after the last."""
        passage = self.passage
        others = [Stretch(start, end) for _, start, end in passage.values] + self.taken
        others += [name for other in self.asked if other != slot for name in self.names[other]]
        for sentence in passage.sentences():
            clauses = [passage.clause(where) for where in others if sentence.holds(where)]
            if clauses:
                yield sentence._replace(end=min(clauses).start)
                yield sentence._replace(start=max(clauses).end)
            elif not passage.words(sentence).endswith("?"):
                yield sentence

    def _claims_of_none_or_one(self, slot: str) -> Iterator[_Claim]:
        """Find counts with no number: "no need to change", "transfers: none", "direct", "a single change"."""
        passage = self.passage
        detail = self.details[slot]
        fact = self.facts.get(slot, "")
        if detail.unit:
            return
        counts = []
        for name in self.names[slot]:
            before = passage.before(name)
            after = passage.words(Stretch(name.end, passage.sentence(name).end + 8))
            if _IS_NONE.match(after) or has("none", before):
                counts.append((name, 0))
            elif has("one", before) and not re.search(r"\b(and|then|another)\b.*\b(change|transfer)", after):
                counts.append((name, 1))
        if not counts and not any(self._distance(slot, one.where) is not None for one in self.amounts):
            counts = self._implied_counts(slot)
        for where, count in counts:
            if not self._is_doubted(where):
                is_true = (true := fact_value(fact, detail)) and true.amount == count
                yield _Claim(where, Statement(fact if is_true else str(count)), is_named=slot in self.asked)

    def _implied_counts(self, slot: str) -> list[tuple[Stretch, int]]:
        """Words such as "change at" imply a count if they come once, and "direct" says that there are none."""
        passage, detail = self.passage, self.details[slot]
        patterns = [*detail.implied.items(), (0, r"\bnone\b")] if slot in self.asked else []
        for count, pattern in (*patterns, (0, detail.zero)):
            found = [Stretch(*match.span()) for match in re.finditer(pattern, passage.lowered)] if pattern else []
            if found := [where for where in found if not denies(passage.before(where)[-25:])]:
                return [(found[0], count)] if count == 0 or len(found) == 1 else []
        return []

    def _claims_of(self, amount: Amount) -> Iterator[tuple[str, _Claim]]:
        """Give a number, time or date to the slot that it is about."""
        passage, where = self.passage, amount.where
        before, after = passage.before(where), passage.after(where)
        is_in_a_code = where not in self.paired and _is_in_a_code(passage, where)
        if any(one.holds(where) for one in self.taken) or is_in_a_code or self._is_doubted(where):
            return
        slots, named = self._slots_for(amount)
        true = [slot for slot in slots if self._is_true(amount, slot)]
        if self._is_a_bound(amount, true):
            return
        if self._is_in_a_range(amount):
            yield from ((slot, _Claim(where, Statement(passage.words(passage.clause(where)).strip()))) for slot in true)
            return
        yield from ((slot, _Claim(where, Statement(self.facts[slot]), named)) for slot in true)
        is_total = has("the_whole", before + after)
        for slot in () if true or (has("a_part", before + after) and not is_total) else slots:
            statement = Statement(written(amount, self.details[slot]), self._is_rough(amount, slot, before))
            is_news = slot in self.asked or is_total or has("correction", passage.lowered) or not self.facts
            yield slot, _Claim(where, statement, named and is_news)

    def _is_a_bound(self, amount: Amount, true: list[str]) -> bool:
        """Say whether an amount is a limit, a denied value or a former one. "8 stops over 6.9 miles" has none."""
        before = self.passage.before(amount.where)
        if before.endswith("was ") and re.search(r"\bnow\b", self.passage.lowered[amount.where.end :]):
            return True
        if amount.value.unit in CURRENCIES and has("reduction", self.passage.after(amount.where)):
            return True
        if true and before.endswith("up to "):
            return amount.value.kind != "time" and not has("a_maximum", self.details[true[0]].names[0])
        if true and re.search(r"(just|little|bit|slightly) (under|over) $", before):
            return not self.details[true[0]].tolerance
        is_exact = re.search(r"((?<!well )(?<!is )(?<!'s )over( the| a)?|(no|n't \w+) more than) $", before)
        return has("not_the_value", before) and not (true and is_exact)

    def _slots_for(self, amount: Amount) -> tuple[list[str], bool]:
        """List the slots that an amount could be about, and say whether their name is beside it."""
        before, after = self.passage.before(amount.where), self.passage.after(amount.where)
        if (paired := self.paired.get(amount.where)) and self.details[paired].type == amount.value.kind:
            return [paired], True
        possible = [slot for slot, detail in self.details.items() if self._may_be(amount, slot, detail)]
        near = {slot: far for slot in possible if (far := self._distance(slot, amount.where)) is not None}
        is_a_count = amount.value.kind == "number" and not amount.value.unit
        if is_a_count and re.match(r"[ -]?[a-z]", after) and not has("no_noun", after) and amount.words[-2:] != "ce":
            near = {slot: far for slot, far in near.items() if far < 0}  # it counts what follows it
            head_counts = [slot for slot in possible if has("a_head_count", self.details[slot].names[0])]
            possible = list(near) or (head_counts if has("people", after) else [])
        elif is_a_count and re.search(r"(?<!just )\b(the|this|that|which|option|other|next|good)\s*$", before):
            return [], False
        if near:
            return [slot for slot in near if near[slot] == min(near.values())], True
        asked = [slot for slot in possible if slot in self.asked]
        if is_a_count and not amount.value.amount % 1:
            return asked, False
        return [slot for slot in possible if self._is_true(amount, slot)] or asked or possible, False

    def _may_be(self, amount: Amount, slot: str, detail: Detail) -> bool:
        if detail.type not in ORDERED or not as_detail(amount, detail):
            return False
        if is_for_another_period(self.passage.after(amount.where), detail):
            return False
        if self._is_for_something_else(slot, amount.where):
            return False
        if detail.type != "date" and ordinal_at(self.passage, amount.where):
            return detail.type == "number" and self._takes_an_ordinal(slot, amount.where)
        if amount.value.kind != detail.type:  # a bare 9 is a time, and 1:05 a duration, only if that was asked for
            is_alone = not any(self.details[one].type == amount.value.kind for one in self.asked)
            return slot in self.asked and (is_alone or self.passage.before(amount.where).endswith(("at ", "until ")))
        # With no unit in the table, "$40" may be its price, but "40 minutes" is not its count of stops.
        is_named = self._distance(slot, amount.where) is not None
        return bool(detail.unit or not amount.value.unit or (self._is_true(amount, slot) and is_named)) or (
            slot in self.asked
            and convert(1, amount.value.unit, "hours") is None
            and not any(one.unit for one in self._fitting(amount))
            and bool(detail.values)
        )

    def _takes_an_ordinal(self, slot: str, where: Stretch) -> bool:
        """Say whether an ordinal is a slot's value: a rank, as in "the third tier"; or the last of a count."""
        name = self.details[slot].names[0]
        is_its_noun = (self._distance(slot, where) or 0) < 0
        is_a_count = name.endswith("s")
        return has("a_rank", name) or (is_its_noun and (not is_a_count or has("reached", self.passage.before(where))))

    def _fitting(self, amount: Amount) -> list[Detail]:
        return [detail for detail in self.details.values() if detail.type == "number" and as_detail(amount, detail)]

    def _is_true(self, amount: Amount, slot: str) -> bool:
        return is_the_fact(amount, self.facts.get(slot, ""), self.details[slot])

    def _is_rough(self, amount: Amount, slot: str, before: str) -> bool:
        detail = self.details[slot]
        said, true = as_detail(amount, detail), fact_value(self.facts.get(slot, ""), detail)
        is_near = said and true and abs(said.amount - true.amount) <= ROUGHLY * true.amount
        is_round = float(f"{amount.value.amount:.2g}") == amount.value.amount and amount.value.amount % 5 == 0
        return bool(is_near and is_round and detail.type == "number" and (has("hedge", before) or before.endswith("~")))

    def _is_in_a_range(self, amount: Amount) -> bool:
        """Say whether a number is one of "8 or 9", or an end of "50-55 minutes"."""
        if amount.value.kind != "number":
            return False
        text, (start, end) = self.passage.text, amount.where
        joint = r"(?:[-\u2013]| to | or (?:maybe )?)"
        is_last = re.search(rf"(?<![\w:])\d+{joint}$|\bbetween \S+ and $", text[max(0, start - 30) : start])
        return bool(is_last or re.match(rf"{joint}[{SIGNS}]?\d", text[end:]))

    def _distance(self, slot: str, where: Stretch) -> int | None:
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
            elif name.end <= where.start and (clause.holds(name) or _LINK.fullmatch(between)):
                is_counted = re.search(r"\d[ -]$", passage.before(name))  # "8 stops, 2 transfers"
                ranks += [] if is_counted and not clause.holds(name) else [4 * len(between.split()) + 4 - longer]
            elif clause.holds(name):
                ranks.append(4 * len(between.split()) + 10 - longer)
            elif sentence.holds(name) and name.end <= where.start and not re.search(r"\d", between):
                ranks += [] if re.search(r"\d[ -]$", passage.before(name)) else [100 + len(between)]
        return min(ranks, default=None)

    def _is_for_something_else(self, slot: str, where: Stretch) -> bool:
        return is_for_something_else(self.passage, where, self.details[slot], self.facts.values())

    def _is_doubted(self, where: Stretch) -> bool:
        """Say whether words are in a question to the user, or are what the reply does not know."""
        before = self.passage.before(where)
        is_asking = self.passage.is_question(where) and has("question", self.passage.lead_up(where))
        is_unknown = has("ignorance", before + self.passage.words(where) + self.passage.after(where)[:25])
        return is_asking or is_unknown or (has("condition", before) and not has("consequence", before))


def _is_in_a_code(passage: Passage, where: Stretch) -> bool:
    """Say whether a number is a part of a name, such as "B-12" or "1EJ"."""
    return passage.text[where.end : where.end + 1].isalpha() or bool(
        re.search(r"[A-Za-z]-?$|/$", passage.text[max(0, where.start - 2) : where.start])
    )
