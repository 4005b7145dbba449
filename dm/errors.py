"""The one error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the key or line, and the fix; commands exit 2 with it."""


def suggest(given: str, known: Iterable[str]) -> str:
    """The fix for a name that is not one of `known`."""
    names = list(known)
    close = get_close_matches(given.lower(), names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Choose from: {', '.join(names)}."
