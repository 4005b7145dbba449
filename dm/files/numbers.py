"""Reading a column of numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Collection

_MISSING = re.compile(r"(?i)|[-.?\u2013\u2014]|n/?a|nan|null|none|missing|prefer not to .*|#(n/a|[a-z/0]+[!?])")
_TRIMMINGS = re.compile(r"^['$€£] ?| ?[%$€£]$|(?<=\d)[ '\u2019](?=\d{3}\b)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_DECIMAL = re.compile(r"(?i)([-+]?(?:[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*|\d*))(?!\2)([.,])(\d*(?:e[-+]?\d+)?)")


class NotANumberError(ValueError):
    """A cell that is no number, or could be either of two."""

    def __init__(self, cell: str, why: str) -> None:
        super().__init__(f"{cell!r:.60}, which {why}")
        self.cell = cell


def is_missing(cell: str) -> bool:
    """Say whether a cell is empty, or holds a usual stand-in for no value."""
    return bool(_MISSING.fullmatch(cell))


def read_numbers(cells: Collection[str]) -> dict[str, float]:
    """Give each of a column's cells its value, which is NaN if it is missing.

    The decimal mark may be a point or a comma. The rest of the column says which of the two "1,234" has.
    """
    texts = {cell: _TRIMMINGS.sub("", unicodedata.normalize("NFKC", cell).replace("\u2212", "-")) for cell in cells}
    plain = (_DECIMAL.fullmatch(text) for text in texts.values() if not _GROUPED.fullmatch(text))
    decimal_marks = {match[3] for match in plain if match and match[4]}
    return {cell: math.nan if is_missing(cell) else _value(cell, text, decimal_marks) for cell, text in texts.items()}


def _value(cell: str, text: str, decimal_marks: set[str]) -> float:
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped[2] or (decimal_marks and grouped[1] not in decimal_marks)):
        text = text.replace(grouped[1], "")
    elif grouped and grouped[1] == "," and decimal_marks != {","}:
        raise NotANumberError(cell, f"could be {text.replace(',', '')} or {text.replace(',', '.')}")
    elif match := _DECIMAL.fullmatch(text):
        text = f"{re.sub('[.,]', '', match[1])}.{match[4]}"
    try:
        if "_" not in text and math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise NotANumberError(cell, "is not a number")
