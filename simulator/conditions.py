"""A condition: one system under test, at one level of noise."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from dm.pipeline.policies import NAMED
from dm.system import System
from dm.systems import SYSTEMS, make_system

_ACCESS = ("timeout", "retries", "key_variable")  # settings that change how a bot is reached, not what it says


class Condition(BaseModel):
    """One arm of a study: a system, its noise, and whether it learns. docs/study.md describes each key.

    Example:
        system = simulator.Condition(name="learner", policy="gpsarsa", error_rate=0.15).make_system()
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Annotated[str, Field(pattern=r"\S", max_length=60)]
    policy: str = "handcrafted"
    settings: dict[str, Any] = {}  # the policy's
    error_rate: Annotated[float, Field(ge=0, le=1)] = 0.0
    confusions: Literal["sound", "uniform"] = "sound"
    learn: bool | Annotated[int, Field(ge=0)] = False  # a number: from that many dialogues, then freeze
    reward: Literal["judge", "opinion"] = "judge"
    control: str = ""  # the condition that it is compared with, if not the first
    # Where an outside bot is.
    url: str = ""
    model: str = ""
    prompt: str = ""
    function: str = ""

    @property
    def is_built_in(self) -> bool:
        """Whether its system is wholly ours, so that the log can rebuild it with no outside code or service."""
        return self.policy in NAMED or self.policy.endswith(".npz")

    def make_system(self, folder: Path = Path()) -> System:
        """Make the system as it is before any learning. `folder` has the files that the condition names."""
        where = {key: value for key in ("url", "model", "prompt", "function") if (value := getattr(self, key))}
        return make_system(self.policy, where, self.settings, folder)

    def learns_after(self, dialogues: int) -> bool:
        """Whether the policy is still learning, once it has learnt from this many dialogues."""
        return self.learn if isinstance(self.learn, bool) else dialogues < self.learn

    def without_access(self) -> Self:
        """Keep only what must stay the same throughout a study. A bot may move, or be given longer."""
        kept = {key: value for key, value in self.settings.items() if not (self.policy in SYSTEMS and key in _ACCESS)}
        return self.model_copy(update={"url": "", "settings": kept})
