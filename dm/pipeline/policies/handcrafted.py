"""The thesis's rules: a value counts once it reaches 0.8."""

from numpy.random import Generator

from dm.chance import weighted
from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy, answers, confirm, heard_anew, offer, select
from dm.pipeline.thesis_ontology import thesis_settings
from dm.slots import TASK, Ontology

ACCEPT = 0.8
CONSIDER = 0.4
MOVED = 0.1
ASK_OPENER = 0.1
FILLERS = {"help": 0.1, "reqmore": 0.1, "not_understood": 0.1, "ask_repeat": 0.23, "silence": 0.47}


class Handcrafted(Policy):
    """The thesis's rules: select between close values, confirm a doubtful one, and offer once all are accepted."""

    tracker = "thesis"

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        if question := _doubt(belief):
            return _with_news(belief, question)
        if task := accepted_aside(belief, ontology):
            return Decision([Item("offer", TASK, task), *offer(belief, ontology.asides[task], ACCEPT)])
        if belief.requests and (reply := _to_requests(belief, ontology)):
            return Decision(reply)
        if missing := [slot for slot in ontology.required if belief.best(slot)[1] < ACCEPT]:
            slot = draw_opener(belief, ontology, rng) or missing[-1]
            return _with_news(belief, [Item("request", slot)])
        if not (query := offer(belief, ontology, ACCEPT)):
            return _with_news(belief, [Item("request", _most_likely(belief, ontology))])
        if thesis_settings(ontology).single_goal and not _has_moved(belief):
            return Decision([Item(weighted(rng, FILLERS))])
        return Decision(query)


def accepted_aside(belief: Belief, ontology: Ontology) -> str:
    """The side task, such as the weather, that the user has clearly come for; or ""."""
    task, p = belief.best(TASK)
    return task if p >= ACCEPT and task in ontology.asides else ""


def draw_opener(belief: Belief, ontology: Ontology, rng: Generator) -> str:
    """The optional slot that the thesis's system now and then asks for while nothing is accepted; otherwise ""."""
    opener = thesis_settings(ontology).opener
    is_start = opener and all(belief.best(slot)[1] < ACCEPT for slot in (*ontology.required, opener))
    return opener if is_start and rng.random() < ASK_OPENER else ""


def _doubt(belief: Belief) -> list[Item]:
    doubtful, highest = "", 0.0
    for slot, ((_, p), (_, rival)) in belief.top.items():
        if rival > CONSIDER:
            return select(belief, slot)
        if CONSIDER <= p < ACCEPT and p > highest:
            doubtful, highest = slot, p
    return confirm(belief, doubtful) if doubtful else []


def _to_requests(belief: Belief, ontology: Ontology) -> list[Item]:
    if belief.settled and belief.requests.get("alternative", 0) > ACCEPT:
        return [Item("offer", *pair) for pair in belief.settled.items()]
    return answers(belief, ontology, ACCEPT)


def _with_news(belief: Belief, question: list[Item]) -> Decision:
    return Decision(heard_anew(belief, question[0].slot, ACCEPT) + question)


def _most_likely(belief: Belief, ontology: Ontology) -> str:
    return max(ontology.searchable, key=lambda slot: belief.best(slot)[1])


def _has_moved(belief: Belief) -> bool:
    return any(
        belief.best(slot)[0] != value or abs(belief.best(slot)[1] - p) > MOVED
        for slot, (value, p) in belief.before.items()
    )
