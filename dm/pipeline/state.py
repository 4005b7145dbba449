"""Where a conversation stands, between turns."""

from datetime import datetime

from msgspec import field

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.saved_state import SavedState
from dm.slots import Offer, Query

GREETING, WHAT_TO_CHANGE = Item("hello"), Item("what_to_change")
QUESTIONS = ("request", "confirm", "select", "disambiguate", "which_end")

Heard = dict[tuple[str, str], str]  # (act, slot) -> the likeliest value


class Aside(SavedState):
    """A question on another topic, such as the weather."""

    task: str
    belief: Belief = field(default_factory=Belief)
    offer: Offer | None = None
    is_open: bool = True  # until the user goes back to the main task


class State(SavedState):
    """All that the manager remembers between turns."""

    now: datetime
    belief: Belief = field(default_factory=Belief)
    said: list[Item] = field(default_factory=lambda: [GREETING])
    offer: Offer | None = None  # the offer that stands
    looked_up: Query | None = None  # the last query, for as long as the user has not departed from it
    wanted: list[str] = field(default_factory=list)  # details asked for and not yet given
    aside: Aside | None = None  # the latest

    @property
    def offer_in_hand(self) -> Offer | None:
        """The offer that the system's last turn is about."""
        return self.aside.offer if self.aside and self.aside.is_open else self.offer

    def offer_for(self, task: str | None) -> Offer | None:
        """Find the offer that stands for a side task, or else for the main one."""
        return self.aside.offer if self.aside and self.aside.task == task else self.offer

    def restart(self) -> None:
        """Forget everything but the clock."""
        self.belief, self.said, self.wanted = Belief(), [], []
        self.offer = self.looked_up = self.aside = None
