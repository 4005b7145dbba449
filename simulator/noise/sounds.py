"""Which of a slot's values sound most like a given one."""

import re
from functools import lru_cache
from importlib import import_module

from jellyfish import metaphone
from num2words import num2words  # type: ignore[import-untyped]
from rapidfuzz import fuzz, process

from dm.slots import ActLevelDomain

NEIGHBOURS = 30
_NUMBER = re.compile(r"\d{1,6}")


@lru_cache(maxsize=2**13)
def sound_alikes(domain: ActLevelDomain, slot: str, value: str) -> list[str]:
    """List the values that sound most like this one, the nearest first."""
    values = domain.ontology.every_slot[slot].values
    sound = _sound(domain.show(slot, value))
    nearest = process.extract(sound, _sounds(domain, slot), scorer=fuzz.ratio, limit=NEIGHBOURS + 1)
    return [values[at] for _, _, at in nearest if values[at] != value][:NEIGHBOURS]


def warm_up_noise(domain: ActLevelDomain) -> None:
    """Build and import now what would otherwise hold up a server's first noisy turns."""
    for name, slot in domain.ontology.every_slot.items():
        sound_alikes(domain, name, slot.values[0])
    for module in ("scipy.linalg", "scipy.special"):
        import_module(module)


@lru_cache(maxsize=64)
def _sounds(domain: ActLevelDomain, slot: str) -> list[str]:
    return [_sound(domain.show(slot, value)) for value in domain.ontology.every_slot[slot].values]


def _sound(text: str) -> str:
    """The consonants as Metaphone hears them, and then the spelling, for its vowels and for other alphabets."""
    words = _NUMBER.sub(lambda number: f" {_in_words(int(number[0]))} ", text.lower()).replace("-", " ").split()
    return f"{metaphone(' '.join(words))} {' '.join(words)}"


_in_words = lru_cache(maxsize=2**12)(num2words)
