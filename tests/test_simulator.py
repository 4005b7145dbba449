import os
import subprocess
import sys
from datetime import datetime

import pytest
from conftest import run, run_json

from dm import Item, make_policy
from dm.chance import stream
from dm.domains.transit.language.marking import is_right
from dm.domains.transit.routing.router import Router
from dm.domains.transit.trips import new_york
from dm.pipeline.policies import NAMED
from simulator import Dialogue, Scenario, Setup, simulate, take_turn
from simulator.dialogue.loop import end_stage, lose_turn
from simulator.dialogue.storage import dialogue_from_json, to_json
from simulator.metadata.loading import load_metadata
from simulator.tasks.goals import Goals
from simulator.tasks.judge import unmet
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


@pytest.mark.parametrize(
    ("slot", "typed", "told", "right"),
    [
        ("duration", "1 hour 5 minutes", "65", True),
        ("duration", "1h05", "65", True),
        ("duration", "1:05", "65", True),
        ("duration", "about thirty four mins", "34", True),
        ("duration", "1 hour", "65", False),
        ("transfers", "None", "0", True),
        ("transfers", "no idea", "0", False),
        ("transfers", "it didn't tell me", "0", False),
        ("stops", "twelve stops", "12", True),
        ("distance", "6,3 mi", "6.3", True),
        ("distance", "8", "6.3", False),
    ],
)
def test_typed_answers(slot, typed, told, right):
    assert is_right(slot, typed, told) is right


def say(dialogue, goal=None, ask=()):
    items = [Item("inform", *pair) for pair in (goal or {}).items()] + [Item("request", slot) for slot in ask]
    take_turn(
        dialogue, items or [Item("null")], Setup(WORLD, make_policy("gpsarsa"), 0), stream(0, "a"), stream(0, "b")
    )
    assert dialogue_from_json(to_json(dialogue)) == dialogue


def test_an_episode_costs_a_point_a_turn_and_pays_on_the_chosen_verdict():
    dialogue = Dialogue.start(TASK)
    say(dialogue, {"from": "Penn Station"})
    say(dialogue, GOAL)
    say(dialogue, ask=["stops"])
    (outcome,) = end_stage(dialogue, WORLD, "gave_up")
    assert (outcome.success, outcome.opinion) == (True, False)
    assert outcome.episode(METADATA, "judge").rewards == [-1, 18]
    assert outcome.episode(METADATA, "opinion").rewards == [-1, -2]


@pytest.mark.parametrize(
    ("trip", "asked", "success"),
    [
        (GOAL, ["duration", "stops"], True),
        (GOAL, ["duration"], False),
        (GOAL | {"vehicle": "bus"}, ["duration", "stops"], False),
    ],
)
def test_details_count_only_when_both_are_about_the_right_trip(trip, asked, success):
    dialogue = Dialogue.start(TASK)
    say(dialogue, trip)
    end_stage(dialogue, WORLD, "found")
    say(dialogue, ask=asked)
    assert end_stage(dialogue, WORLD, "found")[0].success is success


def test_with_no_offer_the_details_are_skipped_and_an_off_task_episode_too():
    dialogue = Dialogue.start(TASK)
    say(dialogue)
    first, second = end_stage(dialogue, WORLD, "found")
    assert (first.success, first.skip_reason, second.success, second.ending) == (False, "off_task", False, "skipped")


def test_leaving_is_a_failed_episode_and_a_fault_is_no_episode():
    left, faulted = Dialogue.start(TASK), Dialogue.start(TASK)
    say(left, GOAL)
    say(faulted, GOAL)
    lose_turn(faulted)
    outcomes = end_stage(left, WORLD, "left")
    assert [outcome.success for outcome in outcomes] == [True, False, False]
    assert outcomes[0].episode(METADATA).rewards == [-1]
    assert end_stage(faulted, WORLD, "found")[0].episode(METADATA) is None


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
    met, start = [], Dialogue.start
    monkeypatch.setattr(Dialogue, "start", lambda task: met.append(task) or start(task))
    for policy in ("random", "tuned"):
        run_json("simulate", "--policy", policy, "--error-rate=0.3", "--dialogues=20")
    assert met[:20] == met[20:] != []


@pytest.mark.parametrize("name", [*NAMED])
@pytest.mark.parametrize("domain", ["transit", "travel"])
def test_a_dialogue_comes_back_from_the_log_as_it_was(name, domain, monkeypatch):
    def turn_and_back(dialogue, *rest):
        turn = take_turn(dialogue, *rest)
        assert dialogue_from_json(to_json(dialogue)) == dialogue
        return turn

    monkeypatch.setattr("simulator.simulation.take_turn", turn_and_back)
    assert simulate(make_policy(name), Scenario(domain, "staged"), 2, 0.4).turns > 4


def test_the_log_takes_numpys_scalars():
    dialogue = Dialogue.start(TASK)
    dialogue.system.said = [Item("request", stream(0, "slot").choice(["from", "to"]))]
    assert dialogue_from_json(to_json(dialogue)) == dialogue


def test_details_told_of_one_goal_do_not_count_for_the_next():
    first, details, changed = TASK.stages
    dialogue = Dialogue.start(Task(NOW, (first, changed, details)))
    say(dialogue, first.goal, details.ask)
    end_stage(dialogue, WORLD, "found")
    say(dialogue, changed.goal)
    assert end_stage(dialogue, WORLD, "found")[0].success
    say(dialogue)
    assert not end_stage(dialogue, WORLD, "found")[0].success
