"""Writing typed values as people read them."""

from dateutil.parser import parserinfo

from dm.values.reading import Value
from dm.values.units import SIGNS, SPELLINGS


def show_value(value: Value, twelve_hours: bool = False) -> str:
    """Write a value so that `read_value` reads it back: "$1,000", "32 GB", "17:30" or "5:30 PM", "March 1, 1990"."""
    amount = round(value.amount)
    if value.kind == "yes/no":
        return "yes" if amount else "no"
    if value.kind == "time":
        hour, minute = divmod(amount, 60)
        half = "AM" if hour % 24 < 12 else "PM"
        return f"{(hour - 1) % 12 + 1}:{minute:02} {half}" if twelve_hours else f"{hour:02}:{minute:02}"
    if value.kind == "date":
        year = amount // 10_000
        month = amount // 100 % 100
        day = amount % 100
        return f"{parserinfo.MONTHS[month - 1][-1]} {day}" + (f", {year}" if year else "")
    is_money = bool(value.unit) and value.unit in SIGNS
    is_grouped = value.kind == "number" and (is_money or abs(amount) >= 10_000)  # a year has no comma
    digits = f"{value.amount:{',' if is_grouped else ''}.{2 if is_money else 4}f}"
    return with_unit(digits.removesuffix(".00") if is_money else digits.rstrip("0").rstrip("."), value.unit)


def with_unit(number: str, unit: str) -> str:
    """Put a unit beside a number as it is written: "$40", "40%", "40 kg", "1 year"."""
    if unit and unit in SIGNS:
        return f"{unit}{number}"
    if number == "1" and (singular := "inch" if unit == "inches" else unit.removesuffix("s")) in SPELLINGS:
        unit = singular
    return f"{number}{unit}" if unit in ("", "%", "°C", "°F") else f"{number} {unit}"
