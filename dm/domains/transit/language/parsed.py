"""What the SLU is given besides the text, and what it gives back."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from dm.domains.transit.geography import Point
from dm.pipeline.acts import Item
from dm.pipeline.state import GREETING, QUESTIONS

_BEFORE_AN_OFFER = frozenset({GREETING.act, "implconfirm", *QUESTIONS})
_RESTATING = ("implconfirm", "offer", "no_match")


class Parsed(NamedTuple):
    item: Item
    span: tuple[int, int] | None = None  # in characters of the text
    point: Point | None = None


class Context(NamedTuple):
    system: Sequence[Item]  # its last turn
    now: datetime | None  # in the story
    question: list[Item]
    asked: str  # the slot that the question is about
    follows_offer: bool
    arrives_by: bool  # whether the trip in hand has an arrival time

    @classmethod
    def after(cls, system: Sequence[Item], now: datetime | None, believed: Collection[str] = ()) -> "Context":
        question = [item for item in system if item.act in QUESTIONS]
        follows_offer = not _BEFORE_AN_OFFER.issuperset([item.act for item in system])
        restated = [item.slot for item in system if item.act in _RESTATING]
        arrives_by = "arrival_time" in (*believed, *restated)
        return cls(system, now, question, question[0].slot if question else "", follows_offer, arrives_by)
