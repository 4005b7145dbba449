"""Other people's text, made safe to print."""

from textwrap import fill

WIDTH = 110  # of a terminal


def printable(text: str) -> str:
    """Blank out control characters, so that a worker's text cannot steer the terminal or break a row."""
    return "".join(character if character.isprintable() else " " for character in text)


def wrapped(text: str, bullet: str = "") -> str:
    """Make a paragraph safe to print, and break it into lines."""
    return fill(
        printable(text), WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet), break_on_hyphens=False
    )
