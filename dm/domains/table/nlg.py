"""A table domain's acts in words."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from numpy.random import Generator

from dm.chance import pick
from dm.domains.table.description import Description, language
from dm.pipeline.acts import Item
from dm.slots import ANY, Offer, Ontology

MAX_LISTED = 6  # a question lists the slot's values if there are no more than this

# What each reply may mention, besides the domain's noun and its slots.
BLANKS = {
    **dict.fromkeys(("request", "unknown", "no_value"), ("label",)),
    **dict.fromkeys(("confirm", "implconfirm"), ("phrases",)),
    "options": ("options",),
    "select": ("first", "second"),
    "inform": ("label", "value"),
    "offer": ("match", "phrases"),
    "closest": ("match", "phrases", "differences"),
}


class Nlg:
    def __init__(self, description: Description, ontology: Ontology, rng: Generator) -> None:
        self.description, self.ontology, self.rng = description, ontology, rng

    def say(self, acts: Sequence[Item], offer: Offer | None) -> str:
        return " ".join(self._sentence(list(items), offer) for _, items in groupby(acts, key=lambda item: item.act))

    def _sentence(self, items: list[Item], offer: Offer | None) -> str:
        act, slot, _ = items[0]
        if act == "offer" and offer:
            return self._offer(offer)
        if act == "inform":
            return " ".join(self._fact(item.slot, item.value) for item in items)
        if act == "request":
            return self._question(slot)
        if act == "select":
            first, second = (self._phrases([item[1:]]) for item in items)
            return self._fill(act, first=first, second=second)
        return self._fill(act, label=self._label(slot), phrases=self._phrases(item[1:] for item in items if item.value))

    def _offer(self, offer: Offer) -> str:
        """It names the query, so that the user can see what was misheard."""
        match, phrases = " and ".join(offer.record["titles"]), self._phrases(offer.query.items())
        if other := [pair for pair in offer.found.items() if offer.query.get(pair[0], ANY) not in (ANY, pair[1])]:
            return self._fill("closest", match=match, phrases=phrases, differences=self._phrases(other))
        return self._fill("offer", match=match, phrases=phrases)

    def _question(self, slot: str) -> str:
        question = self._fill("request", self.description.slots[slot].ask, label=self._label(slot), value="")
        values = self.ontology.slots[slot].values
        return question if len(values) > MAX_LISTED else f"{question} {self._fill('options', options=_listed(values))}"

    def _fact(self, slot: str, value: str) -> str:
        if not value:
            return self._fill("no_value", label=self._label(slot))
        return self._fill("inform", self.description.slots[slot].tell, label=self._label(slot), value=value)

    def _phrases(self, pairs: Iterable[tuple[str, str]]) -> str:
        return ", ".join(self._phrase(slot, value) for slot, value in pairs)

    def _phrase(self, slot: str, value: str) -> str:
        if value in (ANY, ""):
            return f"{value or 'no known'} {self._label(slot)}"
        return (self.description.slots[slot].phrase or "{label}: {value}").format(label=self._label(slot), value=value)

    def _label(self, slot: str) -> str:
        label = self.description.label(slot)
        return label if label[1:2].isupper() else label[:1].lower() + label[1:]

    def _fill(self, key: str, own: Sequence[str] = (), **blanks: str) -> str:
        wordings: Sequence[str] = own or self.description.replies.get(key) or language()["replies"][key]
        slots = _listed([self._label(slot) for slot in self.ontology.slots])
        return pick(self.rng, wordings).format(noun=self.description.noun, slots=slots, **blanks)


def _listed(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
