"""A column's cells: guessing their type, and giving each value one spelling."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice

from dm.domains.table.description import SlotType
from dm.domains.table.keys import text_key
from dm.values.reading import TRUTHS, Value, read_value
from dm.values.showing import show_value

SAMPLE = 300  # different values, from which a column's type is guessed
MOSTLY = 0.75  # the rest may be words, such as "free" among prices
_MISSING = re.compile(  # not NA or None, which may be values
    r"(?i)[\s?.,_\u2013\u2014-]*|#?n/a|n\.a\.|null|nan|unknown|unspecified|tb[adc]|missing|no (data|info\w*)"
    r"|not (available|applicable|known|given|listed|specified|stated|provided)"
)
_YES_OR_NO = TRUTHS | {"1": True, "0": False, "1.0": True, "0.0": False, "t": True, "f": False}
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+/\s+")
_DATE_IN_DIGITS = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d+")


def sample_of(cells: Iterable[str]) -> list[str]:
    """The first few hundred different values of a column."""
    return list(islice((cell for cell in dict.fromkeys(cells) if not _MISSING.fullmatch(cell)), SAMPLE))


def guess_type(cells: Sequence[str]) -> SlotType:
    """The type of most of a column's values."""
    sample = [cell for cell in sample_of(cells) if cell != "NA"]
    if sample and (all(cell.lower() in _YES_OR_NO for cell in sample) or _are_ticks(sample)):
        return "yes/no"
    kinds = Counter(value.kind for value in map(read_cell, sample) if value and value.kind != "yes/no")
    if kinds["phone"]:  # some are written as plain numbers
        kinds["phone"] += kinds.pop("number", 0)
    if kinds and (kind := kinds.most_common(1)[0][0]) and kinds[kind] >= MOSTLY * len(sample):
        return kind
    parts = {part.lower() for cell in sample for part in parts_of(cell)}
    lists = [cell for cell in sample if _SEPARATOR.search(cell)]
    return "list" if 3 * len(lists) > len(sample) >= len(parts) and not any(map(str.isdigit, lists[0])) else "text"


def read_cell(cell: str) -> Value | None:
    """A cell's typed value. A span of time, such as 9:00-10:30, counts as its start; and "free" is 0."""
    if cell.lower() == "free":
        return Value("number", 0)
    if (value := read_value(cell)) and value.kind != "phone":
        return value
    ends = [read_value(end) for end in re.split(r"-|\u2013| to ", cell)]
    return ends[0] if len(ends) == 2 and all(end and end.kind == "time" for end in ends) else value


def parts_of(cell: str) -> list[str]:
    """The values in a cell that lists several, such as "Comedy, Drama"."""
    return [part for part in _SEPARATOR.split(cell) if part]


def cleaned(cells: Sequence[str], slot_type: SlotType, is_searched: bool) -> list[str]:
    """The cells with every missing value empty. If they are searched, each value takes its commonest spelling."""
    spelling = {cell: cell for cell, _ in Counter(cells).most_common() if not _MISSING.fullmatch(cell)}
    if slot_type not in ("text", "list"):
        spelling.pop("NA", None)
    if slot_type == "yes/no":
        words = {cell: "yes" if truth else "no" for cell, truth in _YES_OR_NO.items()}
        ticks = dict.fromkeys(spelling, "yes") | {"": "no"} if _are_ticks(spelling) else {}
        spelling = ticks or {cell: words.get(cell.lower(), cell) for cell in spelling}
    elif slot_type == "number":
        if _has_decimal_commas(list(islice(spelling, SAMPLE))):
            spelling = {cell: _beside_decimal_commas(cell) for cell in spelling}
        spelling |= {
            cell: show_value(value) for cell in spelling if "E+" in cell.upper() and (value := read_value(cell))
        }
    elif slot_type == "date":
        spelling |= _dates_in_words([cell for cell in spelling if _DATE_IN_DIGITS.fullmatch(cell)])
    if is_searched:
        spelling = _merged(spelling, lambda text: (slot_type != "text" and read_value(text)) or text_key(text))
    return [spelling.get(cell, "") for cell in cells]


def cleaned_without_type(cells: Sequence[str]) -> list[str]:
    """Merge the spellings of a searched slot that has no `type`. Running studies rely on exactly these values."""
    missing = ("N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan")
    spelling = {cell: cell for cell, _ in Counter(cells).most_common() if cell not in missing}
    spelling = _merged(spelling, lambda text: text_key(re.sub(r"(?<=[A-Za-z])[-\u2212\u2013](?![\w>])", " ", text)))
    truths = {"yes": "yes", "y": "yes", "true": "yes", "no": "no", "n": "no", "false": "no"}
    if all(cell.lower() in truths for cell in spelling):
        spelling = {cell: truths[cell.lower()] for cell in spelling}
    return [spelling.get(cell, "") for cell in cells]


def _are_ticks(values: Iterable[str]) -> bool:
    """In a column that has nothing but ticks, an empty cell is a no."""
    return all(value in ("x", "X", "\u2713", "\u2714") for value in values)


def _merged(spelling: dict[str, str], key_of: Callable[[str], Hashable]) -> dict[str, str]:
    first: dict[Hashable, str] = {}
    return {cell: first.setdefault(key, text) for cell, text in spelling.items() if (key := key_of(text))}


def _has_decimal_commas(cells: list[str]) -> bool:
    """Whether a column has 4,5; or has 1.425 among numbers such as 900, so that its points mark thousands."""
    numbers = re.findall(r"\d[\d.,]*", " ".join(cells))
    if any(re.search(r",\d\d?$", number) for number in numbers):
        return True
    whole = [number for number in numbers if "." not in number]
    is_grouped = all(re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", number) for number in numbers if "." in number)
    return is_grouped and any(len(number) == 3 for number in whole) and not any("," in number for number in whole)


def _beside_decimal_commas(cell: str) -> str:
    """In a column that has 4,5, the cell 1,250 is one and a quarter, and 1.250 is over a thousand."""
    number = re.search(r"(?<![\d.,])(\d+)([.,])(\d{3})(?![\d.,])", cell)
    if not number:
        return cell
    return cell.replace(number[0], number[1] + ("." if number[2] == "," else "") + number[3])


def _dates_in_words(cells: list[str]) -> dict[str, str]:
    """A column's 25/12 shows that its 3/5 is in May. With nothing to show it, the dates stay as they are written."""
    dates = {cell: date for cell in cells if (date := read_value(cell))}
    orders = {
        first > second
        for first, second in (map(int, re.findall(r"\d+", cell)[:2]) for cell in dates)
        if max(first, second) > 12
    }
    if len(orders) != 1:
        return {}
    at = -1 if orders.pop() else 0
    return {cell: show_value(date._replace(amount=date.readings[at])) for cell, date in dates.items()}
