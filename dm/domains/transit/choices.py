"""Answers that only make sense beside the question: "the second one", "Brooklyn", "that's my start"."""

import re

from dm.acts import Item
from dm.domains.transit.gazetteer import Entry, distinct
from dm.domains.transit.names import STREET_TYPES, key_of, key_words
from dm.domains.transit.places import LINKS, PlaceFinder
from dm.domains.transit.templates import Templates
from dm.words import Token, sentence

MAX_LISTED = 7  # an ambiguous name with more places than this is asked about without a list

_BY_POSITION = re.compile(
    r"(?:the )?(?:(?P<nth>[1-9])(?:st|nd|rd|th)|(?P<end>former|latter|last))(?: 1| option| please| ,)*"
)


def choice(tokens: list[Token], question: list[Item], places: PlaceFinder, templates: Templates) -> Item | None:
    """What the turn picks out of the options that the system's question gave, if that is all it does."""
    act, slot, value = question[0]
    text = sentence(tokens)
    if act == "which_end" and not places.mentions(tokens):
        end = next((end for end in ("to", "from") if templates.cues[f"it_is_{end}"].search(text)), None)
        return Item("inform", end, value) if end else None
    chosen = None
    if act == "select":
        chosen = _by_position(text, [item.value for item in question])
    elif act == "disambiguate":
        options = places.options(value)
        listed = [entry.name for entry in options] if len(options) <= MAX_LISTED else []
        chosen = _by_position(text, listed) or _by_description(tokens, value, places)
    return Item("inform", slot, chosen) if chosen else None


def _by_position(text: str, names: list[str]) -> str | None:
    if not names or not (match := _BY_POSITION.fullmatch(text)):
        return None
    number = int(match["nth"] or (1 if match["end"] == "former" else len(names)))
    return names[number - 1] if number <= len(names) else None


def _by_description(tokens: list[Token], value: str, places: PlaceFinder) -> str | None:
    """The option that has the most of the turn's words in its name, lines, borough or nearest landmark."""
    options, mentions = places.options(value), places.mentions(tokens)
    words = key_words(token for token in tokens if token.word != "1" or token.end - token.start == 1)  # not "the one"
    said = set(words) - LINKS - STREET_TYPES - ({"a"} if "a" in words[:-1] and "train" not in words else set())
    scores = [3 * len(said & _marks(entry)) + len(said & set(key_of(entry.near))) for entry in options]
    best = distinct(entry for entry, score in zip(options, scores, strict=True) if score == max(scores))
    if len(mentions) > 1 or len(set(scores)) < 2:
        return None
    if len(best) > 1:
        in_borough = f"{value} in {best[0].borough}"
        return in_borough if places.options(in_borough) == best else None
    names_another = mentions and len(mentions[0].options) == 1 and mentions[0].value not in (best[0].name, best[0].near)
    return None if names_another else best[0].name


def _marks(entry: Entry) -> set[str]:
    return {*key_of(entry.label), *key_of(entry.borough), *(line.lower() for line in entry.lines)}
