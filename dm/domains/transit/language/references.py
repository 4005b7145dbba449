"""Short names for the places already in the conversation: "the zoo" for the Bronx Zoo, "not Dumont" for Dumont Av."""

from collections.abc import Iterator, Mapping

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
    keys = {
        at: key_of(text[word.start : word.end])
        for at, word in enumerate(turn.words if known else ())
        if not _is_everyday(word, templates)
    }
    if not keys:
        return []
    by_name, is_question = places.gazetteer.by_name, bool(templates.cues["asking"].search(turn.text))
    denied, asked_about = [], []
    for value, role in known.items():
        entry = by_name.get(value)
        name = {*key_of(value), *key_of(entry.borough if entry else "")}
        in_name = {at for at, key in keys.items() if key and name.issuperset(key)}
        for span in _whole_names(in_name, turn, templates) if in_name else ():
            typed, before = turn.words[span.start], turn.before(span.start)
            reference = span, turn.lifted(span, "PLACE", value)._replace(point=entry.point if entry else None)
            if templates.denial.search(before):
                if typed.value not in by_name or typed.is_wide_area:  # or it is the whole name of some place
                    denied.append(reference)
            elif is_question and templates.role_before(before) in ("", role):
                asked_about.append(reference)
    if not asked_about:
        return _without_overlaps(denied)
    covered = {at for span, _ in denied + asked_about for at in range(span.start, span.stop)}
    is_another_trip = any(word.word == "PLACE" and at not in covered for at, word in enumerate(turn.words))
    return _without_overlaps(denied if is_another_trip else denied + asked_about)


def _whole_names(indexes: set[int], turn: DelexicalisedTurn, templates: Templates) -> Iterator[slice]:
    """The unbroken runs of these words that are no part of a longer name, and are more than a type of street."""
    starts, lasts = (sorted(at for at in indexes if at + step not in indexes) for step in (-1, 1))
    for start, last in zip(starts, lasts, strict=True):
        span = slice(start, last + 1)
        beside = turn.words[max(0, start - 1) : start] + turn.words[span.stop : span.stop + 1]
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
