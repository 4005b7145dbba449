"""Short names for the places already in the conversation: "the zoo" for the Bronx Zoo, "not Dumont" for Dumont Av."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from dm.domains.transit.language.delexicalised import DelexicalisedTurn, Word
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.names import STREET_TYPES, key_of

_NAMES = ("PLACE", "TOWN")


def find_references(
    turn: DelexicalisedTurn, text: str, known: Mapping[str, str], places: PlaceFinder, templates: Templates
) -> list[tuple[slice, Word]]:
    """Find the words that are part of the name of a known place, where the turn rejects it or asks about its trip.

    `known` gives each place's role. Anywhere else such words are read afresh, since they may begin a new trip.
    """
    by_name = places.gazetteer.by_name
    is_question = bool(templates.cues["asking"].search(turn.text))
    denied, asked_about = [], []
    for value, role in known.items():
        entry = by_name.get(value)
        for span in _parts_of({*key_of(value), *key_of(entry.borough if entry else "")}, turn, text, templates):
            typed, before = turn.words[span.start], turn.around(span)[0]
            reference = span, turn.lifted(span, "PLACE", value)._replace(point=entry.point if entry else None)
            if templates.denial.search(before):
                if typed.value not in by_name or typed.is_wide_area:  # or it is the whole name of some place
                    denied.append(reference)
            elif is_question and templates.role_before(before) in ("", role):
                asked_about.append(reference)
    covered = {at for span, _ in denied + asked_about for at in range(span.start, span.stop)}
    is_another_trip = any(word.word == "PLACE" and at not in covered for at, word in enumerate(turn.words))
    return _without_overlaps(denied if is_another_trip else denied + asked_about)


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
    for span, word in sorted(references, key=lambda reference: reference[0].start):
        if not kept or kept[-1][0].stop <= span.start:
            kept.append((span, word))
    return kept
