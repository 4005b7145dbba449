"""Answers that only make sense beside the question: "the second one", "Brooklyn", "that's my start"."""

import re

from dm.domains.transit.language.templates import Templates
from dm.domains.transit.places.entries import Entry, distinct
from dm.domains.transit.places.finder import LINKS, PlaceFinder
from dm.domains.transit.places.names import STREET_TYPES, key_of, key_words
from dm.domains.transit.places.towns import towns
from dm.pipeline.acts import Item
from dm.words import Token, sentence

MAX_LISTED = 7  # an ambiguous name with more places than this is asked about without a list

CHOICES = ("which_end", "select", "disambiguate")  # the questions that give options

_BY_POSITION = re.compile(
    r"(?:(?:i|id|ill|mean|meant|want|like|take|its|oh|ok|yes|,) )*(?:the )?"
    r"(?:(?P<nth>[1-9])(?:st|nd|rd|th)|(?:number|option) (?P<number>[1-9])|(?P<end>former|latter|last))"
    r"(?: 1| option| please| thanks| ,)*"
)


def read_choice(
    typed: str, tokens: list[Token], question: list[Item], places: PlaceFinder, templates: Templates
) -> Item | None:
    """What the turn picks out of the options that the system's question gave, if that is all it does."""
    act, slot, value = question[0]
    text = sentence(tokens)
    if act == "which_end" and not places.mentions(tokens):
        end = next((end for end in ("to", "from") if templates.cues[f"it_is_{end}"].search(text)), None)
        return Item("inform", end, value) if end else None
    chosen = None
    if act == "select":
        chosen = _by_position(text, [item.value for item in question])
    elif act == "disambiguate" and slot == "city":
        chosen = _of_the_towns(typed, tokens, [town.name for town in towns().options(value)])
    elif act == "disambiguate":
        options = places.options(value)
        listed = [entry.name for entry in options] if len(options) <= MAX_LISTED else []
        chosen = _copied(typed, listed) or _by_position(text, listed) or _by_description(tokens, value, places)
    return Item("inform", slot, chosen) if chosen else None


def _copied(typed: str, names: list[str]) -> str | None:
    """The name that was copied from the list, with the brackets that tell it from its namesakes."""
    return max((name for name in names if "(" in name and name.casefold() in typed.casefold()), key=len, default=None)


def _by_position(text: str, names: list[str]) -> str | None:
    if not names or not (match := _BY_POSITION.fullmatch(text)):
        return None
    number = int(match["nth"] or match["number"] or (1 if match["end"] == "former" else len(names)))
    return names[number - 1] if number <= len(names) else None


def _of_the_towns(typed: str, tokens: list[Token], names: list[str]) -> str | None:
    """The one of several namesakes that is picked by its place in the list, or by its state."""
    if len(names) > MAX_LISTED and len({name[-2:] for name in names}) == 1:
        return None  # the question was which town of a state
    states = {towns().state_at(tokens, at, typed)[0] for at in range(len(tokens))}
    in_state = [name for name in names if name[-2:] in states and not _names_a_town(typed, tokens, name)]
    return _by_position(sentence(tokens), names) or (in_state[0] if len(in_state) == 1 else None)


def _names_a_town(typed: str, tokens: list[Token], but: str) -> bool:
    mentions = (towns().starting_at(tokens, at, typed) for at in range(len(tokens)))
    return any(mention and mention.has_state and mention.value != but for mention in mentions)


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
    named = [entry for mention in mentions if len(mention.options) == 1 for entry in mention.options]
    names_another = any(entry.kind != "borough" and entry.name not in (best[0].name, best[0].near) for entry in named)
    return None if names_another else best[0].name


def _marks(entry: Entry) -> set[str]:
    name = entry.name.removesuffix(f" (near {entry.near})")
    return {*key_of(name), *key_of(entry.borough), *(line.lower() for line in entry.lines)}
