"""The forms in which column names and values are compared."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from dm.provider import Columns
from dm.words import Token, tokenize

# The manager gives these names a meaning of its own.
_RESERVED = ("task", "alternative", "option")
# A minus counts before a number, and after a grade or a blood group: A- is not A.
_SYMBOL = re.compile(
    r"[$\u20ac\u00a3\u00a5+#*\u2605%<]|(?<![-=])>|(?<![\w.])-(?=\d)"
    r"|(?:(?<=\b[A-Za-z])|(?<=\b[ABC]{2})|(?<=\b[ABC]{3})|(?<=\bab))[-\u2212\u2013](?![\w>-])"
)
_SYMBOL_NAMES = {"+": "plus", "-": "minus", "\u2212": "minus", "\u2013": "minus", "#": "sharp"}
_FLOURISH = re.compile(r"(?:st|nd|rd|th|\.0+|(?<=\.\d)0)$")  # 3rd and 3.0 are 3


def slot_name(column: str) -> str:
    """The name of a column's slot: price_range for "Price Range" and "priceRange"."""
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})", " ", column).lower())) or "column"
    return f"{name}_" if name in _RESERVED else f"_{name}" if name[0].isdigit() else name


def tokens_of(text: str) -> list[Token]:
    """A text's words, and where each stands. Symbols count as words here, since "$$" may be a value."""
    symbols = {symbol.start(): _spelt(symbol) for symbol in _SYMBOL.finditer(text)}
    origins = [at for at, character in enumerate(text) for _ in symbols.get(at, character)]
    return [
        Token(_plain(word), origins[start], origins[end - 1] + 1)
        for word, start, end in tokenize(_SYMBOL.sub(_spelt, text))
    ]


def words_of(text: str) -> list[str]:
    """The words of `tokens_of` alone."""
    return [_plain(word) for word, _, _ in tokenize(_SYMBOL.sub(_spelt, text))]


def _spelt(symbol: re.Match[str]) -> str:
    return f" {_SYMBOL_NAMES.get(symbol[0]) or ''.join(filter(str.isalpha, unicodedata.name(symbol[0])))} "


def _plain(word: str) -> str:
    return _FLOURISH.sub("", word) if word[0].isdigit() else word


def key_of(words: Iterable[str]) -> str:
    """Join words so that spaces make no difference ("post code"), except between numbers."""
    return "".join(f"{word} " if word[-1].isdigit() else word for word in words if word != ",")


def text_key(text: str) -> str:
    """What all spellings of a text share, whatever their case, spacing and punctuation."""
    return key_of(words_of(text))


def by_slot(columns: Columns) -> dict[str, Sequence[str]]:
    """The columns under their slots' names."""
    slots: dict[str, Sequence[str]] = {}
    for column, values in columns.items():
        name = slot_name(column)
        while name in slots:
            name += "_2"
        slots[name] = values
    return slots
