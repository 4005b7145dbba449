"""Learning automata, Q-learning, and the sub-tasks that they share."""

import pytest
from conftest import run_json
from hypothesis import given
from hypothesis import strategies as st

from dm import Belief, make_policy
from dm.pipeline.policies import load_learner
from dm.pipeline.policies.automata import linear_update
from dm.pipeline.policies.hierarchy import SlotStatuses, SubTask, flattened, hierarchy
from dm.pipeline.policies.learner import Episode
from simulator import Scenario, simulate, train

TRAVEL = Scenario("travel")
UNIT = st.floats(0, 1)


def sub_tasks(task):
    return [task, *(below for child in task.children if isinstance(child, SubTask) for below in sub_tasks(child))]


def test_travel_has_the_seven_sub_tasks_of_table_3_and_each_sees_only_its_own_slots():
    ontology = TRAVEL.load().domain.ontology
    root, _, flight, _, _, hotel, _ = sub_tasks(hierarchy(ontology))
    assert (flight.slots, hotel.slots) == (("dep_city", "dest_city", "date", "time"), ("brand", "location"))
    belief = Belief(
        {"brand": {"A": 0.95}, "location": {"B": 0.95}}, shown={"brand": "A"}, repeats={"date": {"request": 2}}
    )
    for slot in belief.slots:
        belief.rank(slot)
    view = SlotStatuses(belief, ontology)
    assert (view.state(root), view.state(flight), view.state(hotel)) == ((0, 1), (0, 0, 0, 0, False), (2, 1, False))
    assert view.state(flattened(ontology)) == (0, 0, 0, 0, 0, 2, 0, 0, 2, 0, 1, 0)


def test_equations_1_and_2():
    assert linear_update([0.5, 0.3, 0.2], 0, 0.8, 0.1, 0) == pytest.approx([0.54, 0.276, 0.184])
    assert linear_update([0.5, 0.3, 0.2], 0, 0, 0.1, 0) == [0.5, 0.3, 0.2]
    assert linear_update([0.5, 0.3, 0.2], 0, 0, 0.1, 0.2) == pytest.approx([0.4, 0.34, 0.26])


@given(
    st.sampled_from(["linear", "pursuit"]),
    UNIT,
    UNIT,
    st.integers(1, 6),
    st.lists(st.tuples(st.integers(0, 99), st.floats(-200, 200)), min_size=1, max_size=40),
)
def test_an_automatons_chances_stay_a_distribution(scheme, alpha, beta, choices, trials):
    learner = make_policy("hla", scheme=scheme, alpha=alpha, beta=beta)
    for chosen, reward in trials:
        learner = learner.after(Episode([[0, choices]], [chosen % choices], [reward]))
        (cell,) = learner.table.values()
        assert min(cell.chances) >= 0 and sum(cell.chances) == pytest.approx(1)


def test_hla_comes_near_the_rules_in_250_dialogues_and_holds_only_the_states_that_it_visited():
    def reward(policy):
        return simulate(policy, TRAVEL, 200, 0, 5).reward / 200

    trained, _ = train(untrained := make_policy("hla"), TRAVEL, 250)
    assert reward(untrained) + 2 < reward(make_policy("tuned")) - 1 < reward(trained)
    assert (len(untrained.table), 20 < len(trained.table) < 300) == (0, True)


@pytest.mark.parametrize(("name", "settings"), [("hla", {"scheme": "linear", "alpha": 0.3}), ("hq", {}), ("q", {})])
def test_each_learns_and_is_the_same_once_saved_and_loaded(name, settings):
    trained, _ = train(untrained := make_policy(name, **settings), TRAVEL, 300)
    loaded = load_learner(trained.to_bytes(), "memory")
    assert loaded == trained
    assert simulate(loaded, TRAVEL, 100).reward > simulate(untrained, TRAVEL, 100).reward + 100


@pytest.mark.parametrize("name", ["hla", "hq", "q"])
@pytest.mark.parametrize("task", ["single", "staged"])
def test_the_hierarchy_is_derived_for_transit_too(tmp_path, name, task):
    options = ("--task", task, "--error-rate", 0.15, "--dialogues", 40)
    assert run_json("train", "--policy", name, *options, "--out", tmp_path / "policy.npz")["success"] > 0.4
    assert run_json("simulate", "--policy", tmp_path / "policy.npz", *options)["success"] > 0.4
