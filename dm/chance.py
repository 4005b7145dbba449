"""Seeded draws. Every part that draws has a stream of its own, so that one cannot shift another's."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar
from zlib import crc32

from numpy.random import Generator, default_rng

T = TypeVar("T")


def stream(seed: int, purpose: str, *numbers: int) -> Generator:
    """Make a random generator that is the same for the same arguments, in any process."""
    return default_rng([seed, crc32(purpose.encode()), *numbers])


def pick(rng: Generator, options: Sequence[T]) -> T:
    """Draw one of `options`, without the conversion to an array that `Generator.choice` pays for."""
    return options[int(rng.random() * len(options))]


def weighted(rng: Generator, chances: Mapping[T, float]) -> T:
    """Draw a key of `chances`, whose values sum to 1."""
    return choose(chances.items(), rng.random())


def choose(chances: Collection[tuple[T, float]], uniform: float) -> T:
    """Find the option that a number from 0 to 1 falls on. What rounding leaves over goes to the likeliest."""
    for option, chance in chances:
        if (uniform := uniform - chance) < 0:
            return option
    return max(chances, key=lambda pair: pair[1])[0]
