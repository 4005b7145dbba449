"""Preferences between a worker's chats, corrected for the order in which they came."""

import numpy as np

from analysis.statistics.samples import Floats, Labels, crossed

PRIOR_WORKERS = 6  # what the variance of all the votes counts for, beside that within one order


def order_corrected(votes: Floats, conditions: Labels, positions: Labels, workers: Labels) -> Floats:
    """Give each chat (n,) a value whose mean in a condition is its vote if every condition came in every place alike.

    This is post-stratification by position. A value is its condition's estimate plus the chat's weighted residual, so
    the values' clustered variance is that of the estimate. At a position that some condition never had, the effects of
    order and condition cannot be told apart, and the value is NaN.
    """
    conditions, positions = (np.unique(labels, return_inverse=True)[1] for labels in (conditions, positions))
    cell, shape = (conditions, positions), (conditions.max() + 1, positions.max() + 1)
    counts, totals = np.zeros(shape), np.zeros(shape)
    np.add.at(counts, cell, 1)
    np.add.at(totals, cell, votes)
    is_shared = counts.min(axis=0) > 0
    if not is_shared.any():
        return np.full(len(votes), np.nan)
    counts *= is_shared
    share = counts.sum(axis=0) / counts.sum()  # (positions,)
    means = totals / np.maximum(counts, 1)  # (conditions, positions)
    estimates = means @ share  # (conditions,)
    fitted = estimates[:, None] + means.mean(axis=0) - estimates.mean()
    weights = share * counts.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    leverage = np.minimum(1 / np.maximum(counts, 1), 0.5)
    # Each cell's mean is estimated, which makes the residuals within it too small by this factor (HC3).
    residuals = (votes - means[cell]) / (1 - leverage[cell]) + (means - fitted)[cell]
    weighted, known = weights[cell] * residuals, is_shared[positions]
    own = np.unique(crossed(workers, conditions)[known], return_inverse=True)[1]
    widening = _widening(votes[known], residuals[known], weights[cell][known], counts[cell][known], own)
    return np.where(known, estimates[conditions] + weighted * widening, np.nan)


def _widening(votes: Floats, residuals: Floats, weights: Floats, cell_sizes: Floats, own: Labels) -> float:
    """Give the factor on the residuals that allows for the few workers in a rare order, who often agree by chance.

    `own` labels one worker's chats with one condition. Their variance is shrunk towards that of everyone's votes.
    """
    chats = np.bincount(own)
    weight = np.bincount(own, weights) / chats
    cell_size = np.bincount(own, cell_sizes) / chats
    observed = np.bincount(own, weights * residuals) ** 2
    expected = weight**2 * np.mean(np.bincount(own, votes - votes.mean()) ** 2)
    shrunk = (cell_size * observed + PRIOR_WORKERS * expected) / (cell_size + PRIOR_WORKERS)
    return float(np.sqrt(shrunk.sum() / observed.sum())) if shrunk.sum() > observed.sum() > 1e-12 else 1.0
