"""Lists of lists, held as one flat array and the index at which each list starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


def starts(lengths: Ints) -> Ints:
    """Where each list starts, with the total last: [2, 3] -> [0, 2, 5]."""
    return np.concatenate(([0], np.cumsum(lengths)))


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """Ranges laid end to end: ([10, 20], [2, 3]) -> [10, 11, 20, 21, 22]."""
    bounds = starts(lengths)
    return np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], lengths)
