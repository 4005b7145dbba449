"""Typists' shortcuts that must be undone before names are looked for: "b4", "going 2" and a missing space."""

import re
from collections.abc import Iterator

from dm.domains.transit.language.templates import Templates
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.names import STREET_TYPES, key_word
from dm.domains.transit.places.towns import towns
from dm.words import Token

_RUN_TOGETHER = re.compile(r"(from|to|by|how)([a-z]{3,})|([a-z]{3,})(to|by|at)")
_GOING = ("go", "going", "goin", "heading", "headed")
_AFTER_A_REAL_2 = STREET_TYPES | {"and", "am", "pm", "stops", "00", "15", "30", "45"}


def without_shortcuts(tokens: list[Token], places: PlaceFinder, templates: Templates) -> list[Token]:
    """The tokens as a careful typist would have written them, each with the characters that it came from."""
    plain: list[Token] = []
    for at, token in enumerate(tokens):
        last = plain[-1] if plain else Token("", 0, 0)
        following = key_word(tokens[at + 1].word) if at + 1 < len(tokens) else ""
        if (last.word, token.word, last.end) == ("b", "4", token.start) and following not in ("bus", ""):
            plain[-1] = Token("before", last.start, token.end)
        elif token.word == "2" and last.word in _GOING and following not in _AFTER_A_REAL_2:
            plain.append(token._replace(word="to"))
        else:
            plain += _parted(token, places, templates)
    return plain


def _parted(token: Token, places: PlaceFinder, templates: Templates) -> Iterator[Token]:
    """The two words of "howfar", "fromsoho" or "sohoto"; any other token as it is."""
    word, start, end = token
    match = None if word in templates.vocabulary else _RUN_TOGETHER.fullmatch(word)
    if match and not (places.is_in_a_name(word) or towns().may_start(word)):
        first, second = parts = list(filter(None, match.groups()))
        if all(part in templates.vocabulary or (len(part) > 3 and places.is_in_a_name(part)) for part in parts):
            yield from (Token(first, start, start + len(first)), Token(second, start + len(first), end))
            return
    yield token
