"""A table domain's acts in words."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from numpy.random import Generator

from dm.chance import pick
from dm.domains.table.description import language
from dm.domains.table.english import is_plural
from dm.domains.table.rows import TableRows
from dm.domains.table.wordings import example_wish
from dm.pipeline.acts import Item
from dm.slots import ANY, Offer

MAX_LISTED = 6  # a question lists the slot's values if there are no more than this

# What each reply may mention, besides the domain's noun and its slots.
BLANKS = {
    **dict.fromkeys(("request", "request_yes_or_no", "unknown", "no_value"), ("label", "Label")),
    **dict.fromkeys(("inform", "inform_plural", "inform_count", "inform_plainly"), ("label", "Label", "value")),
    **dict.fromkeys(("confirm", "implconfirm"), ("phrases",)),
    "options": ("options",),
    "example": ("example",),
    "hint_details": ("details",),
    "select": ("first", "second"),
    "offer": ("match", "phrases"),
    "closest": ("match", "phrases", "differences"),
}
_NOT_A_NOUN = re.compile(language()["not_a_noun"])


class TableNlg:
    """The template NLG of a table domain, for one reply."""

    def __init__(self, rows: TableRows, rng: Generator) -> None:
        self.rows = rows
        self.description = rows.description
        self.ontology = rows.ontology
        self.rng = rng

    def say(self, acts: Sequence[Item], offer: Offer | None) -> str:
        """A sentence or two for each kind of act."""
        groups = [list(items) for _, items in groupby(acts, key=lambda item: item.act)]
        sentences = [self._sentence(items, offer) for items in groups]
        if len(acts) > 1 and acts[0].act == "not_understood" and acts[1].act != "hint":
            sentences.insert(1, self._hint(None))
        if len(acts) > 1 and acts[0].act == "unknown" and len(self.ontology.slots[acts[0].slot].values) > MAX_LISTED:
            sentences.append(self._fill("example", example=example_wish(self.rows, [acts[0].slot])))
        return " ".join(sentences)

    def _sentence(self, items: list[Item], offer: Offer | None) -> str:
        act, slot, _ = items[0]
        if act == "offer" and offer:
            return self._offer(offer)
        if act == "inform":
            return " ".join(self._fact(item.slot, item.value) for item in items)
        if act == "request":
            return self._question(slot)
        if act == "hint":
            return self._hint(offer)
        if act == "select":
            first, second = (self._phrases([item[1:]]) for item in items)
            return self._fill(act, first=first, second=second)
        return self._fill(act, slot, phrases=self._phrases(item[1:] for item in items if item.value))

    def _hint(self, offer: Offer | None) -> str:
        """What can be searched by, with an example; and what can be asked, once there is an offer."""
        hint = f"{self._fill('hint')} {self._fill('example', example=example_wish(self.rows, self.ontology.slots))}"
        titles = " ".join(table.describe for table in self.description.tables)
        others = [slot for slot in self.ontology.requestable if slot not in self.ontology.slots]
        details = [self._noun(slot) for slot in others if f"{{{slot}}}" not in titles][:MAX_LISTED]
        return f"{hint} {self._fill('hint_details', details=_listed(details))}" if offer and details else hint

    def _offer(self, offer: Offer) -> str:
        """It names the query, so that the user can see what was misheard."""
        match, phrases = " and ".join(offer.record["titles"]), self._phrases(offer.query.items())
        if unmet := self.rows.unmet(offer):
            differences = self._phrases(pair for pair in offer.found.items() if pair[0] in unmet)
            return self._fill("closest", match=match, phrases=phrases, differences=differences)
        return self._fill("offer", match=match, phrases=phrases)

    def _question(self, slot: str) -> str:
        own = self.description.slots[slot].ask
        if self.rows.columns[slot].type == "yes/no":
            return self._fill("request_yes_or_no", slot, own, value="")
        question = self._fill("request", slot, own, value="")
        if len(values := self.ontology.slots[slot].values) > MAX_LISTED:
            return question
        return f"{question} {self._fill('options', options=_listed([self.rows.show(slot, v) for v in values]))}"

    def _fact(self, slot: str, value: str) -> str:
        if not value:  # "I have no internet for it" would be taken for a no
            is_plain = self._grammar(slot, "?") == "inform_plainly"
            return self._fill("inform_plainly", slot, value="not known") if is_plain else self._fill("no_value", slot)
        value = self.rows.show(slot, value)
        sentence = self._fill(self._grammar(slot, value), slot, self.description.slots[slot].tell, value=value)
        return sentence.removesuffix(".") if sentence.endswith(f"{value}.") and value[-1] in ".!?" else sentence

    def _grammar(self, slot: str, value: str) -> str:
        """The reply that suits the slot's label: "Its price is", "Its hours are", "It has 168 seats", "Wifi: yes"."""
        label, column = self._label(slot), self.rows.columns[slot]
        if column.type == "yes/no" or _NOT_A_NOUN.search(label):
            return "inform_plainly"
        if not is_plural(re.split(r" (?:per|of|in|for|to) | \(", label)[0]):
            return "inform"
        is_a_count = column.type == "number" and not column.unit and value != "1" and value[-1].isdigit()
        return "inform_count" if is_a_count else "inform_plural"

    def _phrases(self, pairs: Iterable[tuple[str, str]]) -> str:
        return ", ".join(self._phrase(slot, value) for slot, value in pairs)

    def _phrase(self, slot: str, value: str) -> str:
        if value in (ANY, ""):
            return f"{value or 'no known'} {self._label(slot)}"
        phrase = self.description.slots[slot].phrase or "{label}: {value}"
        return phrase.format(label=self._label(slot), value=self.rows.show(slot, value))

    def _label(self, slot: str) -> str:
        label = self.description.label(slot)
        return label if any(map(str.isupper, label.partition(" ")[0][1:])) else label[:1].lower() + label[1:]

    def _noun(self, slot: str) -> str:
        """A label such as "Near" cannot follow "which", but the first of its slot's other words can."""
        words = self.description.slots[slot].words if slot in self.description.slots else []
        is_text = words and self.rows.columns[slot].type != "yes/no"
        return words[0] if is_text and _NOT_A_NOUN.search(self._label(slot)) else self._label(slot)

    def _fill(self, key: str, slot: str = "", own: Sequence[str] = (), **blanks: str) -> str:
        wordings: Sequence[str] = own or self.description.replies.get(key) or language()["replies"][key]
        label = self._label(slot) if "value" in blanks and key != "request" else self._noun(slot)
        blanks |= {"label": label, "Label": self.description.label(slot), "noun": self.description.noun}
        return pick(self.rng, wordings).format(slots=_listed(list(map(self._noun, self.ontology.slots))), **blanks)


def _listed(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
