"""Short names for the places already in the conversation: "the zoo" for the Bronx Zoo, "not Dumont" for Dumont Av."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from dm.domains.transit.language.delexicalised import DelexicalisedTurn, Word
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.names import STREET_TYPES, key_of

_NAMES = ("PLACE", "TOWN")


def find_references(
    turn: DelexicalisedTurn, text: str, known: Sequence[str], places: PlaceFinder, templates: Templates
) -> list[tuple[slice, Word]]:
    """Find the words that are part of the name of a `known` place, where the turn rejects it or asks about it.

    Anywhere else such words are read afresh, since they may begin a new trip.
    """
    is_question = bool(templates.cues["asking"].search(turn.text))
    found: dict[int, tuple[slice, Word]] = {}
    for value in known:
        entry = places.gazetteer.by_name.get(value)
        name = {*key_of(value), *key_of(entry.borough if entry else "")}
        for span in _parts_of(name, turn, text, templates):
            is_denied = templates.denial.search(turn.around(span)[0])
            names_another = (
                turn.words[span.start].value in places.gazetteer.by_name and not turn.words[span.start].is_wide_area
            )
            if (is_denied and not names_another) or (is_question and not is_denied):
                word = turn.lifted(span, "PLACE", value)._replace(point=entry.point if entry else None)
                # Words that suit both ends of the trip mean the one that they are used for.
                if span.start not in found or templates.role_before(turn.around(span)[0]) != "from":
                    found[span.start] = span, word
    return _without_overlaps(sorted(found.values(), key=lambda reference: reference[0].start))


def _parts_of(name: set[str], turn: DelexicalisedTurn, text: str, templates: Templates) -> Iterator[slice]:
    """The runs of words that are all in `name`, are not all everyday ones, and are no part of a longer name."""

    def is_in_name(at: int) -> bool:
        word = turn.words[at]
        typed = key_of(text[word.start : word.end])
        return bool(typed) and name.issuperset(typed) and not _is_everyday(word, templates)

    for is_part, run in groupby(range(len(turn.words)), is_in_name):
        if is_part:
            indexes = list(run)
            span = slice(indexes[0], indexes[-1] + 1)
            beside = turn.words[max(0, span.start - 1) : span.start] + turn.words[span.stop : span.stop + 1]
            is_whole = all(word.word in _NAMES or _is_everyday(word, templates) for word in beside)
            if is_whole and not STREET_TYPES.issuperset(word.word for word in turn.words[span]):
                yield span


def _is_everyday(word: Word, templates: Templates) -> bool:
    return word.word not in _NAMES and (word.word in templates.vocabulary or not word.word[-1].isalpha())


def _without_overlaps(references: list[tuple[slice, Word]]) -> list[tuple[slice, Word]]:
    kept: list[tuple[slice, Word]] = []
    for span, word in references:
        if not kept or kept[-1][0].stop <= span.start:
            kept.append((span, word))
    return kept
