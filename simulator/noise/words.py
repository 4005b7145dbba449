"""The noise for a domain with no SLU: each word may be misheard as one that sounds like it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import get_args

from jellyfish import metaphone
from numpy.random import Generator
from rapidfuzz import fuzz, process
from spellchecker import SpellChecker

from dm.chance import pick
from dm.errors import InputError, require_choice
from dm.pipeline.acts import Hypothesis, Item
from dm.system import Context
from dm.turn import Turn
from simulator.noise.channel import Confusions

VOCABULARY = 8000  # the commonest English words
NEIGHBOURS = 3
LOST = "..."  # a word in a script that we have no sounds for

_WORD = re.compile(r"[^\W_](?:\S*[^\W_])?")  # what stands between spaces, less the punctuation around it
_RHYMES = ("bcdegptvz", "ajkh", "fsx", "mnl", "iyr", "quwo", "59", "14", "23", "67", "80")  # when spelt aloud
_SPELT_ALIKE = {sign: group.replace(sign, "") for group in _RHYMES for sign in group}
_TEENS = {f"1{digit}": f"{digit}0" for digit in "3456789"}
_TEENS |= {ty: teen for teen, ty in _TEENS.items()}
# A bot may repeat what it heard to a worker.
_OFFENSIVE = re.compile(
    r"fuck|shit|cunt|nigg|negro|fag|slut|whore|bitch|bastard|retard|puss|piss|porn|penis|wank|dyke|^(dick|cock|prick|"
    r"rap(e|ed|ist)|ass(es|holes?)?|arse|tit|boob|sex|sexy|nazi|jew|gay|queer|homo|chink|coon|hooker|crap|damn)s?$"
)


class WordRecogniser:
    """A `Recogniser` that replaces each word with the chance `error_rate`, which is thus the word error rate."""

    def __init__(self, error_rate: float, confusions: Confusions = "sound") -> None:
        if not 0 <= error_rate <= 1:
            raise InputError(f"The error rate is {error_rate}; it must be from 0 to 1. Write 15% as 0.15.")
        require_choice("confusions", confusions, get_args(Confusions))
        self.error_rate, self.by_sound = error_rate, confusions == "sound"

    def hear(self, items: Iterable[Item], rng: Generator) -> tuple[list[Hypothesis], int]:
        """Pass acts on as they are: this noise is in the words."""
        return [Hypothesis(item, 1.0) for item in items], 0

    def mishear(self, turn: Turn, context: Context) -> str:
        """Give the text as it is heard, and count the words that were replaced."""

        def heard(word: re.Match[str]) -> str:
            if context.rng.random() >= self.error_rate:
                return word[0]
            turn.misheard += 1
            return self._confused(word[0], context.rng)

        return _WORD.sub(heard, turn.text) if self.error_rate else turn.text

    def _confused(self, word: str, rng: Generator) -> str:
        plain = word.lower().replace("\u2019", "'")
        if not (places := [at for at, sign in enumerate(word) if sign.lower() in _SPELT_ALIKE]):
            return LOST
        if word in _TEENS:
            return _TEENS[word]
        if re.search(r"[\d@_]", word):  # a number or a code, which is spelt out
            at = pick(rng, places)
            sign = pick(rng, _SPELT_ALIKE[word[at].lower()])
            return word[:at] + (sign.upper() if word[at].isupper() else sign) + word[at + 1 :]
        other = pick(rng, _sound_alikes(plain) if self.by_sound else [one for one in vocabulary() if one != plain])
        return other.capitalize() if word[0].isupper() else other


@cache
def vocabulary() -> dict[str, str]:
    """Give each of the commonest English words with its sound."""
    counts = SpellChecker().word_frequency.dictionary
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:VOCABULARY]
    return {word: _sound(word) for word in commonest if word.isalpha() and not _OFFENSIVE.search(word)}


@lru_cache(maxsize=2**13)
def _sound_alikes(word: str) -> list[str]:
    nearest = process.extract(_sound(word), vocabulary(), scorer=fuzz.ratio, limit=NEIGHBOURS + 1)
    return [other for _, _, other in nearest if other != word][:NEIGHBOURS]


def _sound(word: str) -> str:
    """The consonants as Metaphone hears them, and then the spelling, for its vowels."""
    return f"{metaphone(word)} {word}"
