"""Typists' shortcuts that must be undone before names are looked for: "b4", "going 2" and a missing space."""

import re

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
        if token.word in ("2", "4") and plain:
            last = plain.pop()
            following = key_word(tokens[at + 1].word) if at + 1 < len(tokens) else ""
            plain += _spelt_out(last, token, following)
        elif token.word in templates.vocabulary:
            plain.append(token)
        else:
            plain += _parted(token, places, templates)
    return plain


def _spelt_out(last: Token, digit: Token, following: str) -> list[Token]:
    """The words of "b4" or "going 2"; any other token and digit as they are."""
    if (last.word, digit.word, last.end) == ("b", "4", digit.start) and following not in ("bus", ""):
        return [Token("before", last.start, digit.end)]
    if digit.word == "2" and last.word in _GOING and following not in _AFTER_A_REAL_2:
        return [last, digit._replace(word="to")]
    return [last, digit]


def _parted(token: Token, places: PlaceFinder, templates: Templates) -> list[Token]:
    """The two words of "howfar", "fromsoho" or "sohoto"; any other token as it is."""
    word, start, end = token
    if (match := _RUN_TOGETHER.fullmatch(word)) and not (places.is_in_a_name(word) or towns().may_start(word)):
        first, second = parts = list(filter(None, match.groups()))
        if all(part in templates.vocabulary or (len(part) > 3 and places.is_in_a_name(part)) for part in parts):
            return [Token(first, start, start + len(first)), Token(second, start + len(first), end)]
    return [token]
