"""A Bayesian tracker. It weighs each N-best list by how such lists come about, and reads the user's reactions.

A value that turns up twice is very probably right, even with low scores. A value that the user lets pass is
probably right too, and one that they come back to is probably wrong.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import exp, log, prod

from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.belief import Belief
from dm.slots import TASK, Ontology

Values = dict[str, float]

# Log-odds of the truth being on top of a list, and lower in it, against its being missing. The terms are those of
# `list_features`. benchmarks/channel.py fits them.
TOP_OF_ONE = (-2.32, -0.18, -6.23)
TOP_OF_SEVERAL = (1.26, 2.52, -2.82)
LOWER = (-3.22, -0.29, -3.64)
YES_OR_NO = (1.92, 1.09, -0.12)  # that the higher of affirm and negate is what was said

CONFUSABLE = 40  # however many values a slot has, one is misheard as about this many
CHANGE_OF_MIND = 0.02  # the least mass that is kept for values not yet heard
# The chance that a user names a slot although the system showed it right: to repeat it, or for a new goal.
REPEATED, REPLACED = 0.03, 0.15
LET_PASS = 0.05  # the chance that a user says nothing of a wrong value
SKIMMED = 0.25  # the same for `track_warily`, of a value that the system only repeats in passing
CARRIED_OVER = 0.3  # the chance that a new goal keeps a value of the last one
OTHER_TASK = 0.01  # before any evidence

_SHOWING = ("confirm", "implconfirm", "offer", "no_match")
_NO_REACTION = {"null", "silence", "repeat", "help", "negate", "deny", "hello"}


def track(
    belief: Belief, nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology, skimmed: float = LET_PASS
) -> None:
    """Update the belief by Bayes' rule, from one turn's N-best list and the system's last turn."""
    lists: dict[str, dict[str, Values]] = {"inform": defaultdict(dict), "deny": defaultdict(dict)}
    answers: Values = {}
    for (act, slot, value), score in nbest:
        if act in lists and value and slot in ontology.slots:
            lists[act][slot][value] = score
        elif act in ("affirm", "negate"):
            answers[act] = score
    informed, denied = lists["inform"], lists["deny"]
    shown = {item.slot: item for item in system if item.act in _SHOWING and item.slot in ontology.slots}
    confirmed = [item for item in shown.values() if item.act == "confirm"] if answers else []
    named = [*informed, *(slot for slot in denied if slot not in informed)]
    belief.begin_turn([*named, *(item.slot for item in confirmed)])
    belief.forget_rivals(informed, ontology)
    _count_repeats(belief, named, shown, system)
    belief.shown |= {slot: item.value for slot, item in shown.items()}

    for _, slot, value in confirmed:
        yes = _chance_of_yes(answers)
        values = belief.slots.setdefault(slot, {})
        values.setdefault(value, _unheard(values) / 2)  # the system may suggest a value that nobody has said
        _reweigh(values, {value: yes}, 1 - yes)
    for slot in named:
        if slot not in belief.slots:
            belief.slots[slot] = {ontology.slots[slot].default: 1 - OTHER_TASK} if slot == TASK else {}
        standing = shown[slot].value if slot in shown else belief.settled.pop(slot, "")
        _take_in(belief.slots[slot], standing, informed.get(slot), denied.get(slot), len(ontology.slots[slot].values))
    passed = [item for slot, item in shown.items() if slot not in belief.before and item.act != "confirm"]
    if not belief.before and answers and (yes := _chance_of_yes(answers)) < 0.5:
        _blame(belief, passed, yes)
        _count_repeats(belief, [item.slot for item in passed], shown, system)
    elif named or any(item.act not in _NO_REACTION for item, _ in nbest):
        for act, slot, value in passed:
            _reweigh(belief.slots.get(slot, {}), {value: 1}, skimmed if act == "implconfirm" else LET_PASS)
    for slot in (*belief.before, *(item.slot for item in passed)):
        belief.rank(slot)


def track_warily(belief: Belief, nbest: Sequence[Hypothesis], system: Sequence[Item], ontology: Ontology) -> None:
    """Track as `track` does, but read less into silence, and doubt the values that a new goal leaves from the last."""
    track(belief, nbest, system, ontology, SKIMMED)
    was_met = bool(system) and system[-1].act == "inform"  # the user had moved on to details
    if was_met and len(belief.before) >= (min(len(ontology.required), 2) or 1):
        for slot in ontology.searchable:
            if slot in belief.slots and slot not in belief.before:
                belief.slots[slot] = {value: p * CARRIED_OVER for value, p in belief.slots[slot].items()}
                belief.rank(slot)


def list_features(top: float, rest: float) -> tuple[float, float, float]:
    """Compute the terms of the log-odds, from a list's top score and the sum of its others."""
    return 1, log(max(top, 1e-9)), log(max(1 - top - rest, 1e-9))


def _odds(weights: tuple[float, float, float], features: tuple[float, float, float]) -> float:
    return exp(weights[0] + weights[1] * features[1] + weights[2] * features[2])


def _likelihoods(scores: Values) -> tuple[Values, float]:
    """From the list alone: the chance that each listed value is the truth, and that none is."""
    first = max(scores, key=scores.__getitem__)
    if scores[first] >= 1:  # no noise, so there is one value unless the user really said several
        return dict.fromkeys(list(scores)[-1:], 1.0), 0.0
    rest = sum(scores.values()) - scores[first]
    features = list_features(scores[first], rest)
    top, lower = (_odds(TOP_OF_SEVERAL, features), _odds(LOWER, features)) if rest else (_odds(TOP_OF_ONE, features), 0)
    total = 1 + top + lower
    chances = {value: lower / total * score / (rest or 1) for value, score in scores.items()}
    return chances | {first: top / total}, 1 / total


def _chance_of_yes(answers: Values) -> float:
    heard = max(answers, key=answers.__getitem__)
    odds = _odds(YES_OR_NO, list_features(answers[heard], sum(answers.values()) - answers[heard]))
    right = 1.0 if answers[heard] >= 1 else odds / (1 + odds)
    return right if heard == "affirm" else 1 - right


def _take_in(values: Values, standing: str, informed: Values | None, denied: Values | None, size: int) -> None:
    """What the user said of one slot, for which the system had shown or acted on the value `standing`."""
    if denied and (max(denied.values()) >= 1 or not standing):
        chances, _ = _likelihoods(denied)
        _reweigh(values, {value: 1 - chances.get(value, score) for value, score in denied.items()}, 1)
    elif standing in values:
        # Slot names are never misheard, so even a garbled denial is about the value that was shown.
        _reweigh(values, {standing: REPEATED**2 if denied else REPEATED}, 1, REPLACED * values[standing])
    if informed:
        chances, missing = _likelihoods(informed)
        unheard = max(_unheard(values), CHANGE_OF_MIND)
        fresh = [value for value in chances if not values.get(value)]
        pool = max(min(size - len(values), CONFUSABLE), len(fresh), 1)
        values |= dict.fromkeys(fresh, unheard / pool)
        others = min(size, CONFUSABLE) - len(chances)
        _reweigh(values, chances, missing / others if others > 0 else 0, unheard=unheard * (1 - len(fresh) / pool))


def _blame(belief: Belief, shown: list[Item], yes: float) -> None:
    """A bare no says that something is wrong. A value is the more to blame, the surer the others are."""
    chances = {slot: belief.slots.get(slot, {}).get(value, 0.0) for _, slot, value in shown}
    for _, slot, value in shown:
        others_right = prod(p for other, p in chances.items() if other != slot)
        _reweigh(belief.slots.get(slot, {}), {value: 1 - others_right * (1 - max(yes, LET_PASS))}, 1)


def _reweigh(values: Values, these: Values, others: float, added: float = 0, unheard: float | None = None) -> None:
    """Bayes' rule, with the likelihood of `these` values and of all `others`. `added` goes to values not yet heard."""
    total = (_unheard(values) if unheard is None else unheard) * others + added
    for value, p in values.items():
        values[value] = p = p * these.get(value, others)
        total += p
    for value, p in list(values.items()):
        if p > 1e-6 * total:
            values[value] = p / total
        else:
            del values[value]


def _unheard(values: Values) -> float:
    return max(1 - sum(values.values()), 1e-4)


def _count_repeats(belief: Belief, named: list[str], shown: dict[str, Item], system: Sequence[Item]) -> None:
    if system and system[-1].act == "inform":  # the user had moved on to details, so that goal was met
        belief.repeats.clear()
    for slot in named if system else ():
        counts = belief.repeats.setdefault(slot, {})
        act = shown[slot].act if slot in shown else system[-1].act
        counts[act] = counts.get(act, 0) + 1
