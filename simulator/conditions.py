"""A condition: one system under test, at one level of noise."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from dm.bots import BOTS, make_bot
from dm.bots.base import Bot
from dm.errors import InputError
from dm.pipeline.policies import make_policy
from dm.pipeline.policies.base import Policy

_ACCESS = ("timeout", "retries", "key_variable")  # settings that change how a bot is reached, not what it says


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Annotated[str, Field(pattern=r"\S", max_length=60)]
    policy: str = "handcrafted"
    settings: dict[str, Any] = {}  # the policy's
    error_rate: Annotated[float, Field(ge=0, le=1)] = 0.0
    confusions: Literal["sound", "uniform"] = "sound"
    learn: bool | Annotated[int, Field(ge=0)] = False  # a number: from that many dialogues, then freeze
    reward: Literal["judge", "opinion"] = "judge"
    # Where an outside bot is.
    url: str = ""
    model: str = ""
    prompt: str = ""
    function: str = ""

    @property
    def is_bot(self) -> bool:
        return self.policy in BOTS

    def make_bot(self, folder: Path = Path()) -> Bot:
        return make_bot(self.policy, self._where(), self.settings, folder)

    def make_policy(self, folder: Path = Path()) -> Policy:
        if where := self._where():
            raise InputError(
                f"{next(iter(where))} is for an outside bot. Remove it, or choose from: {', '.join(BOTS)}."
            )
        return make_policy(self.policy, folder, **self.settings)

    def learns_after(self, dialogues: int) -> bool:
        """Whether the policy is still learning, once it has learnt from this many dialogues."""
        return self.learn if isinstance(self.learn, bool) else dialogues < self.learn

    def without_access(self) -> Self:
        """What must stay the same throughout a study. A bot may move, or be given longer."""
        kept = {key: value for key, value in self.settings.items() if not (self.is_bot and key in _ACCESS)}
        return self.model_copy(update={"url": "", "settings": kept})

    def _where(self) -> dict[str, str]:
        return {key: value for key in ("url", "model", "prompt", "function") if (value := getattr(self, key))}
