"""A policy of your own. In this folder: crowdstage simulate --policy cautious:Cautious --set threshold=0.9"""

from numpy.random import Generator

from dm import Belief, Item, Ontology


class Cautious:
    """It confirms every value that it is not sure of, and only then makes an offer."""

    def __init__(self, threshold: float = 0.7) -> None:
        self.threshold = threshold

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> list[Item]:
        heard = {slot: belief.best(slot) for slot in ontology.searchable if belief.best(slot)[0]}
        for slot in ontology.required or ([] if heard else ontology.searchable):
            if slot not in heard:
                return [Item("request", slot)]
        for slot, (value, chance) in heard.items():
            if chance < self.threshold:
                return [Item("confirm", slot, value)]
        return [Item("offer", slot, value) for slot, (value, _) in heard.items()]
