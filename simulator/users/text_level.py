"""The rule-based simulator as a User who types."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.chance import weighted
from dm.domain import Domain
from dm.options import is_same, standing_options, statements
from dm.pipeline.acts import Item
from dm.pipeline.state import GREETING
from dm.slot_domain import with_slots
from dm.slots import Offer
from simulator.dialogue.record import Dialogue
from simulator.metadata.schema import Metadata
from simulator.tasks.matching import unmet
from simulator.users.agenda import make_user
from simulator.users.base import EndStage, View
from simulator.users.rule_based import NEW_GOAL
from simulator.users.typist import Typist

UNCLEAR = [Item("otherwise")]  # a reply with no acts: a bot's own words, or an apology


class TextLevelUser:
    """Answers the system's acts by the metadata's rules, and types its own in varied words."""

    def __init__(self, domain: Domain, metadata: Metadata, rng: Generator) -> None:
        domain = with_slots(domain, "The user `rules`", "Choose another user, such as `script`.")
        self.domain = domain
        self.metadata = metadata.draw_kind(rng)
        self.rng = rng
        self.typist = Typist(domain, self.metadata, rng)
        self._last_move: list[Item] | str = []

    def move(self, view: View) -> str | EndStage:
        """Type the next message. One who is done before the page allows it sends filler until it does."""
        record = view.record
        system = self._understood(record) or UNCLEAR if record.turns else [GREETING]
        prompt = system if record.turns_taken else self._begin_stage(record)
        if not isinstance(self._last_move, str):
            self._last_move = self._rules.move(prompt)
        if not isinstance(self._last_move, str):
            return self.typist.type(self._last_move, system)
        found = self._last_move == "found"
        if not (view.can_finish if found else view.can_give_up):
            return self.typist.type([Item("null")], system)
        told = {item.slot: item.value for at in range(len(record.turns)) for item in _told(record, at)}
        answer = {slot: told.get(slot) or "it didn't tell me" for slot in record.stage.ask}
        if not view.options:
            return EndStage(found, answer)
        return EndStage(found, answer, record.options.index(self._nearest(record)) + 1 if found else 0)

    def _understood(self, record: Dialogue) -> Sequence[Item]:
        """Give the last reply's acts. Of a list of options, the user looks at the one nearest to the goal."""
        if record.turns[-1].offers and record.options:
            return [Item("offer", *pair) for pair in self._nearest(record).query.items()] or [Item("offer")]
        return record.turns[-1].acts

    def _nearest(self, record: Dialogue) -> Offer:
        goal, now = record.stage.goal, record.task.now
        return min(record.options, key=lambda offer: len(unmet(goal, offer.query | offer.found, self.domain, now)))

    def _begin_stage(self, record: Dialogue) -> Sequence[Item]:
        """Take up the stage's goal, and give the act that opens it."""
        if not record.outcomes:
            self._patience = weighted(self.rng, self.metadata.user.patience)
        self._rules = make_user(record.stage, self.domain, self.metadata, record.task.now, self._patience, self.rng)
        self._last_move = []
        return [NEW_GOAL if record.outcomes else GREETING]


def _told(record: Dialogue, at: int) -> list[Item]:
    """List the details that a turn gave of the option that the user took, or else of the first."""
    taken = [offer for outcome in record.outcomes[-1:] for offer in outcome.taken or ()]
    standing = enumerate(standing_options(record.turns[: at + 1]))
    theirs = next((index for index, offer in standing if any(is_same(offer, one) for one in taken)), 0)
    return [item for index, item in statements(record.turns[at]) if index == theirs]
