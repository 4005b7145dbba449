"""The cues of `cues.toml`, as patterns."""

import re
import tomllib
from functools import cache
from pathlib import Path

_FRAMES = {
    "anywhere": r"\b(?:{})\b",
    "before": r"\b(?:{})(?: (?:the|a|an|(?:dr|prof|professor|mrs?|ms)\.?))* *$",
    "opening": r"^\W*(?:{})\b",
    "between": r"(?:{})",
}


def cue(name: str) -> re.Pattern[str]:
    """Give the pattern of a cue, to search words in lower case with."""
    return _patterns()[name]


def has(name: str, words: str) -> bool:
    """Say whether some words, in lower case, have a cue."""
    return bool(_patterns()[name].search(words))


def without_idioms(words: str) -> str:
    """Drop the phrases, such as "no problem", that only look like denials."""
    return cue("no_denial").sub("", words)


def denies(words: str) -> bool:
    """Say whether some words, in lower case, have a denial in them."""
    return has("denial", without_idioms(words))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    sections = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: re.compile(_FRAMES[place].format("|".join(patterns)))
        for place, cues in sections.items()
        for name, patterns in cues.items()
    }
