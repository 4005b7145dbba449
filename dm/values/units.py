"""Units of measure and currencies, as people write them."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure, with its size and the ways in which people write it."""

    dimension: str  # only units of one dimension can be converted
    size: float
    spellings: str  # between bars, besides the unit's own name


UNITS = {
    "$": Unit("dollars", 1, "dollar|dollars|usd|bucks|cad|aud"),
    "€": Unit("euros", 1, "euro|euros|eur"),
    "£": Unit("sterling", 1, "gbp|quid"),
    "¥": Unit("yen", 1, "yen|jpy|yuan|cny"),
    "₹": Unit("rupees", 1, "rupee|rupees|inr|rs"),
    "CHF": Unit("francs", 1, "franc|francs"),
    "CZK": Unit("crowns", 1, "kč"),
    "kr": Unit("kroner", 1, "sek|nok|dkk"),
    "pounds": Unit("sterling or mass", 1, "pound"),
    "%": Unit("share", 1, "percent|per cent|pct"),
    "kg": Unit("mass", 1000, "kgs|kilo|kilos|kilogram|kilograms"),
    "g": Unit("mass", 1, "gram|grams"),
    "mg": Unit("mass", 0.001, "milligram|milligrams"),
    "lb": Unit("mass", 453.59237, "lbs"),
    "oz": Unit("mass", 28.349523, "ounce|ounces"),
    "km": Unit("length", 1000, "kms|kilometre|kilometres|kilometer|kilometers"),
    "m": Unit("length", 1, "metre|metres|meter|meters"),
    "cm": Unit("length", 0.01, "centimetre|centimetres|centimeter|centimeters"),
    "mm": Unit("length", 0.001, "millimetre|millimetres|millimeter|millimeters"),
    "miles": Unit("length", 1609.344, "mile|mi"),
    "ft": Unit("length", 0.3048, "foot|feet"),
    "inches": Unit("length", 0.0254, "inch|in|\"|''|\u201d|\u2033"),
    "m²": Unit("area", 1, "m2|sqm|sq m|square metres|square meters"),
    "sq ft": Unit("area", 0.092903, "sqft|ft2|ft²|square feet|square foot|square-foot|sq feet|sq. ft|sq.ft|sq-ft|sf"),
    "litres": Unit("volume", 1, "l|litre|liter|liters"),
    "ml": Unit("volume", 0.001, "cc"),
    "seconds": Unit("duration", 1 / 60, "second|sec|secs"),
    "minutes": Unit("duration", 1, "minute|min|mins"),
    "hours": Unit("duration", 60, "hour|hr|hrs|h"),
    "days": Unit("duration", 1440, "day"),
    "weeks": Unit("duration", 10080, "week|wk|wks"),
    "months": Unit("months", 1, "month|mo|mos"),
    "years": Unit("months", 12, "year|yr|yrs"),
    "MB": Unit("data", 1 / 1024, "megabyte|megabytes"),
    "GB": Unit("data", 1, "gig|gigs|gigabyte|gigabytes"),
    "TB": Unit("data", 1024, "terabyte|terabytes"),
    "mph": Unit("speed", 1.609344, "miles per hour"),
    "km/h": Unit("speed", 1, "kph|kmh"),
    "mpg": Unit("economy", 1, "miles per gallon|miles a gallon|miles to the gallon"),
    "hp": Unit("power", 745.7, "bhp"),
    "W": Unit("power", 1, "watt|watts"),
    "kW": Unit("power", 1000, "kilowatt|kilowatts"),
    "kcal": Unit("energy", 1, "cal|cals"),
    "mAh": Unit("charge", 1, "milliamp hours"),
    "Hz": Unit("frequency", 1, "hertz"),
    "GHz": Unit("frequency", 1e9, "gigahertz"),
    "MP": Unit("pixels", 1, "megapixel|megapixels"),
    "°C": Unit("celsius", 1, "celsius"),
    "°F": Unit("fahrenheit", 1, "fahrenheit"),
}
SIGNS = "$€£¥₹"  # the currencies that go before a number
CURRENCIES = (*SIGNS, "CHF", "CZK", "kr", "pounds")
SPELLINGS = {spelling: name for name, unit in UNITS.items() for spelling in (name.lower(), *unit.spellings.split("|"))}


def convert(amount: float, unit: str, to: str) -> float | None:
    """Convert an amount to another unit, or give None if they measure different things. No unit goes with any."""
    if unit == to or not (unit and to):
        return amount
    if "pounds" in (unit, to):  # money beside £, and otherwise a weight
        pound = "£" if "£" in (unit, to) else "lb"
        unit, to = (pound if name == "pounds" else name for name in (unit, to))
    if unit not in UNITS or to not in UNITS or UNITS[unit].dimension != UNITS[to].dimension:
        return None
    return amount * UNITS[unit].size / UNITS[to].size
