"""The details that a passage states of one option, truly or not."""

import re
from collections.abc import Collection, Iterator, Mapping

from dm.replies import texts
from dm.replies.amounts import fact_value
from dm.replies.claims import Claim, Context, Statement
from dm.replies.cues import cue, denies, has
from dm.replies.passage import Passage, Stretch
from dm.replies.quantities import QuantityReader
from dm.replies.terms import Detail
from dm.replies.yes_or_no import claims_of_yes_or_no
from dm.values.comparing import states
from dm.values.units import CURRENCIES

TELLING_LENGTH = 4  # a shorter text, such as "A" or "no", could turn up by chance
MOST_RIVALS = 60  # of a slot's other values, that are looked for

_ITS_VALUE = re.compile(r"(?: (?:for|of) [^:]{1,40}?)?(?:'s| is| are|:| by)(?: actually)? +(?=[A-Z\d])")


def statements_in(
    passage: Passage, details: Mapping[str, Detail], facts: Mapping[str, str], asked: Collection[str]
) -> dict[str, Statement]:
    """Give what is stated of each slot. A false value counts only if it is plainly meant for that slot.

    With no `facts`, the passage is about no option that we know.
    """
    context = Context(passage, details, facts, asked)
    quantities = QuantityReader(context)
    claims = {slot: list(_claims(context, quantities, slot)) for slot in details}
    for amount in quantities.amounts:
        for slot, claim in quantities.claims_of(amount):
            claims[slot].append(claim)
    return {slot: one for slot, found in claims.items() if (one := _settled(context, slot, sorted(found)))}


def _settled(context: Context, slot: str, claims: list[Claim]) -> Statement | None:
    """Choose among a slot's values: one after a correction, or else the total, or else the true one."""
    passage, fact = context.passage, context.facts.get(slot)
    corrected = max((match.start() for match in cue("correction").finditer(passage.lowered)), default=None)
    claims = [one for one in claims if corrected is not None and one.where.start > corrected] or claims
    if context.details[slot].unit in CURRENCIES or context.details[slot].type == "time":  # these have no parts to add
        claims = [one for one in claims if one.is_named and not one.statement.is_rough] or claims
    else:
        exact = [one for one in claims if not one.statement.is_rough]
        claims = [one for one in exact if has("the_whole", passage.words(passage.clause(one.where)))] or claims
    values = {one.statement.value for one in claims}
    if context.details[slot].type == "yes/no" and len(values) > 1:
        return None
    if fact is not None and fact in values:
        return Statement(fact)
    meant = [one for one in claims if one.is_named] or (claims if slot in context.asked else [])
    return meant[0].statement if meant else None


def _claims(context: Context, quantities: QuantityReader, slot: str) -> Iterator[Claim]:
    passage = context.passage
    detail = context.details[slot]
    fact = context.facts.get(slot)
    if fact == "":
        yield from _claims_of_ignorance(context, slot)
    if fact and slot in context.asked and not any(one.value.unit in CURRENCIES for one in quantities.amounts):
        yield from _claims_of_no_charge(context, fact, detail)
    if detail.type == "yes/no":
        yield from claims_of_yes_or_no(context, slot)
    elif detail.type == "phone":
        for where in texts.phone_numbers(passage):
            is_denied = denies(passage.before(where)[-6:]) or has("not_the_phone", passage.before(where))
            if not is_denied and not context.is_for_something_else(slot, where):
                number = passage.words(where)
                yield Claim(where, Statement(fact if fact and states(number, fact) else number))
    elif slot in context.in_words:
        yield from _claims_in_words(context, slot)
    elif detail.type == "number":
        yield from quantities.claims_of_none_or_one(slot)


def _claims_of_ignorance(context: Context, slot: str) -> Iterator[Claim]:
    for sentence in context.passage.sentences():
        is_about_it = slot in context.asked or any(map(sentence.holds, context.names[slot]))
        if is_about_it and (denies(words := context.passage.words(sentence)) or has("ignorance", words)):
            yield Claim(sentence, Statement(""))


def _claims_of_no_charge(context: Context, fact: str, detail: Detail) -> Iterator[Claim]:
    """Find a price of nothing in other words, such as "no entrance fee"."""
    price = fact_value(fact, detail) if detail.unit in CURRENCIES else None
    if fact.lower() == "free" or (price is not None and price.amount == 0):
        for match in cue("no_charge").finditer(context.passage.lowered):
            if not context.is_doubted(where := Stretch(*match.span())):
                yield Claim(where, Statement(fact))


def _claims_in_words(context: Context, slot: str) -> Iterator[Claim]:
    passage = context.passage
    detail = context.details[slot]
    fact = context.facts.get(slot, "")
    if slot in context.asked or context.names[slot] or len(fact) >= TELLING_LENGTH:
        for where in context.in_words[slot]:
            if not (context.is_doubted(where) or context.is_for_something_else(slot, where)):
                yield Claim(where, Statement(fact))
    rivals = list(_claims_of_rivals(context, slot))
    yield from rivals
    if slot in context.asked and not context.in_words[slot]:
        yield from (Claim(where, Statement(fact)) for where in texts.find_short_form(passage, fact, detail))
        for where in () if rivals else texts.find_synonym(passage, fact, detail):
            if not (denies(passage.before(where)) or context.is_doubted(where)):
                yield Claim(where, Statement(fact))
    for name in context.names[slot] if slot in context.asked else ():
        if link := _ITS_VALUE.match(passage.text, name.end):
            where = passage.clause(Stretch(link.end(), link.end() + 1))._replace(start=link.end())
            yield Claim(where, Statement(passage.text[where.start : where.end].strip()))


def _claims_of_rivals(context: Context, slot: str) -> Iterator[Claim]:
    """Find the values that other options have."""
    passage, detail, fact = context.passage, context.details[slot], context.facts.get(slot, "")
    for rival in detail.values if len(detail.values) <= MOST_RIVALS and detail.type == "text" else ():
        for where in texts.find_fact(passage, rival, detail) if len(rival) > 2 and rival != fact else ():
            if not (denies(passage.before(where)) or any(one.holds(where) for one in context.taken)):
                is_said_of_it = has("described_as", passage.before(where)) and not context.is_doubted(where)
                yield Claim(where, Statement(rival), is_said_of_it or context.distance(slot, where) is not None)
