"""Rebuild the population of users that `gpsarsa` starts from: python -m benchmarks.prior

Each kind of user in `benchmarks/population.py` gets a Q, by fitted Q iteration, and the chances of each step's events.
"""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky

from benchmarks.population import CHANNELS, QUITTING, QUITTING_SHARES, Steps, chances_of_quitting, play
from dm.chance import stream
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.gp_learner import PRIOR
from dm.pipeline.policies.population import ACTS, ENDINGS, PROGRESS, Population, events
from dm.pipeline.policies.prior import Prior
from simulator.metadata.schema import Reward

SEED = 2000
STEPS = 60_000  # in each channel
CENTRES = 200
WIDTHS = np.array([0.5, 0.6, 0.7, 1.1, 0.4, 0.5, 0.5, 0.55, 0.55])
TRACE = 0.4
SWEEPS = 6
# Ridge penalties on the part of Q that all acts share and on each act's own: from zero, and from a fit to all channels.
RIDGE, RIDGE_AROUND = (0.03, 1.0), (0.3, 6.0)
RANK = 28
PROGRESS_WEIGHT = 0.5  # steps are not independent, and no channel is quite how people answer
LEAST_CHANCE = 0.005  # of losing a stage at any step, so that one odd worker rules out no kind


def draw_basis(steps: Steps) -> Prior:
    """Spread the basis functions over the states that were visited."""
    rng = stream(SEED, "centres")
    distinct = np.unique((rng.choice(steps["features"], 20_000) / WIDTHS).round(1), axis=0)
    return Prior(kmeans2(distinct, CENTRES, minit="++", rng=rng)[0] * WIDTHS, WIDTHS, np.zeros((CENTRES, ACTS)))


def fit_q(steps: Steps, basis: Prior, reached: Floats, quits: Floats, around: Floats | None = None) -> Floats:
    """Fit the best Q for each of W ways of quitting, (m, acts, W), by ridge regression of each step's λ-return."""
    phi, actions, every = _evaluated(basis, steps), steps["action"], np.arange(len(steps))
    weighted = [phi[actions == act].T * reached[actions == act].mean(axis=1) for act in range(ACTS)]
    shared, own = RIDGE if around is None else RIDGE_AROUND
    penalty = np.kron(np.linalg.inv(np.ones((ACTS, ACTS)) / shared + np.eye(ACTS) / own), np.eye(CENTRES))
    normal = cho_factor(penalty + block_diag(*(weighted[act] @ phi[actions == act] for act in range(ACTS))))

    rewards = Reward().turn * steps["turns"] + Reward().success * steps["succeeded"]
    ends = np.flatnonzero(steps["is_last"])
    to_go = ends[np.searchsorted(ends, every)] - every
    start = weights = np.zeros((CENTRES, ACTS, quits.shape[1])) if around is None else around
    for sweep in range(SWEEPS):
        q = np.tensordot(phi, weights, 1)
        best, taken = np.where(steps["applicable"][:, :, None], q, -np.inf).max(axis=1), q[every, actions]
        if not sweep:
            at_start = taken
        trace = TRACE if sweep or around is not None else 1
        returns = np.repeat(rewards[:, None], quits.shape[1], axis=1).astype(float)
        for t in (np.flatnonzero(to_go == left) for left in range(1, to_go.max() + 1)):
            returns[t] += (1 - quits[t]) * (best[t + 1] + trace * (returns[t + 1] - taken[t + 1]))
        sums = np.concatenate([weighted[act] @ (returns - at_start)[actions == act] for act in range(ACTS)])
        weights = start + cho_solve(normal, sums).reshape(ACTS, CENTRES, -1).transpose(1, 0, 2)
    return weights


def fit_events(steps: Steps) -> tuple[Floats, Floats]:
    """Count one channel's events, as log-likelihoods: (*PROGRESS) and (W, *ENDINGS)."""
    reached, quits = chances_of_quitting(steps, QUITTING)
    succeeded, lost = steps["succeeded"], steps["is_last"] & ~steps["succeeded"]
    progress, endings = events(steps["features"], steps["action"], steps["number"], succeeded, lost)
    moves = np.ones(PROGRESS)
    np.add.at(moves, progress, reached.mean(axis=1) * ~lost)

    cases, losses = np.zeros((2, *ENDINGS[:2], len(QUITTING)))
    np.add.at(cases, endings[:2], reached * ~succeeded[:, None])
    np.add.at(losses, endings[:2], reached * np.maximum(quits, lost[:, None]))
    loss = np.clip((losses + 0.1) / (cases + 1), LEAST_CHANCE, 1 - LEAST_CHANCE).transpose(2, 0, 1)
    return PROGRESS_WEIGHT * np.log(moves / moves.sum(axis=-1, keepdims=True)), np.log(np.stack([1 - loss, loss], -1))


def compress(weights: Floats, basis: Prior, steps: Steps) -> tuple[Floats, Floats]:
    """Factor the kinds' weights (C, W, m, acts) into components and loadings, keeping the differences between acts."""
    phi = _evaluated(basis, steps)
    in_q = cholesky(phi.T @ phi / len(phi) + 1e-6 * np.eye(CENTRES)) @ weights  # so that errors are measured in Q
    level = in_q.mean(axis=-1, keepdims=True)
    kinds = (in_q - 0.8 * level).reshape(-1, CENTRES * ACTS)
    loadings = np.linalg.svd(kinds, full_matrices=False).U[:, :RANK]
    components = loadings.T @ weights.reshape(len(kinds), -1)
    return components.reshape(RANK, CENTRES, ACTS), loadings.reshape(*weights.shape[:2], RANK)


def fit_all_channels(played: Sequence[Steps]) -> tuple[Prior, Steps, Floats]:
    """Fit one Q to a sample of every channel. With the basis and the sample, it is where each channel's fit starts."""
    sample = np.concatenate([steps[: np.flatnonzero(steps["number"][: STEPS // 6] == 0)[-1]] for steps in played])
    basis = draw_basis(sample)
    return basis, sample, fit_q(sample, basis, *chances_of_quitting(sample, QUITTING))


def fit_population(played: Sequence[Steps]) -> Population:
    basis, sample, overall = fit_all_channels(played)
    fits = [fit_q(steps, basis, *chances_of_quitting(steps, QUITTING), overall) for steps in played]
    weights = np.array(fits).transpose(0, 3, 1, 2)
    progress, endings = map(np.array, zip(*map(fit_events, played), strict=True))
    return Population(basis.centres, basis.widths, *compress(weights, basis, sample), progress, endings)


def save(population: Population) -> None:
    log_weights = np.log(np.outer([channel.share for channel in CHANNELS], QUITTING_SHARES))
    np.savez(PRIOR, allow_pickle=False, log_weights=log_weights, **population.to_arrays())


def _evaluated(basis: Prior, steps: Steps) -> Floats:
    return np.concatenate([basis.basis(part) for part in np.array_split(steps["features"], 200)])


if __name__ == "__main__":
    save(fit_population([play(channel, STEPS, SEED + number) for number, channel in enumerate(CHANNELS)]))
