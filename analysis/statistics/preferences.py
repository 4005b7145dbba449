"""Preferences between a worker's chats, corrected for the order in which they came."""

import numpy as np

from analysis.statistics.samples import Floats, Labels


def order_corrected(votes: Floats, conditions: Labels, positions: Labels) -> Floats:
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
    # The few workers in a rare order often agree by chance, so their variance is taken to be at least the others'.
    pooled, own = np.mean(residuals[known] ** 2) * np.mean(weights[cell][known] ** 2), np.mean(weighted[known] ** 2)
    return np.where(known, estimates[conditions] + weighted * (np.sqrt(pooled / own) if pooled > own else 1), np.nan)
