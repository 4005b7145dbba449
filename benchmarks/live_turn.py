"""What a live turn and a lesson cost the server, besides the SLU and the router: python -m benchmarks.live_turn"""

import tracemalloc
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from time import perf_counter, process_time
from unittest.mock import patch

import numpy as np

from dm import Item, Learner, load_domain, make_policy
from dm.chance import stream
from dm.pipeline.acts import read_items, written
from dm.pipeline.policies.learner import Episode
from dm.slots import SlotDomain
from simulator import Dialogue, Scenario, Setup, train
from simulator.dialogue.loop import end_stage
from simulator.dialogue.storage import dialogue_from_json, to_json
from simulator.dialogue.typed import typed_turn
from simulator.simulation import Player, Simulation
from simulator.users.agenda import make_user
from simulator.users.rule_based import NEW_GOAL

ERROR_RATE, DIALOGUES, REPEATS = 0.15, 40, 15
EPISODES, VERSIONS = 40_000, 1000
SCENARIO = Scenario(task="staged")

Turn = tuple[str, str, int, int]  # the state before it, the text, the dialogue's seed and its own number


def new_learner() -> Learner:
    learner = make_policy("gpsarsa")
    assert isinstance(learner, Learner)
    return learner


def setup_of(city: SlotDomain, learner: Learner, simulation: Simulation) -> Setup:
    return Setup(city, learner, ERROR_RATE, True, "sound", simulation.metadata.noise)


def turns_of(seed: int, city: SlotDomain, learner: Learner, simulation: Simulation) -> list[Turn]:
    rng, turns = stream(seed, "live turn"), list[Turn]()
    dialogue = Dialogue.start(simulation.draw_task(rng))

    def exchange(said: list[Item]) -> list[Item] | None:
        turns.append((to_json(dialogue), written(said), seed, len(turns) + 1))
        acts = typed_turn(dialogue, written(said), city, setup_of(city, learner, simulation), seed, len(turns)).acts
        return None if dialogue.is_out_of_turns else acts

    while not dialogue.is_over:
        user = make_user(dialogue.stage, city, simulation.metadata, dialogue.task.now, 4, rng)
        end_stage(dialogue, city, user.play([NEW_GOAL] if dialogue.stage_index else dialogue.system.said, exchange))
    return turns


def time_turns() -> None:
    """Each turn's quickest repeat counts, so that other work on the machine does not."""
    city, learner = load_domain("transit"), train(new_learner(), SCENARIO, 300, ERROR_RATE)[0]
    simulation, look_up, items_in = Simulation(city, SCENARIO.load().metadata), city.look_up, cache(read_items)
    found = cache(lambda query, now: look_up(dict(query), now))
    with patch.multiple(
        city, understand=lambda text, *_: items_in(text), look_up=lambda query, now: found(tuple(query.items()), now)
    ):
        turns = [turn for seed in range(DIALOGUES) for turn in turns_of(seed, city, learner, simulation)]
        seconds = np.empty((REPEATS, len(turns), 4))
        for repeat in range(REPEATS):
            for at, (state, text, seed, number) in enumerate(turns):
                started = perf_counter()
                dialogue, read = dialogue_from_json(state), perf_counter()
                setup, set_up = setup_of(city, learner, simulation), perf_counter()
                _, answered = typed_turn(dialogue, text, city, setup, seed, number), perf_counter()
                _, saved = to_json(dialogue), perf_counter()
                seconds[repeat, at] = [end - start for start, end in pairwise((started, read, set_up, answered, saved))]
    parts = 1000 * seconds.min(axis=0).mean(axis=0)
    print("a turn: {:.3f} ms (read {:.3f}, set up {:.3f}, answer {:.3f}, save {:.3f})".format(parts.sum(), *parts))


def lessons(learner: Learner) -> Iterator[tuple[Learner, Episode]]:
    """Each version, and the episode that it learns from."""
    simulation, tasks = SCENARIO.load(), stream(1, "tasks")
    player, setup = Player(simulation, 1), simulation.setup(learner, ERROR_RATE, explore=True)
    while True:
        for outcome in player.play(simulation.draw_task(tasks), setup):
            if episode := outcome.episode(simulation.metadata):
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
    time_turns()
    time_lessons()
