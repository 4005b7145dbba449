"""The forms in which column names and values are compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from dm.provider import Columns
from dm.words import tokenize

# The manager gives these names a meaning of its own.
_RESERVED = ("task", "alternative", "option")
_SYMBOL = re.compile(r"[$\u20ac\u00a3\u00a5+#*\u2605%<>]|(?<![\w.])-(?=\d)")
_FLOURISH = re.compile(r"(?:st|nd|rd|th|\.0+|(?<=\.\d)0)$")  # 3rd and 3.0 are 3
_MISSING = {"N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan"}  # not NA or None, which may be values
_TRUTHS = {"yes": "yes", "y": "yes", "true": "yes", "no": "no", "n": "no", "false": "no"}


def slot_name(column: str) -> str:
    """ "Price Range" and "priceRange" as price_range."""
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})", " ", column).lower())) or "column"
    return f"{name}_" if name in _RESERVED else f"_{name}" if name[0].isdigit() else name


def words_of(text: str) -> list[str]:
    """Symbols count as words here, since "$$" may be a value."""
    return [
        _FLOURISH.sub("", word) if word[0].isdigit() else word for word, _, _ in tokenize(_SYMBOL.sub(_spelt, text))
    ]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `words_of(text)` stands in the text."""
    symbols = {symbol.start(): _spelt(symbol) for symbol in _SYMBOL.finditer(text)}
    origins = [at for at, character in enumerate(text) for _ in symbols.get(at, character)]
    return [(origins[start], origins[end - 1] + 1) for _, start, end in tokenize(_SYMBOL.sub(_spelt, text))]


def _spelt(symbol: re.Match[str]) -> str:
    return f" {''.join(filter(str.isalpha, unicodedata.name(symbol[0])))} "


def key_of(words: Iterable[str]) -> str:
    """Spaces make no difference ("post code"), except between numbers."""
    return "".join(f"{word} " if word[-1].isdigit() else word for word in words if word != ",")


def merged(values: Sequence[str]) -> list[str]:
    """Values that differ only in case, spacing or punctuation all take the commonest of their spellings.

    One that nobody could ask for, such as "?" or "N/A", is missing.
    """
    keys = {value: key_of(words_of(value)) for value, _ in Counter(values).most_common() if value not in _MISSING}
    if all(value.lower() in _TRUTHS for value, key in keys.items() if key):
        return [_TRUTHS.get(value.lower(), "") for value in values]
    first: dict[str, str] = {}
    spelling = {value: first.setdefault(key, value) for value, key in keys.items() if key}
    return [spelling.get(value, "") for value in values]


def by_slot(columns: Columns) -> dict[str, Sequence[str]]:
    slots: dict[str, Sequence[str]] = {}
    for column, values in columns.items():
        name = slot_name(column)
        while name in slots:
            name += "_2"
        slots[name] = values
    return slots
