"""Time the simulator and the learners, on one core: python -m benchmarks.simulation_speed"""

import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from dm import Belief, GPSarsa, Learner, make_policy, new_domain
from dm.chance import stream
from dm.pipeline.policies.gp_learner import GpLearner, GpSettings
from simulator import Scenario, simulate, train

ERROR_RATE, DIALOGUES, REPEATS = 0.3, 2000, 3
VALUES = 20_000


def show(name: str, rates: list[float]) -> None:
    print(f"{name:44} {median(rates):6,.0f} dialogues a second")


def time_simulating(name: str, scenario: Scenario) -> None:
    tallies = [simulate(make_policy("handcrafted"), scenario, DIALOGUES, ERROR_RATE, seed) for seed in range(REPEATS)]
    show(f"simulate, {name}", [DIALOGUES / tally.seconds for tally in tallies])


def time_training(name: str) -> None:
    learner = make_policy(name)
    assert isinstance(learner, Learner)
    tallies = [train(learner, Scenario(), DIALOGUES, ERROR_RATE, seed)[1] for seed in range(REPEATS)]
    show(f"train, {name}", [DIALOGUES / tally.seconds for tally in tallies])


def time_deciding(kernel: str) -> None:
    """From a belief to an act, with exploration."""
    q, rng = GPSarsa(actions=5, sigma_k=0.3, kernel=kernel, max_points=1000), stream(1, "speed")
    while q.dictionary_size < 1000:
        q.observe(rng.random(16), int(rng.integers(5)), rng.normal())
    learner, ontology, times = GpLearner(settings=GpSettings(), q=q), Scenario().load().domain.ontology, []
    for _ in range(500):
        started = perf_counter()
        learner.decide(Belief(), ontology, rng, explore=True)
        times.append(perf_counter() - started)
    print(f"{f'decide, 1,000 points, {kernel} kernel':44} {1000 * median(times):6.2f} ms")


if __name__ == "__main__":
    time_simulating("transit", Scenario())
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"shop {row},town {row % VALUES},kind {row % 7}\n" for row in range(2 * VALUES))
        (Path(folder) / "shops.csv").write_text(f"name,town,kind\n{rows}")
        new_domain(Path(folder) / "shops.csv", Path(folder) / "shops")
        time_simulating(f"a slot of {VALUES:,} values", Scenario(f"{folder}/shops"))
    for name in ("gpsarsa", "gpsarsa-thesis"):
        time_training(name)
    for kernel in ("product", "sum"):
        time_deciding(kernel)
