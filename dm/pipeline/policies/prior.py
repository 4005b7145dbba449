"""A prior mean of Q, fitted in the simulator: for each act, a sum of Gaussian bumps over the features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dm.files.archives import Arrays, floats
from dm.pipeline.policies.gp import Floats


class Prior(NamedTuple):
    """A mean of Q that is linear in Gaussian basis functions of the features."""

    centres: Floats  # (m, F)
    widths: Floats  # (F,)
    weights: Floats  # (m, acts)

    def basis(self, x: ArrayLike) -> Floats:
        """Evaluate each basis function: (..., F) -> (..., m)."""
        offsets = np.asarray(x)[..., None, :] - self.centres
        bumps: Floats = np.exp((offsets * offsets) @ (-0.5 / self.widths**2))
        return bumps

    def mean(self, x: ArrayLike) -> Floats:
        """Evaluate Q for each act: (..., F) -> (..., acts)."""
        return self.basis(x) @ self.weights

    def to_arrays(self) -> Arrays:
        """Give its arrays by name."""
        return {f"prior.{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, features: int, acts: int) -> "Prior":
        """Rebuild it from what `to_arrays` gave, checking every shape."""
        m, widths = len(arrays["prior.centres"]), floats(arrays, "prior.widths", features)
        if not (widths > 0).all():
            raise ValueError("prior.widths should be above 0")
        return cls(floats(arrays, "prior.centres", m, features), widths, floats(arrays, "prior.weights", m, acts))
