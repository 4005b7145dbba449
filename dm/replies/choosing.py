"""Telling listed options apart: the one that the user takes, and the one that each part of a reply is about."""

import re
from collections.abc import Collection, Iterator, Sequence

from dm.replies.cues import denies, has
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Mention

_RANKS = (
    "first 1st former top original one 1 a",
    "second 2nd two 2 b",
    "third 3rd three 3 c",
    "fourth 4th four 4 d",
    "fifth 5th five 5 e",
)
_INDEX = {word: at for at, words in enumerate(_RANKS) for word in words.split()} | {"last": -1, "latter": -1}
_NTH = "first|second|third|fourth|fifth|1st|2nd|3rd|4th|5th"
_ORDINAL = re.compile(
    rf"""(?ix) (?:\b(?:option|choice|number)\ \#?|\#)(one|two|three|four|five|[1-5]|(?-i:[A-E])|[bc])\b
      | \b({_NTH}|last|top|original)\ (?:one|1|option|choice|trip|route|place|suggestion|pls|plz|please)\b
      | \bthe\ ({_NTH}|former|latter)\b(?=\W*$|\s?[^\w\s]|\ (?:is|it|has|takes|sounds|looks|works|then|for|thanks))
      | \A\W*(?:(?:ok|okay|yes|take|the)\W+)*({_NTH}|[1-5a-e])(?:\W+(?:pls|plz|please|thanks|thx))?\W*\Z"""
)


def ordinals(passage: Passage, listed: Sequence[int]) -> list[Mention]:
    """Find words such as "the second one", which point into a list of options."""
    found = [(match, _INDEX[next(filter(None, match.groups())).lower()]) for match in _ORDINAL.finditer(passage.text)]
    return [
        Mention(Stretch(*match.span()), frozenset([listed[at]]), "ordinal")
        for match, at in found
        if listed and at < len(listed)
    ]


def pointed_at(message: Passage, mentions: Sequence[Mention], listed: Sequence[int]) -> int | None:
    """Find the one listed option that a user's message is about."""
    own = [one for one in (*ordinals(message, listed), *mentions) if len(one.offers & set(listed)) == 1]
    own = [one for one in own if one.force == "name"] or own
    wanted = {index for one in own if not denies(message.before(one.where)) for index in one.offers & set(listed)}
    if own and not wanted:  # "not that one"
        wanted = set(listed).difference(*(one.offers for one in own))
    return wanted.pop() if len(wanted) == 1 else None


def only_asks(message: Passage) -> bool:
    """Say whether a user's message asks about an option without taking it."""
    return ("?" in message.text or has("question", message.lowered)) and not has("taking", message.lowered)


def about(passage: Passage, mentions: Sequence[Mention], option: int, among: Collection[int]) -> Passage:
    """Keep the parts of a reply that are about one option, by blanking those about the others."""
    own = [one._replace(offers=one.offers & set(among)) for one in mentions if one.force in ("name", "label")]
    own = [one for one in own if one.offers and len(one.offers) < len(among)]
    text, subject = passage.text, frozenset(among)
    brackets = [Stretch(*match.span()) for match in re.finditer(r"\([^()]*\)", text)]
    asides = [one for one in own if any(where.holds(one.where) for where in brackets)]
    for part in _parts(passage, main := [one for one in own if one not in asides]):
        if named := [one.offers for one in main if part.holds(one.where)]:
            subject = frozenset.intersection(*named) or frozenset.union(*named)
        elif has("all_options", passage.words(part)):
            subject = frozenset(among)
        if option not in subject:
            text = text[: part.start] + "\n" * (part.end - part.start) + text[part.end :]
    for start, end in brackets:  # they change the subject only while they last
        if named := [one.offers for one in asides if start <= one.where.start < end]:
            kept = passage.text[start:end] if option in frozenset.union(*named) else " " * (end - start)
            text = text[:start] + kept + text[end:]
    return passage if text == passage.text else Passage(text)


def _parts(passage: Passage, mentions: Sequence[Mention]) -> Iterator[Stretch]:
    """Split a reply into blocks, and further into sentences and clauses wherever one names several options."""

    def within(part: Stretch) -> list[Mention]:
        return [one for one in mentions if part.holds(one.where)]

    def is_mixed(part: Stretch) -> bool:
        return bool(within(part)) and not frozenset.intersection(*(one.offers for one in within(part)))

    for block in (Stretch(*match.span()) for match in re.finditer(r"(?s).+?(?:\n\n|\Z)", passage.text)):
        if not is_mixed(block):
            yield block
            continue
        for sentence in filter(block.holds, passage.sentences()):
            is_split = is_mixed(sentence) and not has("all_options", passage.words(sentence))
            starts = sorted({passage.clause(one.where).start for one in within(sentence)})[1:] if is_split else []
            yield from map(Stretch, [sentence.start, *starts], [*starts, sentence.end])
