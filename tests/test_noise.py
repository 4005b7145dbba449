from collections import Counter

import numpy as np
import pytest
from conftest import run_json
from scipy import stats

from dm import Item
from dm.domains.transit.trips import new_york
from simulator.metadata.schema import Mix, Noise
from simulator.noise.channel import SILENCE, Channel

DOMAIN = new_york()
TIME, YES = Item("inform", "departure_time", "09:15"), Item("affirm")
SURE_OF_THE_ACT = (1000, 0.001)


def heard(item, error_rate, count=6000, confusions="uniform", **model):
    channel, rng = Channel(DOMAIN, error_rate, Noise(**model), confusions), np.random.default_rng(0)
    return [channel.hear([item], rng).nbest for _ in range(count)]


def kinds(lists, truth):
    def kind(nbest):
        items = [item for item, _ in nbest]
        return (
            "silence"
            if items == [SILENCE]
            else "top"
            if items[0] == truth
            else "lower"
            if truth in items
            else "missing"
        )

    return pytest.approx({name: count / len(lists) for name, count in Counter(map(kind, lists)).items()}, abs=0.02)


@pytest.mark.parametrize("e", [0.15, 0.3, 0.5])
def test_the_thesis_rates(e):
    values = heard(TIME, e)
    assert kinds(values, TIME) == {"top": 1 - 1.4 * e, "lower": 0.4 * e, "missing": e}
    assert kinds(heard(YES, e), YES) == {"top": 1 - e / 2, "lower": e / 2}
    assert stats.chisquare(list(Counter(map(len, values)).values())).pvalue > 0.01
    assert all(sum(dict(nbest).values()) <= 1 for nbest in values)


def test_with_no_errors_the_truth_is_certain():
    assert heard(TIME, 0, 1) == [[(TIME, 1.0)]]


def test_all_four_kinds_of_confusion_happen_to_values_and_to_acts():
    mix = Mix(offlist=0.4, onlist=0.6, silence=0.5)
    assert kinds(heard(TIME, 0.5, values=mix), TIME) == {"top": 0.31, "lower": 0.24, "missing": 0.2, "silence": 0.25}
    assert kinds(heard(YES, 0.5, acts=mix), YES) == {"top": 0.4, "lower": 0.15, "missing": 0.2, "silence": 0.25}
    denials = heard(TIME, 1, 50, values=Mix(), acts=Mix(offlist=1), confused_acts={"inform": ["deny"]})
    assert {nbest[0].item for nbest in denials} == {TIME._replace(act="deny")}


@pytest.mark.parametrize(
    ("mix", "alpha"), [(Mix(), (6, 1, 3)), (Mix(onlist=1), (2.5, 1, 2.5)), (Mix(offlist=1), (3, 1, 6))]
)
def test_scores_follow_the_dirichlet_of_table_4_6(mix, alpha):
    lists = [nbest for nbest in heard(TIME, 1, 2000, values=mix, correct_act=SURE_OF_THE_ACT) if len(nbest) > 1]
    top, rest = np.array([(nbest[0].score, sum(score for _, score in nbest[1:])) for nbest in lists]).T
    for part, weight in zip((top, rest, 1 - top - rest), alpha, strict=True):
        assert stats.kstest(part, stats.beta(weight, sum(alpha) - weight).cdf).pvalue > 0.005


def test_an_acts_score_follows_its_beta():
    scores = [nbest[0].score for nbest in heard(Item("hello"), 0.3, 2000)]
    assert stats.kstest(scores, stats.beta(6, 1).cdf).pvalue > 0.01


def test_ranks_and_their_scores_follow_the_beta():
    lists = [nbest for nbest in heard(TIME, 1, values=Mix(onlist=1)) if len(nbest) == 5]
    shares = np.diff(stats.beta(0.75, 1.5).cdf(np.linspace(0, 1, 5)))
    ranks = np.bincount([[item for item, _ in nbest].index(TIME) for nbest in lists])
    assert ranks[0] == 0
    assert stats.chisquare(ranks[1:], shares * len(lists)).pvalue > 0.01
    lower = np.array([score for _, score in lists[0][1:]])
    assert lower / lower.sum() == pytest.approx(shares)


def test_values_that_sound_alike_are_confused_most():
    def mistakes(item, confusions):
        return Counter(nbest[0].item.value for nbest in heard(item, 1, 600, confusions))

    zoo = Item("inform", "to", "Bronx Zoo")
    assert any("Bronx" in name or "Zoo" in name for name, _ in mistakes(zoo, "sound").most_common(2))
    assert "09:50" in dict(mistakes(TIME, "sound").most_common(8))
    assert len(mistakes(TIME, "sound")) <= 30 < 200 < len(mistakes(TIME, "uniform"))
    assert kinds(heard(TIME, 0.3, confusions="sound"), TIME) == {"top": 0.58, "lower": 0.12, "missing": 0.3}


def test_the_realised_rate_is_counted_and_reported():
    channel, rng = Channel(DOMAIN, 0.3, Noise()), np.random.default_rng(0)
    assert np.mean([channel.hear([TIME, YES], rng).misheard for _ in range(4000)]) == pytest.approx(
        0.42 + 0.15, abs=0.03
    )
    result = run_json("simulate", "--error-rate", 0.3, "--dialogues", 100)
    assert (result["error_rate"], result["concept_error_rate"]) == (0.3, pytest.approx(0.28, abs=0.04))
