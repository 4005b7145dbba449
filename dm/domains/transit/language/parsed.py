"""What the SLU is given besides the text, and what it gives back."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from dm.acts import Item
from dm.domains.transit.geography import Point
from dm.state import GREETING, QUESTIONS


class Parsed(NamedTuple):
    item: Item
    span: tuple[int, int] | None = None  # in characters of the text
    point: Point | None = None


class Context(NamedTuple):
    system: Sequence[Item]  # its last turn
    now: datetime | None  # in the story

    @property
    def question(self) -> list[Item]:
        return [item for item in self.system if item.act in QUESTIONS]

    @property
    def asked(self) -> str:
        """The slot that the system's question is about."""
        return next((item.slot for item in self.question), "")

    @property
    def follows_offer(self) -> bool:
        return any(item.act not in (GREETING.act, "implconfirm", *QUESTIONS) for item in self.system)
