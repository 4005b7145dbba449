"""The Bayesian tracker. The thesis's is tested with the conversations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dm import Belief, Item
from dm.pipeline.acts import Hypothesis, read_items
from dm.pipeline.trackers import TRACKERS
from simulator import Scenario
from simulator.noise.channel import Channel

SIMULATION = Scenario().load()
ONTOLOGY = SIMULATION.domain.ontology


def track(belief, system, *scored):
    TRACKERS["bayes"](
        belief, [Hypothesis(Item.read(item), score) for item, score in scored], read_items(system), ONTOLOGY
    )
    return belief


def unsure():
    return track(Belief(), "hello()", ("inform(from=A)", 0.4), ("inform(to=B)", 0.35), ("inform(to=C)", 0.1))


def test_its_probabilities_are_calibrated():
    channel, rng = Channel(SIMULATION.domain, 0.3, SIMULATION.metadata.noise), np.random.default_rng(0)
    beliefs = [Belief() for _ in range(3000)]
    for belief in beliefs:
        TRACKERS["bayes"](belief, channel.hear([Item("inform", "departure_time", "08:00")], rng).nbest, [], ONTOLOGY)
    right, p = np.array([(value == "08:00", p) for value, p in (b.best("departure_time") for b in beliefs)]).T
    for band in (p < 0.4, (p >= 0.4) & (p < 0.8), p >= 0.8):
        assert right[band].mean() == pytest.approx(p[band].mean(), abs=0.07)


def test_a_value_heard_twice_beats_a_louder_one_heard_once():
    assert track(unsure(), "request(to)", ("inform(to=D)", 0.4), ("inform(to=C)", 0.1)).best("to")[0] == "C"


def test_a_value_that_is_let_pass_rises_and_one_that_is_corrected_falls():
    belief = track(unsure(), "offer(from=A) & offer(to=B)", ("negate", 0.8), ("inform(to=D)", 0.2))
    assert belief.best("from")[1] > 0.9 > unsure().best("from")[1]
    assert belief.slots["to"]["B"] < 0.05
    assert belief.repeats["to"] == {"hello": 1, "offer": 1}


def test_a_garbled_denial_is_about_the_value_that_was_shown():
    assert track(unsure(), "confirm(to=B)", ("deny(to=Z)", 0.5)).best("to")[0] == "C"


def test_a_bare_no_falls_most_on_the_least_sure_value():
    before = track(unsure(), "confirm(from=A)", ("affirm", 0.9))
    sure, doubtful = before.best("from")[1], before.slots["to"]["B"]
    after = track(before, "offer(from=A) & offer(to=B)", ("negate", 0.9))
    assert after.slots["to"]["B"] / doubtful < 0.5 < 0.9 < after.best("from")[1] / sure


ITEMS = st.sampled_from(["affirm", "negate", "null", *(f"{a}(to={v})" for a in ("inform", "deny") for v in "ABC")])
SYSTEM = st.sampled_from(["request(to)", "confirm(to=A)", "implconfirm(to=B)", "offer(to=A) & offer(from=B)"])


@given(st.lists(st.tuples(SYSTEM, st.dictionaries(ITEMS, st.floats(0, 1), min_size=1, max_size=4)), max_size=8))
def test_a_belief_stays_a_distribution(turns):
    belief = Belief()
    for system, scored in turns:
        chances = track(belief, system, *scored.items()).slots.get("to", {}).values()
        assert all(p >= 0 for p in chances) and sum(chances) <= 1 + 1e-9


def after_a_turn(tracker, belief, system, *said):
    TRACKERS[tracker](belief, [Hypothesis(Item.read(item), 1.0) for item in said], read_items(system), ONTOLOGY)
    return belief


def test_the_wary_tracker_reads_less_into_silence():
    trusting, wary = (
        after_a_turn(name, unsure(), "implconfirm(to=B) & request(from)", "inform(from=A)").best("to")[1]
        for name in ("bayes", "wary")
    )
    assert trusting > wary + 0.1 > unsure().best("to")[1] + 0.2


@pytest.mark.parametrize(
    ("said", "kept"), [(["inform(from=C)", "inform(to=D)"], 0.3), (["inform(to=D)"], 1), (["request(stops)"], 1)]
)
def test_the_wary_tracker_doubts_what_a_new_goal_leaves_from_the_last(said, kept):
    belief = after_a_turn("wary", Belief(), "hello()", "inform(from=A)", "inform(to=B)", "inform(vehicle=bus)")
    assert after_a_turn("wary", belief, "inform(duration=5)", *said).best("vehicle") == ("bus", pytest.approx(kept))
