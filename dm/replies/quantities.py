"""Which detail each of a passage's numbers, times and dates is about."""

import re
from collections.abc import Iterator
from itertools import pairwise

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
from dm.replies.claims import LINK, NEAREST, Claim, Context, Statement
from dm.replies.cues import cue, denies, has
from dm.replies.number_words import figures_of_speech, ordinal_at
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Detail
from dm.values.units import CURRENCIES, SIGNS, convert

ROUGHLY = 0.15  # how far from the fact "about 50" may be, and still leave the judge unsure
MOST_AMOUNTS = 100  # that are read of one option: the first and the last, where a correction would be

_IS_NONE = re.compile(rf"{LINK.pattern}(none\b|nil\b|no\W*$|(not|isn't|aren't) (needed|required|necessary))")


class QuantityReader:
    """Reads one passage for what it claims of the details that are numbers, times or dates."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.passage = context.passage
        self.details = context.details
        self.facts = context.facts
        self.asked = context.asked
        amounts, idioms = amounts_in(self.passage), figures_of_speech(self.passage)
        del amounts[MOST_AMOUNTS // 2 : -MOST_AMOUNTS // 2]
        self.amounts = [one for one in amounts if not any(idiom.holds(one.where) for idiom in idioms)]
        self.paired = dict(self._paired_in_order())

    def claims_of(self, amount: Amount) -> Iterator[tuple[str, Claim]]:
        """Give a number, time or date to the slot that it is about."""
        passage, where = self.passage, amount.where
        before, after = passage.before(where), passage.after(where)
        is_in_a_code = where not in self.paired and _is_in_a_code(passage, where)
        if any(one.holds(where) for one in self.context.taken) or is_in_a_code or self.context.is_doubted(where):
            return
        slots, named = self._slots_for(amount)
        true = [slot for slot in slots if self._is_true(amount, slot)]
        if self._is_a_bound(amount, true):
            return
        if self._is_in_a_range(amount):
            yield from ((slot, Claim(where, Statement(passage.words(passage.clause(where)).strip()))) for slot in true)
            return
        yield from ((slot, Claim(where, Statement(self.facts[slot]), named)) for slot in true)
        is_total = has("the_whole", before + after)
        for slot in () if true or (has("a_part", before + after) and not is_total) else slots:
            statement = Statement(written(amount, self.details[slot]), self._is_rough(amount, slot, before))
            is_news = slot in self.asked or is_total or has("correction", passage.lowered) or not self.facts
            yield slot, Claim(where, statement, named and is_news)

    def claims_of_none_or_one(self, slot: str) -> Iterator[Claim]:
        """Find counts with no number: "no need to change", "transfers: none", "direct", "a single change"."""
        passage = self.passage
        detail = self.details[slot]
        fact = self.facts.get(slot, "")
        if detail.unit:
            return
        counts = []
        for name in self.context.names[slot]:
            before = passage.before(name)
            after = passage.words(Stretch(name.end, passage.sentence(name).end + 8))
            if _IS_NONE.match(after) or has("none", passage.lead_up(name)):
                counts.append((name, 0))
            elif has("one", before) and not re.search(r"\b(and|then|another)\b.*\b(change|transfer)", after):
                counts.append((name, 1))
        if not counts and not any(self.context.distance(slot, one.where) is not None for one in self.amounts):
            counts = self._implied_counts(slot)
        for where, count in counts:
            if not self.context.is_doubted(where):
                is_true = (true := fact_value(fact, detail)) and true.amount == count
                yield Claim(where, Statement(fact if is_true else str(count)), is_named=slot in self.asked)

    def _implied_counts(self, slot: str) -> list[tuple[Stretch, int]]:
        """Words such as "change at" imply a count if they come once, and "direct" says that there are none."""
        passage, detail = self.passage, self.details[slot]
        patterns = [*detail.implied.items(), (0, r"\bnone\b")] if slot in self.asked else []
        for count, pattern in (*patterns, (0, detail.zero)):
            found = [Stretch(*match.span()) for match in re.finditer(pattern, passage.lowered)] if pattern else []
            if found := [where for where in found if not denies(passage.before(where)[-25:])]:
                return [(found[0], count)] if count == 0 or len(found) == 1 else []
        return []

    def _paired_in_order(self) -> Iterator[tuple[Stretch, str]]:
        """Give each value its slot where two names come before two values: "opening and closing are 6:00 and 22:00"."""
        passage, joint = self.passage, cue("paired_with")
        names = sorted((name, slot) for slot, found in self.context.names.items() for name in found)
        for first, second in pairwise(amount.where for amount in self.amounts):
            if joint.fullmatch(passage.lowered, first.end, second.start):
                earlier = [one for one in names if passage.sentence(first).start <= one[0].start < first.start]
                for (name, slot), (next_name, next_slot) in pairwise(earlier[-2 * NEAREST :]):
                    is_a_pair = slot != next_slot and joint.fullmatch(passage.lowered, name.end, next_name.start)
                    if is_a_pair and not re.search(r"\d", passage.words(Stretch(next_name.end, first.start))):
                        yield from ((first, slot), (second, next_slot))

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
        near = {slot: far for slot in possible if (far := self.context.distance(slot, amount.where)) is not None}
        is_a_count = amount.value.kind == "number" and not amount.value.unit
        if (
            not near
            and ordinal_at(self.passage, amount.where)
            and (not after.strip() or has("a_place_in_order", after))
        ):
            return [slot for slot in possible if slot in self.asked], False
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
        if self.context.is_for_something_else(slot, amount.where):
            return False
        if detail.type != "date" and ordinal_at(self.passage, amount.where):
            return detail.type == "number" and self._takes_an_ordinal(slot, amount.where)
        if has("a_rank", name := detail.names[0]) and self.passage.after(amount.where).startswith(f" {name}s"):
            return False  # "three floors" is not the third
        if amount.value.kind != detail.type:  # a bare 9 is a time, and 1:05 a duration, only if that was asked for
            is_alone = not any(self.details[one].type == amount.value.kind for one in self.asked)
            return slot in self.asked and (is_alone or self.passage.before(amount.where).endswith(("at ", "until ")))
        # With no unit in the table, "$40" may be its price, but "40 minutes" is not its count of stops.
        is_named = self.context.distance(slot, amount.where) is not None
        return bool(detail.unit or not amount.value.unit or (self._is_true(amount, slot) and is_named)) or (
            slot in self.asked
            and convert(1, amount.value.unit, "hours") is None
            and not any(one.unit for one in self._fitting(amount))
            and bool(detail.values)
        )

    def _takes_an_ordinal(self, slot: str, where: Stretch) -> bool:
        """Say whether an ordinal is a slot's value: a rank, as in "the third tier"; or the last of a count."""
        name = self.details[slot].names[0]
        is_its_noun = (self.context.distance(slot, where) or 0) < 0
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
        """Say whether a number is one of "8 or 9" or "two or three", or an end of "50-55 minutes"."""
        if amount.value.kind != "number":
            return False
        text, (start, end) = self.passage.text, amount.where
        joint = r"(?:[-\u2013]| to | or (?:maybe )?)"
        is_last = re.search(rf"(?<![\w:])\d+{joint}$|\bbetween \S+ and $", text[max(0, start - 30) : start])
        in_words = (pair for pair in pairwise(self.amounts) if amount in pair and pair[0].words.isalpha())
        is_in_words = any(re.fullmatch(joint, text[one.where.end : other.where.start]) for one, other in in_words)
        return bool(is_last or is_in_words or re.match(rf"{joint}[{SIGNS}]?\d", text[end:]))


def _is_in_a_code(passage: Passage, where: Stretch) -> bool:
    """Say whether a number is a part of a name, such as "B-12" or "1EJ"."""
    return passage.text[where.end : where.end + 1].isalpha() or bool(
        re.search(r"[A-Za-z]-?$|/$", passage.text[max(0, where.start - 2) : where.start])
    )
