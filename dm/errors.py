"""The errors that are the user's to fix."""

import shlex
from collections.abc import Collection, Iterable
from difflib import get_close_matches

MOST_LISTED = 40


class InputError(ValueError):
    """Bad input. The message names the file, the key or line, and the fix; commands exit 2 with it.

    Example:
        raise dm.InputError("tasks.csv, line 3: 'Narnia' is not a place. Check its spelling.")
    """


class BotError(Exception):
    """An outside bot gave no usable reply. The message is for the researcher, and never holds a key."""


class ToolError(Exception):
    """Raise it in a tool to refuse a call. The bot gets `{"error": message}`, and the database stays as it was.

    Example:
        raise dm.ToolError("That order has been sent.")
    """


def suggest(given: str, known: Iterable[str]) -> str:
    """Write the advice for a name that is not one of `known`."""
    names = list(known)
    close = get_close_matches(given[:100].lower(), names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return f"{guess}Choose from: {', '.join(names[:MOST_LISTED])}{more}." if names else "There is none to choose from."


def command_line(*words: object) -> str:
    """Write a crowdstage command for a message, quoted so that it can be pasted into a shell."""
    return shlex.join(["crowdstage", *map(str, words)])


def require_choice(what: str, given: str, known: Collection[str]) -> None:
    """Raise an InputError unless `given` is one of `known`."""
    if given not in known:
        raise InputError(f"{what} cannot be {given!r}. {suggest(str(given), known)}")
