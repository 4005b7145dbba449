"""Many kinds of user, each with its own prior mean of Q, and Bayes' rule for which kind a learner is meeting.

An episode has one noisy return, but every step of it shows something of the user: how far a question moved the belief,
whether a wrong offer was corrected, whether a repeat was one too many. `benchmarks/prior.py` fits, for each kind, both
its Q and the chance of each such event. A kind is a *channel* (a task, a way of answering and an error rate) together
with a way of *quitting* (taking a wrong offer, or giving up).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dm.files.archives import Arrays, floats
from dm.pipeline.policies.compact_summary import MAX_REPEATS, CompactSpace
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.learner import Episode
from dm.pipeline.policies.prior import Prior

Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]

ACTS, FEATURES = len(CompactSpace.ACTS), CompactSpace.FEATURES
OFFER, REVIEW, REQUEST = map(CompactSpace.ACTS.index, ("offer", "review", "request"))
# Saved policies count events in these terms, so a change to them needs a new version of the file.
BAND_EDGES = np.array([1e-9, 0.1, 0.3, 0.6, 0.85])  # of the chance that an offer would be right
BANDS = len(BAND_EDGES) + 1
FIRST_STEP_TO_QUIT = 2  # nobody can give up before their third turn
MOST_REPEATS = 3
PROGRESS = (ACTS, BANDS, BANDS + 1)  # an act, the band before it, and the band after it or else success
ENDINGS = (ACTS + 2, MOST_REPEATS + 2, 2)  # an act (offers by their chance), its strain, and whether the stage was lost
STORED_AS = {"loadings": np.float32, "components": np.float32, "progress": np.float16, "endings": np.float16}


def events(
    x: Floats, actions: Integers, numbers: Integers, succeeded: Booleans, lost: Booleans
) -> tuple[tuple[Integers, ...], tuple[Integers, ...]]:
    """Classify consecutive steps, each (T, ...), as indices into `PROGRESS` and `ENDINGS`.

    `numbers` count each step within its episode. A lost step made no progress, and a successful one has no ending.
    """
    bands = np.searchsorted(BAND_EDGES, x[:, 0] * x[:, 1])
    progress = actions, bands, np.where(succeeded, BANDS, np.roll(bands, -1))

    repeats = np.rint(x[:, -ACTS:] * MAX_REPEATS).astype(np.intp)
    repeats[:, REVIEW] = repeats[:, [REVIEW, REQUEST]].max(axis=1)  # a review ends with a request
    strain = np.minimum(repeats[np.arange(len(x)), actions], MOST_REPEATS) + 1
    # A likely offer that fails has more often left something out, which no user overlooks.
    acts = np.where((actions == OFFER) & (bands >= BANDS - 2), ACTS + bands - (BANDS - 2), actions)
    return progress, (acts, strain * (numbers >= FIRST_STEP_TO_QUIT), lost.astype(np.intp))


class Population(NamedTuple):
    """C channels by W ways of quitting. Kinds have much in common, so each Q is a blend of R components."""

    centres: Floats  # (m, F): of the basis functions, as in `Prior`
    widths: Floats  # (F,)
    components: Floats  # (R, m, acts): weights of the basis functions
    loadings: Floats  # (C, W, R): how much of each component a kind has
    progress: Floats  # (C, *PROGRESS): log-likelihoods
    endings: Floats  # (C, W, *ENDINGS): log-likelihoods

    def log_likelihood(self, episode: Episode) -> Floats:
        """Score an episode under each kind: (C, W). It succeeded if its last step earned anything."""
        numbers = np.arange(len(episode.actions))
        is_last = numbers == numbers[-1]
        succeeded = is_last & (episode.rewards[-1] > 0)
        lost = is_last & ~succeeded
        progress, endings = events(np.array(episode.features), np.array(episode.actions), numbers, succeeded, lost)
        (act, band, outcome), (case, strain, ending) = progress, endings
        by_channel: Floats = self.progress[:, act, band, outcome] @ ~lost
        by_kind: Floats = self.endings[:, :, case, strain, ending] @ ~succeeded
        return by_channel[:, None] + by_kind

    def prior(self, log_weights: Floats) -> Prior:
        """Average the kinds' Q, with weights (C, W) that need not be normalised."""
        weights = np.exp(log_weights - log_weights.max()).ravel()
        blend = weights @ self.loadings.reshape(len(weights), -1) / weights.sum()
        mean = blend @ self.components.reshape(len(blend), -1)
        return Prior(self.centres, self.widths, mean.reshape(-1, ACTS))

    def to_arrays(self) -> Arrays:
        """Give its arrays by name. The large ones were fitted to no more digits than they are stored with."""
        return {
            f"population.{name}": array.astype(STORED_AS.get(name, float)) for name, array in self._asdict().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Population":
        """Rebuild it from what `to_arrays` gave, checking every shape."""
        m, (channels, ways, rank) = len(arrays["population.centres"]), arrays["population.loadings"].shape
        shapes = {
            "centres": (m, FEATURES),
            "widths": (FEATURES,),
            "components": (rank, m, ACTS),
            "loadings": (channels, ways, rank),
            "progress": (channels, *PROGRESS),
            "endings": (channels, ways, *ENDINGS),
        }
        population = cls(**{name: floats(arrays, f"population.{name}", *shape) for name, shape in shapes.items()})
        if not ((population.widths > 0).all() and population.loadings.size):
            raise ValueError("population.widths should be above 0, and there should be a kind")
        return population
