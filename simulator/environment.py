"""The simulator as a Gymnasium environment. It needs the `gym` extra."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from greenlet import greenlet
from numpy.random import Generator
from numpy.typing import NDArray

from dm.files.settings import validated
from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.gp_learner import GPSARSA_DEFAULTS, GpSettings
from dm.pipeline.policies.summary import SummarySpace
from dm.slots import Ontology
from simulator.dialogue.record import Dialogue
from simulator.runs import Tally
from simulator.simulation import Player, Scenario

Observation = NDArray[np.float32]
Info = dict[str, Any]


class DialogueEnv(gymnasium.Env[Observation, np.int64]):
    """An episode is a dialogue. The agent sees a GP learner's features, and chooses among its summary acts.

    `info["action_mask"]` marks the acts that make sense; after any other, the system says that it did not understand.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(self, error_rate: float = 0.3, features: str = "compact", acts: int = 5, **scenario: Any) -> None:
        """`scenario` takes the fields of `Scenario`, such as `domain` and `task`."""
        defaults = GPSARSA_DEFAULTS if features == "compact" else {}
        self.settings = validated(GpSettings, defaults | {"features": features, "acts": acts}, "DialogueEnv")
        self.simulation, self.error_rate = Scenario(**scenario).load(), error_rate
        self.acts = self.settings.space.ACTS
        self.observation_space = gymnasium.spaces.Box(0, 1, (self.settings.space.FEATURES,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(self.acts))
        self._dialogue = greenlet()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start a new dialogue, and run it up to the first decision."""
        super().reset(seed=seed)
        while True:  # a user may be gone before the policy has had a say
            self._player = Player(self.simulation, int(self.np_random.integers(2**53)))
            self._task, self._paid = self.simulation.draw_task(self.np_random), 0.0
            setup = self.simulation.setup(_Agent(self.settings), self.error_rate)
            # The dialogue runs as it does for any policy, and pauses whenever it needs a decision.
            self._dialogue = greenlet(self._player.play)
            if isinstance(paused := self._dialogue.switch(self._task, setup), SummarySpace):
                return self._observe(paused)

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, Info]:
        """Take a summary act, and run the dialogue up to the next decision or its end."""
        if not self._dialogue:
            raise gymnasium.error.ResetNeeded("There is no dialogue under way. Call reset() first.")
        if not self.action_space.contains(action):
            raise ValueError(f"The action is {action!r}; it must be from 0 to {len(self.acts) - 1}.")
        self._dialogue.parent = greenlet.getcurrent()
        paused: SummarySpace | Dialogue = self._dialogue.switch(int(action))
        if isinstance(paused, SummarySpace):
            self._paid += (reward := self.simulation.metadata.reward.turn)
            observation, info = self._observe(paused)
            return observation, reward, False, False, info
        # The last step settles the rest, so that an episode's return is the reward that `simulate` reports.
        tally = Tally.of(paused, self.simulation.metadata)
        info = {"action_mask": np.ones(len(self.acts), np.int8), "is_success": bool(tally.successes)}
        return np.zeros(self.settings.space.FEATURES, np.float32), tally.reward - self._paid, True, False, info

    def _observe(self, summary: SummarySpace) -> tuple[Observation, Info]:
        features = np.clip(summary.features(), 0, 1).astype(np.float32)
        return features, {"action_mask": np.array(summary.applicable(), np.int8)}


class _Agent(Policy):
    def __init__(self, settings: GpSettings) -> None:
        self.settings = settings

    @property
    def tracker(self) -> str:
        return self.settings.tracker

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = self.settings.space(belief, ontology)
        if reflex := summary.reflex():
            return Decision(reflex)
        environment = greenlet.getcurrent().parent
        assert environment is not None
        action = environment.switch(summary)
        is_applicable = summary.applicable()[action]
        return Decision(summary.expand(summary.ACTS[action], rng) if is_applicable else [Item("not_understood")])


gymnasium.register("crowdstage/Dialogue-v0", DialogueEnv)
