"""Reading a column's header as people write it, and recognising the usual columns."""

import re
from collections.abc import Set
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

from dateutil.parser import parserinfo
from pydantic import BeforeValidator

from dm.domains.table.description import Relation
from dm.domains.table.english import halves, is_word
from dm.domains.table.keys import text_key
from dm.files.settings import Settings, read_toml
from dm.values.units import CURRENCIES, SIGNS, SPELLINGS, UNITS

Phrases = Annotated[tuple[str, ...], BeforeValidator(lambda text: text.split(", "))]

_BRACKETS = re.compile(r"\s*[(\[](?:in )?([^()\[\]]*)[)\]]")
# These are units only after a word for what they measure: not in "Ships in" or temp_min.
_AS_A_UNIT = {"in": "size|screen|display|length|width|height|depth|diameter", "min": "time|dur|len"}
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z](?:[a-z]|[A-Z]*$))(?!Fi\b)")


class UsualColumn(Settings):
    """An entry of `usual.toml`, which describes the keys."""

    header: str = ""
    types: Phrases = ()
    rank: int = 0
    bound: Relation = ""
    words: Phrases = ()
    before: Phrases = ()
    asks: Phrases = ()
    wishes: Phrases = ()


@cache
def usual() -> dict[str, Any]:
    """What is known of the columns and values that tables usually have."""
    return read_toml(Path(__file__).with_name("usual.toml"))


@lru_cache(maxsize=1024)
def usual_column(label: str, slot_type: str) -> UsualColumn:
    """The usual column that has this label and type; or else one that says nothing."""
    words = " ".join(re.findall(r"[^\W_]+", (_BRACKETS.sub("", label) or label).lower()))
    for entry in usual()["columns"]:
        if slot_type in entry.get("types", slot_type) and re.search(rf"\b(?:{entry['header']})\b", words):
            return UsualColumn.model_validate(entry)
    return UsualColumn()


def usual_month_names(label: str, values: Set[str]) -> dict[str, list[str]]:
    """The names of the months, for a column that gives them as numbers."""
    months = {str(number): names for number, names in enumerate(parserinfo.MONTHS, start=1)}
    if not (re.search(r"(?i)(?<!per )(?<!a )\bmonth$", label) and values <= months.keys()):
        return {}
    return {value: [*dict.fromkeys(map(str.lower, names))] for value, names in months.items() if value in values}


def usual_measure(unit: str) -> UsualColumn:
    """What is usual for a column of numbers in this unit, whatever it is called."""
    dimension = "money" if unit in CURRENCIES else UNITS[unit].dimension if unit else ""
    return UsualColumn.model_validate(usual()["measures"].get(dimension, {}))


def usual_synonyms(value: str, keys: Set[str]) -> list[str]:
    """The usual other words for a value, given the keys of its column's. M is medium beside S, and male beside F."""
    key = text_key(value)
    beside = {"m": "medium" if keys & {"s", "l"} else "male" if "f" in keys else ""}
    for letter, word in (("f", "female"), ("s", "small"), ("l", "large")):
        beside[letter] = word if "m" in keys else ""
    return [name for name in _synonym_groups().get(beside.get(key, key), []) if text_key(name) != key]


@cache
def _synonym_groups() -> dict[str, list[str]]:
    groups = [group.split(", ") for group in reversed(usual()["values"]["synonyms"])]
    by_member = {text_key(name): group for group in groups for name in group}
    return by_member | {text_key(group[0]): group for group in groups}


def read_header(header: str, slot_type: str) -> tuple[str, str]:
    """A header's label and unit: "RAM" and "GB" for "RAM (GB)", and "Internet" for `hasinternet`."""
    unit = ""
    if slot_type == "number":
        header, unit = _without_unit(header)
    header = re.sub(r"(?i)^(#|no\.?) of ", "Number of ", header).replace(" #", " number")
    header = re.sub(r"(?<=[^\W\d]{2})\.(?=[^\W\d]{2})", " ", header)  # location.city, from nested JSON or from R
    is_shouted = header.isupper() and len(header) > 4
    words = _CAMEL.sub(" ", header.lower() if is_shouted else header).replace("_", " ").rstrip("?:").split()
    words = [plain for word in words for plain in _plain_words(word, is_alone=len(words) == 1)]
    if slot_type == "yes/no" and len(words) > 1 and words[0].lower() in ("has", "is", "have"):
        words = words[1:]
    if slot_type == "number" and len(words) > 1 and not unit:
        label, unit = _without_unit(" ".join(words))
        words = label.split()
    label = " ".join(map(_without_capital, words)) or header
    return label[:1].upper() + label[1:], unit


def _without_capital(word: str) -> str:
    """A common noun loses its capital. A name keeps it, and so does the A of "Vitamin A"."""
    return word.lower() if len(word) > 1 and word.istitle() and is_word(word.lower().strip("()")) else word


def _without_unit(header: str) -> tuple[str, str]:
    for brackets in _BRACKETS.finditer(header):
        first, _, period = re.sub(r" ?/ ?(?!h\b)", " per ", brackets[1].lower().rstrip(".")).partition(" per ")
        if (unit := SPELLINGS.get(first)) and (rest := header.replace(brackets[0], "")):
            return (f"{rest} per {period}" if period else rest), unit
    if (sign := re.search(rf"[ ,]*(?:in )?([{SIGNS}%])", header)) and len(sign[0]) < len(header):
        return header.replace(sign[0], "").replace("( ", "(").strip(), sign[1]
    last = re.fullmatch(r"(.+?),? (?:in )?(sq ft|\w+)", header)
    is_a_unit = last and last[2].lower() in SPELLINGS.keys() - {"year", "day", "month", "week", "hour", "second"}
    if header.lower() in SPELLINGS or (last and not re.search(_AS_A_UNIT.get(last[2].lower(), ""), header.lower())):
        return header, ""
    if last and is_a_unit and not re.search(r"(?i)\b(per|of|number|max|min)$", last[1]):
        return last[1], SPELLINGS[last[2].lower()]
    return header, ""


def _plain_words(word: str, is_alone: bool) -> list[str]:
    """A header's word in full, or the two that are run together in it."""
    lower = word.lower().rstrip(".")
    is_meant = is_word(lower) and lower in ("cat", "cap", "pop", "pub") and not is_alone
    if lower in usual()["clipped"] and not is_meant:
        return [usual()["clipped"][lower]]
    if lower == "id" or (is_alone and not is_word(lower) and lower.isalpha() and len(lower) < 4):
        return [word.upper()]
    if is_word(lower) or not (pair := halves(lower)):
        return [word]
    return [plain for half in pair for plain in _plain_words(half, is_alone=False)]
