"""What learning from one episode costs the server: python -m benchmarks.lessons"""

import tracemalloc
from collections.abc import Iterator
from itertools import islice
from time import process_time

from dm import Learner, make_policy
from dm.chance import stream
from dm.pipeline.policies.learner import Episode
from simulator import Scenario
from simulator.dialogue.rewards import episodes_of
from simulator.simulation import Player

ERROR_RATE = 0.15
EPISODES, VERSIONS = 40_000, 1000
SCENARIO = Scenario(task="staged")


def new_learner() -> Learner:
    learner = make_policy("gpsarsa")
    assert isinstance(learner, Learner)
    return learner


def lessons(learner: Learner) -> Iterator[tuple[Learner, Episode]]:
    """Each version, and the episode that it learns from."""
    simulation, tasks = SCENARIO.load(), stream(1, "tasks")
    player, setup = Player(simulation, 1), simulation.setup(learner, ERROR_RATE, explore=True)
    while True:
        dialogue = player.play(simulation.draw_task(tasks), setup)
        for episode in episodes_of(dialogue, simulation.domain, simulation.metadata):
            yield learner, episode
            setup.use(learner := learner.after(episode))


def time_lessons() -> None:
    history, done = lessons(new_learner()), 0
    for total in (VERSIONS, EPISODES // 4, EPISODES):
        latest, done = list(islice(history, total - done - VERSIONS, total - done)), total
        started = process_time()
        for learner, episode in latest:
            learner.after(episode)
        each = (process_time() - started) / VERSIONS
        tracemalloc.start()
        versions = [learner.after(episode) for learner, episode in latest]
        held = tracemalloc.get_traced_memory()[0] / len(versions)
        tracemalloc.stop()
        print(f"after {total:6,} episodes: a lesson takes {1000 * each:.2f} ms, and its version {held:,.0f} bytes")


if __name__ == "__main__":
    time_lessons()
