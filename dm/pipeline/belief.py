"""What the system believes the user wants: for each slot, a distribution over values."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import field

from dm.pipeline.acts import Hypothesis, Item
from dm.saved_state import SavedState
from dm.slots import Ontology

Guess = tuple[str, float]  # a value and its probability

NO_GUESS: Guess = ("", 0.0)


class Belief(SavedState):
    """What the system believes the user wants: a distribution over each slot's values. A policy decides from it.

    Example:
        value, p = belief.best("to")
        acts = [Item("confirm", "to", value)] if 0 < p < 0.8 else [Item("request", "to")]
    """

    slots: dict[str, dict[str, float]] = field(default_factory=dict)  # what is left of 1 is on values not yet heard
    top: dict[str, tuple[Guess, Guess]] = field(default_factory=dict)  # each slot's two likeliest values
    before: dict[str, Guess] = field(default_factory=dict)  # of the slots this turn touched, the old best
    led: dict[str, str] = field(default_factory=dict)  # and the old likeliest
    settled: dict[str, str] = field(default_factory=dict)  # the values that the system has acted on
    # By slot, then by the system's act: how often that act has made the user say the slot, for this goal.
    repeats: dict[str, dict[str, int]] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # the value that the user was last shown for each slot
    requests: dict[str, float] = field(default_factory=dict)  # questions that the manager leaves to the policy

    def best(self, slot: str) -> Guess:
        """A slot's likeliest value and its probability; ("", 0.0) if none has been heard."""
        return self.top[slot][0] if slot in self.top else NO_GUESS

    def second(self, slot: str) -> Guess:
        """A slot's second likeliest value and its probability; ("", 0.0) if it has none."""
        return self.top[slot][1] if slot in self.top else NO_GUESS

    def likeliest(self, slot: str) -> str:
        """The best value, if it is likelier than that the right one has not been heard."""
        value, p = self.best(slot)
        return value if p > 0.5 or (p and p > 1 - sum(self.slots[slot].values())) else ""

    def begin_turn(self, touched: Iterable[str]) -> None:
        """Note how these slots stood, before a turn changes them."""
        self.before, self.led = {}, {}
        for slot in touched:
            if slot in self.top:
                self.before[slot], self.led[slot] = self.top[slot][0], self.likeliest(slot)
            else:
                self.before[slot], self.led[slot] = NO_GUESS, ""

    def rank(self, slot: str) -> None:
        """Bring a slot's two likeliest values up to date with its distribution."""
        first = second = NO_GUESS
        for guess in self.slots.get(slot, {}).items():
            if guess[1] > second[1]:
                first, second = (guess, first) if guess[1] > first[1] else (first, guess)
        self.top[slot] = first, second

    def forget(self, slot: str) -> None:
        """Drop all that is believed of a slot."""
        for table in (self.slots, self.top, self.settled):
            table.pop(slot, None)

    def forget_rivals(self, informed: Iterable[str], ontology: Ontology) -> None:
        """Drop each slot that an informed one replaces, as an arrival time does a departure time."""
        slots = list(informed)
        for slot in slots:
            if (rival := ontology.slots[slot].rival) and rival not in slots:
                self.forget(rival)


# Moves a belief on by one turn's N-best list, given the system's last turn.
Tracker = Callable[[Belief, Sequence[Hypothesis], Sequence[Item], Ontology], None]
