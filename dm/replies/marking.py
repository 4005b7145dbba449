"""A worker's typed answer, marked against what the system told them."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import DamerauLevenshtein

from dm.replies import texts
from dm.replies.amounts import ORDERED, Amount, amounts_in, as_detail, fact_value, is_the_fact
from dm.replies.cues import denies, has
from dm.replies.passage import Passage, words_in
from dm.replies.terms import Detail
from dm.values.comparing import states
from dm.values.reading import read_value

LETTERS_FOR_A_SLIP = 5  # a shorter word has to be spelt right
_NONE = re.compile(r"\b(none|nil|nothing|free|no|nope|without|(is|are|do|does)n'?t|not any)\b")


def is_right(typed: str, told: str, detail: Detail, replies: Sequence[str] = ()) -> bool:
    """Say whether a typed answer is the value that was told. The `replies` show the units that it was told in."""
    passage = Passage(typed := typed.replace("\u2019", "'"))
    does_not_know = has("ignorance", passage.lowered)
    if not told:
        return does_not_know or denies(typed.lower()) or "n/a" in typed.lower()
    if typed.strip().casefold() == told.casefold():
        return True
    if does_not_know:
        return False
    if detail.type == "yes/no":
        return _yes_or_no(passage, detail) == ("yes" if states(told, "yes") else "no")
    if detail.type == "phone":
        return bool(states(typed, told))
    if detail.type in ORDERED and fact_value(told, detail):
        return _is_the_amount(passage, told, detail, replies)
    return bool(texts.find_fact(passage, told, detail) and not _has_a_rival(passage, told, detail)) or _is_close(
        typed, told, detail
    )


def is_quoted(typed: str, reply: str) -> bool:
    """Say whether a typed answer is in a reply, word for word."""
    return len(typed.strip()) > 2 and not denies(typed.lower()) and bool(Passage(reply).find(typed))


def _yes_or_no(passage: Passage, detail: Detail) -> str | None:
    is_named = any(map(passage.find, detail.names)) and not has("maybe", passage.lowered)
    return texts.opening_yes_or_no(passage.lowered) or texts.yes_or_no(passage.lowered) or ("yes" if is_named else None)


def _is_the_amount(passage: Passage, told: str, detail: Detail, replies: Sequence[str]) -> bool:
    true, found = fact_value(told, detail), amounts_in(passage)
    assert true
    given = [one for one in found if not re.search(r"(out of|/) ?$", passage.before(one.where))]
    if not given:
        is_none = _NONE.search(passage.lowered) or any(
            re.search(words, passage.lowered) for words in (detail.zero, detail.implied.get(0)) if words
        )
        return true.amount == 0 and bool(is_none) and not re.search(r"\bnot (direct|free)", passage.lowered)
    if re.search(r"\d ?(or|to) ?\d", passage.text):
        return False
    # Told "17.2 km", a worker may well type 17.2.
    in_replies = [one for reply in replies for one in amounts_in(Passage(reply)) if one.value.unit]
    given += [one for one in in_replies if any(one.value._replace(unit="") == typed.value for typed in given[:1])]
    return any(_is_near(one, told, detail) and not denies(passage.before(one.where)[-5:]) for one in given)


def _is_near(amount: Amount, told: str, detail: Detail) -> bool:
    said, true = as_detail(amount, detail), fact_value(told, detail)
    is_rounded = said and true and detail.tolerance and abs(said.amount - true.amount) <= detail.tolerance
    return bool(is_rounded) or is_the_fact(amount, told, detail)


def _has_a_rival(passage: Passage, told: str, detail: Detail) -> bool:
    """Say whether the answer hedges between values, as "cheap or moderate" does."""
    return detail.type == "text" and bool(passage.find("or")) and not Passage(told).find("or")


def _is_close(typed: str, told: str, detail: Detail) -> bool:
    """Allow a slip in a long word, and a part of a name that no other value has. Numbers have to be right."""
    given, wanted = words_in(texts.bare(typed)), words_in(texts.bare(told))
    numbers = [[word for word in words if word[0].isdigit()] for words in (given, wanted)]
    if not given or numbers[0] != numbers[1] or denies(typed.lower()) or read_value(told) or not re.search(r"\w", told):
        return False
    if not all(any(_is_a_slip(word, other) for other in wanted) for word in given):
        return False
    if len(given) >= len(wanted):
        return not any(typed.casefold() == other.casefold() for other in detail.values)
    longest = max(given, key=len)
    others = (words_in(other) for other in detail.values if other != told and longest in other.casefold())
    is_a_code = any(len(word) < 3 and word.isalpha() for word in wanted[:-1]) and bool(numbers[1])
    is_telling = len(longest) > 3 and detail.type == "text" and not is_a_code
    return is_telling and not any(set(given) <= set(other) for other in others)


def _is_a_slip(typed: str, word: str) -> bool:
    if word == "st" and DamerauLevenshtein.distance(typed, "street") == 1:
        return True
    return typed == word or (len(word) >= LETTERS_FOR_A_SLIP and DamerauLevenshtein.distance(typed, word) == 1)
