"""What a table domain knows of English words: which exist, their roots and singulars, and how they run together."""

import re
from functools import cache, lru_cache

from spellchecker import SpellChecker

KNOWN = 60_000  # rarer entries of the dictionary are mostly names and slips
COMMON = 20_000
_BRITISH = ((r"(?<=[tb])re(?=s?$)", "er"), (r"(?<=\w{3})our", "or"), (r"^grey", "gray"), (r"ie[sd]$", "y"))
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ures?|ers?|ors?|ely|ly|ed|est|ern|es|(?<!s)s|e)$")


@cache
def _ranks() -> dict[str, int]:
    commonest = SpellChecker().word_frequency.dictionary.most_common(KNOWN)  # type: ignore[attr-defined]
    return {word: rank for rank, (word, _) in enumerate(commonest)}


def is_word(word: str) -> bool:
    """Whether a dictionary has the word, in lower case."""
    return word in _ranks()


def is_common(word: str, among: int = COMMON) -> bool:
    """Whether a word is so common that whoever typed it meant it."""
    return _ranks().get(word, KNOWN) < among


@lru_cache(maxsize=2**14)
def root(word: str) -> str:
    """What the forms of a word share, in either spelling: "direct" for directed and directors."""
    for british, american in _BRITISH:
        word = re.sub(british, american, word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", _ENDING.sub("", word))


def singular(word: str) -> str:
    """The singular of a noun: movie for movies, city for cities, bus for buses."""
    if not is_plural(word):
        return word
    forms = [word[:-1], *([word[:-2]] if re.search("(s|x|z|ch|sh|o)es$", word) else []), re.sub("ies$", "y", word)]
    return next((form for form in forms if form != word and is_common(form)), None) or min(
        (form for form in reversed(forms) if form != word), key=lambda form: _ranks().get(form, KNOWN)
    )


def is_plural(word: str) -> bool:
    """Whether a noun in lower case looks plural."""
    return bool(re.search(r"\w[^\Wsui]s$", word)) and word not in ("series", "species", "news", "gas", "lens", "canvas")


def halves(word: str, shortest: int = 2) -> tuple[str, str] | None:
    """The two common words that are run together in this one, such as "open" and "hours"."""
    pairs = [(word[:at], word[at:]) for at in range(shortest, len(word) - shortest + 1)] if len(word) < 30 else []
    pairs = [pair for pair in pairs if all(_ranks().get(half, KNOWN) < _rarest(half) for half in pair)]
    return min(pairs, key=lambda pair: _ranks()[pair[0]] * _ranks()[pair[1]], default=None)


def _rarest(half: str) -> int:
    """Nearly any two or three letters are some word, so a short half has to be a very common one."""
    return {2: 100, 3: 4000}.get(len(half), COMMON) if half != "id" else KNOWN
