"""Lists of lists, held as one flat array and the index at which each list starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


def starts(lengths: Ints) -> Ints:
    """Find where each list starts, with the total last: [2, 3] -> [0, 2, 5]."""
    return np.concatenate(([0], np.cumsum(lengths)))


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """Lay ranges end to end: ([10, 20], [2, 3]) -> [10, 11, 20, 21, 22]."""
    shifts: Ints = (firsts - lengths.cumsum() + lengths).repeat(lengths)
    return np.arange(len(shifts)) + shifts


def only(values: Ints, kept: Flags) -> Ints:
    """Select `values[kept]`, which numpy does several times as fast this way when the flags are scattered."""
    return values[kept.nonzero()[0]]


class Groups:
    """Rows that are sorted by a key from 0 to `count`, so that each key's rows lie together."""

    def __init__(self, keys: Ints, count: int) -> None:
        self.sizes = np.bincount(keys, minlength=count)
        self.first = starts(self.sizes)

    def rows(self, keys: Ints) -> tuple[Ints, Ints]:
        """List the rows of all of `keys`, and how many each has."""
        sizes = self.sizes[keys]
        return ranges(self.first[keys], sizes), sizes
