"""Rebuild the prior mean that `gpsarsa` starts from: python benchmarks/prior.py"""

from itertools import cycle

from dm.policies.learner import PRIOR, Learner
from simulator.runs import experiment, train

FIRST_SEED = 2000
ROUNDS = 300
DIALOGUES_A_ROUND = 20

if __name__ == "__main__":
    learner = Learner.new("gpsarsa", prior=False)
    for seed, error_rate in zip(range(FIRST_SEED, FIRST_SEED + ROUNDS), cycle((0.15, 0.3, 0.5))):
        learner, _ = train(learner, *experiment("staged", DIALOGUES_A_ROUND, seed), error_rate, seed)
    PRIOR.write_bytes(learner.to_bytes())
    print(f"{learner.episodes} episodes, {learner.q.dictionary_size} points")
