import os
import subprocess
import sys
from datetime import datetime

import pytest
from conftest import run, run_json, through_the_log

from dm import Item, make_policy
from dm.chance import stream
from dm.domains.transit.routing.router import Router
from dm.domains.transit.trips import new_york
from dm.pipeline.acts import Hypothesis
from dm.pipeline.policies import NAMED
from dm.pipeline.state import State
from dm.pipeline.system import respond_to_acts
from dm.saved_state import load_state, save_state, to_json
from dm.turn import Turn
from simulator import Scenario
from simulator.dialogue.loop import end_stage, fail_turn
from simulator.dialogue.record import Dialogue
from simulator.dialogue.rewards import episode_of, skip_reason
from simulator.metadata.loading import load_metadata
from simulator.simulation import Player, Simulation
from simulator.tasks.goals import Goals
from simulator.tasks.matching import unmet
from simulator.tasks.task import Stage, Task

WORLD = new_york()
METADATA = load_metadata(WORLD)
NOW = datetime(2026, 10, 20, 8, 10)
GOAL = {"from": "Penn Station", "to": "Citi Field", "departure_time": "09:00", "vehicle": "train"}
TASK = Task(
    NOW,
    (
        Stage("connection", GOAL),
        Stage("details", ask=("duration", "stops")),
        Stage("changed", GOAL | {"to": "Bronx Zoo"}),
    ),
)


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ({"from": "Madison Square Garden", "departure_time": "+50", "day": "tuesday", "transfers": "0"}, []),
        ({"from": "Times Square"}, ["from"]),
        ({"from": "Citi Field", "to": "Penn Station"}, ["from", "to"]),
        ({"departure_time": "21:00"}, ["departure_time"]),
        ({"departure_time": "09:05"}, ["departure_time"]),
        ({"departure_time": "", "arrival_time": "09:00"}, ["departure_time"]),
        ({"day": "tomorrow"}, ["day"]),
        ({"vehicle": ""}, ["vehicle"]),
    ],
)
def test_the_judge(change, failed):
    assert unmet(GOAL, {slot: value for slot, value in (GOAL | change).items() if value}, WORLD, NOW) == failed


class Acting:
    """A dialogue in acts, with a GP learner and no noise."""

    def __init__(self, task=TASK):
        self.dialogue, self.state = Dialogue(task), State(task.now)
        self.setup = Simulation(WORLD, METADATA).setup(make_policy("gpsarsa"), 0)

    def say(self, goal=None, ask=()):
        items = [Item("inform", *pair) for pair in (goal or {}).items()] + [Item("request", slot) for slot in ask]
        self.dialogue.turns.append(turn := Turn(self.dialogue.stage_number, parse=items or [Item("null")]))
        respond_to_acts(turn, self.state, self.setup.manager, self.setup.channel, stream(0, "a"), stream(0, "b"))

    def end(self, ending="found"):
        self.dialogue = through_the_log(self.dialogue)
        return end_stage(self.dialogue, WORLD, ending)

    def episode(self, outcome, verdict="judge"):
        return episode_of(self.dialogue, outcome, WORLD, METADATA, verdict)


def test_an_episode_costs_a_point_a_turn_and_pays_on_the_chosen_verdict():
    acting = Acting()
    acting.say({"from": "Penn Station"})
    acting.say(GOAL)
    acting.say(ask=["stops"])
    outcome = acting.end("gave_up")
    assert (outcome.success, outcome.opinion) == (True, False)
    assert acting.episode(outcome, "judge").rewards == [-1, 18]
    assert acting.episode(outcome, "opinion").rewards == [-1, -2]


@pytest.mark.parametrize(
    ("trip", "asked", "success"),
    [
        (GOAL, ["duration", "stops"], True),
        (GOAL, ["duration"], False),
        (GOAL | {"vehicle": "bus"}, ["duration", "stops"], False),
    ],
)
def test_details_count_only_when_both_are_about_the_right_trip(trip, asked, success):
    acting = Acting()
    acting.say(trip)
    acting.end()
    acting.say(ask=asked)
    assert acting.end().success is success


def test_with_no_offer_the_details_are_skipped_and_an_off_task_episode_too():
    acting = Acting()
    acting.say()
    acting.end()
    first, second = acting.dialogue.outcomes
    assert (first.success, second.success, second.ending) == (False, False, "skipped")
    assert skip_reason(acting.dialogue, first, WORLD) == "off_task"


def test_leaving_is_a_failed_episode_and_a_fault_is_no_episode():
    left, faulted = Acting(), Acting()
    left.say(GOAL)
    faulted.say(GOAL)
    fail_turn(faulted.dialogue, Turn(1), "broken")
    assert left.episode(left.end("left")).rewards == [-1]
    assert [outcome.success for outcome in left.dialogue.outcomes] == [True, False, False]
    assert faulted.episode(faulted.end()) is None


def test_a_verdict_comes_with_its_evidence():
    acting = Acting()
    acting.say(GOAL | {"vehicle": "bus"})
    evidence = f"In the offer that stood, vehicle is bus, not {GOAL['vehicle']}."
    assert acting.end().scores == [("success", False, evidence)]


def test_an_offer_no_longer_stands_once_the_user_starts_again():
    acting = Acting()
    acting.say(GOAL)
    acting.dialogue.turns.append(Turn(1, nbest=[Hypothesis(Item("restart"), 1.0)]))
    assert acting.end().success is False


def test_drawn_tasks_are_solvable_and_really_change(city):
    for seed in range(25):
        task = Goals(city, METADATA).staged_task(stream(seed, "test"))
        first, details, changed = task.stages
        assert city.look_up(first.goal, task.now) and city.look_up(changed.goal, task.now)
        assert unmet(changed.goal, first.goal, city, task.now)[:2] == ["from", "to"]
        assert len(changed.goal) == 4
        assert len(set(details.ask) - {"from", "to"}) == 2


@pytest.mark.parametrize(
    ("policy", "references"), [("handcrafted", (0.972, 0.867, 0.345)), ("random", (0.895, 0.777, 0.482))]
)
def test_the_single_task_matches_the_thesis_code(policy, references):
    options = ("simulate", "--policy", policy, "--dialogues", 600, "--error-rate")
    assert [run_json(*options, rate)["success"] for rate in (0.15, 0.3, 0.5)] == pytest.approx(references, abs=0.1)


def test_staged_simulation_never_calls_the_router(monkeypatch):
    monkeypatch.delattr(Router, "route")
    result = run_json("simulate", "--task", "staged", "--dialogues", 100)
    assert result["stages"] == [{"stage": stage, "success": 1.0} for stage in (1, 2, 3)]


def test_a_seed_gives_the_same_result_in_any_process_and_any_number_of_them():
    """The other process hashes strings in its own way, and starts its pool as Windows and macOS do."""
    arguments = ["simulate", "--task=staged", "--error-rate=0.3", "--dialogues=120", "--policy=hla"]
    program = "import multiprocessing, crowdstage; multiprocessing.set_start_method('spawn'); crowdstage.main()"
    command = [sys.executable, "-c", program, *arguments, "--processes=2"]
    other = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "random"}, text=True)
    assert run(*arguments).stdout.splitlines()[1:] == other.splitlines()[1:]


def test_a_seed_gives_every_policy_the_same_goals(monkeypatch):
    met = []
    monkeypatch.setattr("simulator.simulation.Dialogue", lambda task: met.append(task) or Dialogue(task))
    for policy in ("random", "tuned"):
        run_json("simulate", "--policy", policy, "--error-rate=0.3", "--dialogues=20")
    assert met[:20] == met[20:] != []


@pytest.mark.parametrize("name", [*NAMED])
@pytest.mark.parametrize("domain", ["transit", "travel"])
def test_a_dialogue_comes_back_from_the_log_as_it_was(name, domain, monkeypatch):
    def turn_and_back(turn, state, *rest):
        respond_to_acts(turn, state, *rest)
        assert load_state(save_state(state), State) == state

    monkeypatch.setattr("simulator.simulation.respond_to_acts", turn_and_back)
    simulation = Scenario(domain, "staged").load()
    task, setup = simulation.draw_task(stream(0, "task")), simulation.setup(make_policy(name), 0.4)
    dialogue = Player(simulation, 1).play(task, setup)
    assert len(dialogue.turns) > 2
    for turn in dialogue.turns:  # the log keeps three decimals of what nothing is learnt or judged from
        turn.nbest = [(item, round(score, 3)) for item, score in turn.nbest]
        turn.q_values = {act: (round(q, 3), round(variance, 3)) for act, (q, variance) in turn.q_values.items()}
    assert to_json((logged := through_the_log(dialogue)).turns) == to_json(dialogue.turns)
    assert logged.outcomes == [outcome._replace(scores=()) for outcome in dialogue.outcomes]


def test_the_log_takes_numpys_scalars():
    state = State(NOW, said=[Item("request", stream(0, "slot").choice(["from", "to"]))])
    assert load_state(save_state(state), State) == state


@pytest.mark.parametrize(("old", "new"), [('"wanted"', '"renamed"'), ('"settled"', '"renamed"'), (":2,", ":3,")])
def test_a_state_of_another_shape_is_refused_and_never_half_read(old, new):
    with pytest.raises(ValueError, match=r"renamed|version"):
        load_state(save_state(State(NOW)).replace(old, new, 1), State)


def test_details_told_of_one_goal_do_not_count_for_the_next():
    first, details, changed = TASK.stages
    acting = Acting(Task(NOW, (first, changed, details)))
    acting.say(first.goal, details.ask)
    acting.end()
    acting.say(changed.goal)
    assert acting.end().success
    acting.say()
    assert not acting.end().success
