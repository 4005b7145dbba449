"""The agenda-based user: a goal, and a stack of the acts that it means to make."""

from datetime import datetime
from functools import cached_property

from numpy.random import Generator

from dm.chance import weighted
from dm.pipeline.acts import Item
from dm.slots import ActLevelDomain
from simulator.metadata.schema import Metadata
from simulator.tasks.task import Stage
from simulator.users.rule_based import RuleBasedUser

RESTART = Item("restart")


class AgendaUser(RuleBasedUser):
    """A user with a stack of pending acts. Its reply goes on top, and a turn takes that and some of what is below."""

    @cached_property
    def agenda(self) -> list[Item]:
        """The pending acts, with the top of the stack last."""
        return self._whole_goal()

    def _spoken(self, reply: list[Item]) -> list[Item]:
        if RESTART in reply:
            self.told.clear()
            self.agenda[:] = self._whole_goal()
            return super()._spoken([RESTART])
        stack = self.agenda
        stack[:] = [*(item for item in stack if item not in reply), *reversed(reply)]
        said = sum(item.act == "inform" and item.slot in self.goal for item in reply)
        is_forthcoming = any(item.act == "inform" for item in reply)
        more = max(weighted(self.rng, self.settings.agenda or {}) - said, 0) if is_forthcoming else 0
        turn = [stack.pop() for _ in range(min(len(stack), len(reply) + more))]
        self.told.update(item.slot for item in turn if item.act == "inform")
        return super()._spoken(turn)

    def _whole_goal(self) -> list[Item]:
        return [Item("inform", slot, self.goal[slot]) for slot in sorted(self.goal, key=self._turn_of)][::-1]


def make_user(
    stage: Stage, domain: ActLevelDomain, metadata: Metadata, now: datetime, patience: int, rng: Generator
) -> RuleBasedUser:
    """Make the user for one stage: agenda-based if the metadata gives `user.agenda`."""
    return (AgendaUser if metadata.user.agenda else RuleBasedUser)(stage, domain, metadata, now, patience, rng)
