"""A condition: one system under test, at one level of noise."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from dm.policies import make_policy
from dm.policies.base import Policy


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Annotated[str, Field(pattern=r"\S", max_length=60)]
    policy: str = "handcrafted"
    settings: dict[str, Any] = {}  # the policy's
    error_rate: Annotated[float, Field(ge=0, le=1)] = 0.0
    confusions: Literal["sound", "uniform"] = "sound"
    learn: bool | Annotated[int, Field(ge=0)] = False  # a number: from that many dialogues, then freeze
    reward: Literal["judge", "opinion"] = "judge"

    def make_policy(self, folder: Path = Path()) -> Policy:
        return make_policy(self.policy, folder, **self.settings)

    def learns_after(self, dialogues: int) -> bool:
        """Whether the policy is still learning, once it has learnt from this many dialogues."""
        return self.learn if isinstance(self.learn, bool) else dialogues < self.learn
