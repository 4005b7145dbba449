"""What the SLU is given besides the text."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from dm.domains.transit.ontology import PLACE_SLOTS
from dm.pipeline.acts import Item
from dm.pipeline.state import GREETING, QUESTIONS
from dm.slots import NO_BELIEF, Believed, Query

_BEFORE_AN_OFFER = frozenset({GREETING.act, "implconfirm", *QUESTIONS})
_RESTATING = ("implconfirm", "offer", "no_match")


class TurnContext(NamedTuple):
    """What a turn is read against: the system's last turn, the story's clock and the trip in hand."""

    system: Sequence[Item]  # its last turn
    now: datetime | None  # in the story
    question: list[Item]
    asked: str  # the slot that the question is about
    follows_offer: bool
    trip: Query  # the trip in hand: what the system believes, or has just said

    @classmethod
    def after(cls, system: Sequence[Item], now: datetime | None, believed: Believed = NO_BELIEF) -> "TurnContext":
        """The context of the turn that answers `system`."""
        question = [item for item in system if item.act in QUESTIONS]
        follows_offer = not _BEFORE_AN_OFFER.issuperset([item.act for item in system])
        trip = {slot: max(values, key=values.__getitem__, default="") for slot, values in believed.items()}
        trip |= {item.slot: item.value for item in system if item.act in _RESTATING}
        return cls(system, now, question, question[0].slot if question else "", follows_offer, trip)

    @property
    def places(self) -> dict[str, str]:
        """The places in the conversation, each with its role: those of the trip, and any just asked about."""
        named = [(slot, self.trip.get(slot)) for slot in PLACE_SLOTS] + [item[1:] for item in self.question]
        return {value: slot for slot, value in named if value and slot in PLACE_SLOTS}
