"""A simulated user's items as typed text, in varied words and with typos."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.chance import pick
from dm.pipeline.acts import Item
from dm.slot_domain import SlotDomain
from dm.slots import TASK
from simulator.metadata.schema import Metadata

BARE_ANSWER = 0.6  # the chance of answering a question with little more than the value
LOWER_CASE = 0.5
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


class Typist:
    """Types a simulated user's items, by the metadata's phrasings."""

    def __init__(self, domain: SlotDomain, metadata: Metadata, rng: Generator) -> None:
        self.domain = domain
        self.phrasings = metadata.phrasings
        self.typos = metadata.user.typos
        self.rng = rng
        self.slips: set[str] = set()  # the messages in which it put a typo, or said nothing, on purpose

    def type(self, items: Sequence[Item], system: Sequence[Item]) -> str:
        """Put a turn's items into words, in answer to the system's last turn."""
        facts = [item for item in items if item.act == "inform" and item.slot != TASK]
        clauses = [self._phrase(item) for item in items if item not in facts]
        is_asked = len(facts) == len(items) == 1 and Item("request", facts[0].slot) in system
        if is_asked and self.rng.random() < BARE_ANSWER:
            clauses.append(self._fill("answer", facts[0]))
        elif facts:
            lead = pick(self.rng, self.phrasings["lead"]) if not clauses else ""
            clauses.append(f"{lead} {pick(self.rng, (' ', ', ')).join(map(self._phrase, facts))}")
        text = ", ".join(clauses)
        text = text.lower() if self.rng.random() < LOWER_CASE else text
        typed = " ".join(map(self._with_typo, text.split())) or "..."
        if typed.split() != text.split() or all(item.act == "null" for item in items):
            self.slips.add(typed)
        return typed

    def _phrase(self, item: Item) -> str:
        keys = (str(item), f"{item.act}({item.slot})", item.act)
        return self._fill(next((key for key in keys if key in self.phrasings), "null"), item)

    def _fill(self, key: str, item: Item) -> str:
        value = item.value and self.domain.show(item.slot, item.value)
        label = item.slot and self.domain.label(item.slot).lower()
        phrasing = pick(self.rng, self.phrasings[key])
        wording = pick(self.rng, self.domain.wordings(item)) if "{wording}" in phrasing and item.slot else ""
        return phrasing.format(value=value, label=label, wording=wording)

    def _with_typo(self, word: str) -> str:
        """A letter is dropped, doubled, swapped with the next, or missed for its neighbour on the keyboard."""
        if self.rng.random() >= self.typos or len(word) < 3 or not word.isalpha():
            return word
        at = pick(self.rng, range(1, len(word) - 1))
        letter, following = word[at], word[at + 1]
        row = next((row for row in _KEY_ROWS if letter in row), 2 * letter)
        neighbour = row[abs(row.index(letter) - 1)]
        slips = (following, 2 * letter + following, following + letter, neighbour + following)
        return word[:at] + pick(self.rng, slips) + word[at + 2 :]
