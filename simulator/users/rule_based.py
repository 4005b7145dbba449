"""The simulated user. It has one goal, knows only what the system has said, and replies as the metadata says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from numpy.random import Generator

from dm.chance import choose, pick, weighted
from dm.pipeline.acts import Item
from dm.slots import TASK, ActLevelDomain
from simulator.metadata.schema import Metadata, ReplyRule, Situation
from simulator.tasks import matching
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP, Stage

# In a reply, these stand for slots: those that the system named, those that it had wrong, those that no offer has
# met yet, and those that any query needs.
SELECTORS = ("ASKED", "WRONG", "MISSING", "NEEDED")
QUESTIONS, CONFIRMATIONS = ("request", "confirm", "select"), ("confirm", "implconfirm")
BYE, NEW_GOAL = Item("bye"), Item("new_goal")

Verdict = Literal["found", "gave_up"]


@dataclass(slots=True)
class Prompt:
    """The items of one kind of act in the system's turn, as the user sees them."""

    act: str
    items: list[Item]
    when: Situation | None
    wrong: list[Item]
    replies: list[tuple[ReplyRule, float]]  # to draw from, with their chances


class RuleBasedUser:
    """A simulated user in one stage of a task, who draws its replies from the metadata's rules."""

    def __init__(
        self, stage: Stage, domain: ActLevelDomain, metadata: Metadata, now: datetime, patience: int, rng: Generator
    ):
        self.stage = stage
        self.goal = stage.goal
        self.domain = domain
        self.now = now
        self.patience = patience
        self.metadata, self.settings, self.rng = metadata, metadata.user, rng
        self.slots, self.replied_to = domain.ontology.every_slot, metadata.replies
        self.told: set[str] = set()
        self.repeats: dict[tuple[str, str], int] = {}
        self.last_reply: list[Item] = []
        self.unmet = list(self.goal)  # by the last offer
        self.unanswered = list(stage.ask)
        self.took_offer = False  # right or wrong
        self.turns = 0
        self.max_repeats = 0  # the highest count in `repeats` that its last reply raised

    def move(self, system: Sequence[Item]) -> list[Item] | Verdict:
        """Answer the system's turn: with the user's next items, or with how it ends the stage."""
        if self.stage.ask:
            return self._ask_details(system)
        if (said := self.reply(system)) is not None:
            return said
        return "found" if self.took_offer or not self.unmet else "gave_up"

    def reply(self, system: Sequence[Item]) -> list[Item] | None:
        """Join the answers to each kind of act in the system's turn; None once the user is done, or gives up."""
        reply: list[Item] = []
        self.max_repeats = 0
        for prompt in self.prompts(system):
            if answer := self._react(prompt):
                reply += answer
                self.max_repeats = max(self.max_repeats, self.count_repeats(prompt.act, answer))
                self.took_offer |= prompt.act == "offer" and prompt.when != "off_topic" and BYE in answer
        if not reply:
            reply = self._answer(self.fallback())
        if BYE in reply or self._gives_up():
            return None
        self.turns += 1
        self.last_reply = self._spoken(list(dict.fromkeys(reply)) if len(reply) > 1 else reply)
        return self._with_slips(self.last_reply) if self.settings.slu_error else self.last_reply

    def prompts(self, system: Sequence[Item]) -> list[Prompt]:
        """Group the system's turn by act, leaving out acts that the user has no reply to."""
        by_act: dict[str, list[Item]] = {}
        for item in system:
            if item.act in self.replied_to:
                by_act.setdefault(item.act, []).append(item)
        return list(map(self._prompt, by_act, by_act.values()))

    def fallback(self) -> Prompt:
        """The prompt for a turn to which the user would otherwise have nothing to say."""
        return self._prompt("otherwise", [])

    def stated(self, reply: ReplyRule, prompt: Prompt) -> list[Item]:
        """The items that a reply says before anything is volunteered."""
        items = []
        for part in reply.parts:
            act, slot, value = part
            if act == "LAST":
                items += self.last_reply
            elif value or not slot:
                items.append(part)
            elif act == "deny" and slot == "WRONG":
                items += [Item(act, *item[1:]) for item in prompt.wrong]
            elif act == "request":
                items += [Item(act, name) for name in self._selected(slot, prompt)]
            else:
                for name in map(self._stand_in, self._selected(slot, prompt)):
                    if known := self._value(name):
                        items.append(Item(act, name, known))
        return items

    def could_volunteer(self, reply: ReplyRule, stated: list[Item]) -> list[str]:
        """The goal's slots that an over or complete answer may add to what is `stated`."""
        said = [item.slot for item in stated if item.act == "inform"]
        return [slot for slot in self.goal if slot not in said and (reply.again or slot not in self.told)]

    def overlooked(self, prompt: Prompt) -> Prompt:
        """A confirmation as it seems to a user who does not notice its wrong values."""
        return Prompt(prompt.act, prompt.items, "right", [], self._replies(prompt.act, "right"))

    def other_answers(self, prompt: Prompt) -> list[Item]:
        """The informs that the user might give in place of an answer to this prompt. Only a question has any."""
        asked = [TASK, *(self._stand_in(item.slot) for item in prompt.items)]
        return [Item("inform", *pair) for pair in self.goal.items() if prompt.act in QUESTIONS and pair[0] not in asked]

    def count_repeats(self, act: str, answer: Iterable[Item]) -> int:
        """Note that this kind of act has made the user name these slots; and give the highest count among them."""
        max_repeats = 0
        named = [""]
        for _, slot, _ in answer:
            if slot not in named:
                named.append(slot)
                count = self.repeats[act, slot] = self.repeats.get((act, slot), 0) + 1
                max_repeats = count if count > max_repeats else max_repeats
        return max_repeats

    def _prompt(self, act: str, items: list[Item]) -> Prompt:
        when: Situation | None = None
        wrong: list[Item] = []
        if act == "offer":
            when, wrong = self._weigh_offer(items)
        elif act in ("confirm", "implconfirm", "no_match"):
            wrong = [item for item in items if not self._wants(item)]
            when = "wrong" if wrong else "right"
        return Prompt(act, items, when, wrong, self._replies(act, when))

    def _replies(self, act: str, when: Situation | None) -> list[tuple[ReplyRule, float]]:
        return self.metadata.replies_to(act, self.stage.kind, when)

    def _weigh_offer(self, items: list[Item]) -> tuple[Situation, list[Item]]:
        query = {item.slot: item.value for item in items}
        if query.get(TASK, self._value(TASK)) != self._value(TASK):
            return "off_topic", []
        self.unmet = matching.unmet(self.goal, query, self.domain, self.now)
        wrong = [item for item in items if item.slot in self.unmet]
        return "wrong" if wrong else "incomplete" if self.unmet else "right", wrong

    def _happens(self, chance: float) -> bool:
        """A habit that is switched off draws no number, so it leaves seeded dialogues as they are."""
        return chance > 0 and self.rng.random() < chance

    def _gives_up(self) -> bool:
        if self.turns < TURNS_BEFORE_GIVING_UP:
            return False
        hangs_up = self.max_repeats > self.patience and self.rng.random() < self.settings.hang_up
        return hangs_up or self._happens(self.settings.leave_early)

    def _react(self, prompt: Prompt) -> list[Item]:
        """The answer to a prompt, unless a lapse of attention takes its place."""
        settings = self.settings
        if prompt.wrong and prompt.act == "offer" and self._happens(settings.accept_wrong):
            return [BYE]
        if settings.answer_other and (others := self.other_answers(prompt)) and self._happens(settings.answer_other):
            other = pick(self.rng, others)
            self.told.add(other.slot)
            return [other]
        if prompt.wrong and prompt.act in CONFIRMATIONS and self._happens(settings.let_pass):
            prompt = self.overlooked(prompt)
        return self._answer(prompt)

    def _answer(self, prompt: Prompt) -> list[Item]:
        if not (replies := prompt.replies):
            return []
        reply = choose(replies, self.rng.random()) if len(replies) > 1 else replies[0][0]
        items = self.stated(reply, prompt)
        if (manner := weighted(self.rng, reply.answer) if reply.volunteers else "direct") != "direct":
            others = self.could_volunteer(reply, items)
            chosen = [slot for slot in others if manner == "complete" or self.rng.random() < self.settings.over_answer]
            if self.settings.order:
                chosen = sorted(others, key=self._turn_of)[: len(chosen)]
            items += [Item("inform", slot, self.goal[slot]) for slot in chosen]
        for act, slot, _ in items:
            if act == "inform":
                self.told.add(slot)
        return items

    def _spoken(self, reply: list[Item]) -> list[Item]:
        if self.settings.order:
            reply.sort(key=lambda item: self._turn_of(item.slot) if item.act == "inform" else -1)
        if hook := self.settings.post_process:
            reply = self.settings.load(hook)(reply, self.goal, self.rng)
        return reply or [Item("null")]

    def _with_slips(self, reply: list[Item]) -> list[Item]:
        return [self._slip(item) if self.rng.random() < self.settings.slu_error else item for item in reply]

    def _slip(self, item: Item) -> Item:
        values = self.slots[item.slot].values if item.act == "inform" and item.slot in self.slots else ()
        while len(values) > 1:
            if (other := pick(self.rng, values)) != item.value:
                return item._replace(value=other)
        return item

    def _ask_details(self, system: Sequence[Item]) -> list[Item] | Verdict:
        answered = [item.slot for item in system if item.act == "inform"] if self.turns else []
        self.unanswered = [slot for slot in self.unanswered if slot not in answered]
        if not self.unanswered:
            return "found"
        if self.turns >= max(self.patience, TURNS_BEFORE_GIVING_UP):
            return "gave_up"
        self.turns += 1
        asked = self.unanswered if self.rng.random() < self.settings.details_at_once else self.unanswered[:1]
        return [Item("request", slot) for slot in asked]

    def _selected(self, selector: str, prompt: Prompt) -> Iterable[str]:
        if selector in ("ASKED", "WRONG"):
            return {item.slot: None for item in (prompt.items if selector == "ASKED" else prompt.wrong)}
        if selector == "MISSING":
            return self.unmet
        if selector == "NEEDED":
            needed = [slot for slot in self.goal if slot == TASK or self.slots[slot].required]
            return needed or list(self.goal)[:1]
        return [selector]

    def _stand_in(self, slot: str) -> str:
        """Asked for a slot that the goal lacks, the user gives an equivalent, or else one with a default."""
        if slot in self.goal or slot not in self.slots:
            return slot
        equivalents = [name for group in self.settings.equivalent if slot in group for name in group]
        names = [slot, *equivalents, *filter(None, [self.slots[slot].rival])]
        return next((name for name in names if name in self.goal), None) or next(filter(self._value, names), slot)

    def _value(self, slot: str) -> str:
        if slot in self.goal:
            return self.goal[slot]
        return self.settings.defaults.get(slot) or (self.slots[slot].default if slot in self.slots else "")

    def _wants(self, item: Item) -> bool:
        return matching.agrees(item.slot, self._value(item.slot), item.value, self.domain, self.now)

    def _turn_of(self, slot: str) -> int:
        order = self.settings.order
        return order.index(slot) if slot in order else len(order)
