"""Money is counted in whole cents, and written in units only for people."""

from decimal import Decimal, DecimalException

from dm.errors import InputError

MAX_UNITS = 1_000_000
_SIGNS = {"USD": "$", "GBP": "£", "EUR": "€"}


def cents(amount: str | float) -> int:
    """Read a sum such as 1.50 or $1.50 as whole cents."""
    try:
        exact = Decimal(str(amount).strip().lstrip("".join(_SIGNS.values()))) * 100
        if 0 <= exact <= 100 * MAX_UNITS and exact == int(exact):
            return int(exact)
    except DecimalException:
        pass
    raise InputError(
        f"{amount!r:.40} is not a sum of money up to {MAX_UNITS:,}. Write it with a point and at most two decimals, "
        "such as 1.50."
    )


def units(amount: int) -> str:
    """Write cents as units, with no sign: 1.50."""
    return f"{Decimal(amount) / 100:.2f}"


def shown(amount: int, currency: str) -> str:
    """Write cents for people, with the currency: $1.50."""
    return f"{_SIGNS[currency]}{units(amount)}" if currency in _SIGNS else f"{units(amount)} {currency}"
