"""What a logged dialogue shows of its worker's habits, read with the simulated user's own rules."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from analysis.calibration.mixtures import Choice, Explanation, Observation
from dm.chance import stream
from dm.pipeline.acts import Item
from dm.pipeline.state import GREETING
from dm.slots import TASK
from simulator.metadata.schema import ReplyRule
from simulator.simulation import Simulation
from simulator.tasks import matching
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP, Task
from simulator.users.rule_based import BYE, NEW_GOAL, Prompt, RuleBasedUser

MOST_STRAYS = 3  # a turn counts as the replies that it is nearest to, unless it is more items than this from any
LEFT_FOR_NO_REASON = 0.01
EXTRA_PATIENCE = (2,)  # people may be less patient than any level that the metadata starts with

Key = tuple[str, str]  # an act and its slot


class LoggedExchange(NamedTuple):
    parse: list[Item]
    reply: list[Item]  # the system's


class LoggedStage(NamedTuple):
    """A stage, as the log has it."""

    number: int
    ending: str
    turns: list[LoggedExchange]


class _Way(NamedTuple):
    """One reply to a prompt, in one manner."""

    choices: tuple[Choice, ...]
    stated: list[Item]
    manner: str
    others: list[str]


def reply_name(act: str, reply: ReplyRule) -> str:
    """The name of the distribution that a reply is drawn from."""
    return " ".join(filter(None, (f"replies.{act}", reply.goal, reply.when)))


def manner_name(act: str, reply: ReplyRule) -> str:
    return f"{reply_name(act, reply)}, answer in {reply.say or 'nothing'}{' again' * reply.again}"


class EvidenceReader:
    def __init__(self, simulation: Simulation) -> None:
        self.domain, self.metadata, self.rng = simulation.domain, simulation.metadata, stream(0, "unused")
        self.levels = sorted({*self.metadata.user.patience, *EXTRA_PATIENCE})
        self.turns = self.unexplained = 0

    def observations(self, task: Task, stages: Sequence[LoggedStage]) -> Iterator[Observation]:
        tolerated: list[int] = []  # the repeat counts that the worker put up with,
        left_at: list[int] = []  # and those at which they left
        for number, ending, turns in stages:
            user = RuleBasedUser(task.stages[number - 1], self.domain, self.metadata, task.now, 0, self.rng)
            if user.stage.ask:
                if turns and len(user.stage.ask) > 1:
                    yield _certain("user.details_at_once", sum(item.act == "request" for item in turns[0].parse) > 1)
                continue
            system = [NEW_GOAL if number > 1 else GREETING]
            for at, (parse, reply) in enumerate(turns):
                prompts = user.prompts(system)
                yield from self._reply(user, prompts, parse)
                yield from self._values(user, parse)
                if (repeats := _max_repeats(user, prompts, parse)) and at >= TURNS_BEFORE_GIVING_UP:
                    tolerated.append(repeats)
                user.told.update(item.slot for item in parse if item.act == "inform")
                user.last_reply, system = parse, reply
            prompts = user.prompts(system)
            if ending in ("gave_up", "left") and user.unmet and len(turns) >= TURNS_BEFORE_GIVING_UP:
                left_at.append(_max_repeats(user, prompts, []))
        if left_at or max(tolerated, default=0) > self.levels[0]:
            yield tuple(_patience(level, tolerated, left_at) for level in self.levels)

    def _reply(self, user: RuleBasedUser, prompts: list[Prompt], parse: list[Item]) -> Iterator[Observation]:
        said = _keys(parse)
        fallbacks = self._ways(user, user.fallback())
        explanations = [
            _explain(whole, said)
            for ways in product(*(self._ways(user, prompt) for prompt in prompts if prompt.replies))
            for whole in ([ways] if any(way.stated or way.others for way in ways) else [(*ways, w) for w in fallbacks])
        ]
        fewest = min((strays for _, strays in explanations), default=MOST_STRAYS + 1)
        self.turns += 1
        self.unexplained += fewest > 0
        if fewest <= MOST_STRAYS:
            yield tuple(explanation for explanation, strays in explanations if strays == fewest)

    def _ways(self, user: RuleBasedUser, prompt: Prompt) -> list[_Way]:
        ways = []
        for at, (reply, _) in enumerate(prompt.replies):
            stated, drawn = user.stated(reply, prompt), (reply_name(prompt.act, reply), at)
            for manner in reply.answer if BYE not in stated else ():
                choices = (drawn, (manner_name(prompt.act, reply), manner)) if reply.volunteers else (drawn,)
                others = user.could_volunteer(reply, stated) if manner != "direct" else []
                ways.append(_Way(choices, stated, manner, [slot for slot in others if slot != TASK]))
        return ways

    def _values(self, user: RuleBasedUser, parse: list[Item]) -> Iterator[Observation]:
        for act, slot, value in parse:
            if act == "inform" and slot in user.goal and slot in user.slots:
                yield _certain(
                    "user.slu_error", not matching.agrees(slot, user.goal[slot], value, self.domain, user.now)
                )


def _certain(name: str, outcome: bool) -> Observation:
    return (Explanation(((name, outcome),)),)


def _keys(items: Iterable[Item]) -> set[Key]:
    """Only what words show. They cannot show null beside another item, or a no apart from its denial."""
    keys = {item[:2] for item in items if item.act != "null"}
    return keys - {("negate", "")} if any(act == "deny" for act, _ in keys) else keys


def _explain(ways: Sequence[_Way], said: set[Key]) -> tuple[Explanation, int]:
    """With the number of items that the turn has, or lacks, against these replies."""
    expected = _keys(item for way in ways for item in way.stated)
    expected |= {("inform", slot) for way in ways if way.manner == "complete" for slot in way.others}
    optional = {("inform", slot) for way in ways if way.manner == "over" for slot in way.others} - expected
    strays = (said ^ expected) - optional
    if any(act == "inform" and slot != TASK for act, slot in said):
        strays.discard(("inform", TASK))  # any value implies the task
    volunteered = [("user.over_answer", key in said) for key in optional]
    return Explanation((*(c for way in ways for c in way.choices), *sorted(volunteered))), len(strays)


def _max_repeats(user: RuleBasedUser, prompts: list[Prompt], parse: list[Item]) -> int:
    """Count the turn's repeats. A slot goes to the prompt that called for it, or else to the last."""
    max_repeats, left = 0, list(parse)
    for prompt in prompts:
        called_for = [item for reply, chance in prompt.replies if chance for item in user.stated(reply, prompt)]
        own = [item for item in left if prompt is prompts[-1] or item.slot in {other.slot for other in called_for}]
        left = [item for item in left if item not in own]
        max_repeats = max(max_repeats, user.count_repeats(prompt.act, own if parse else called_for))
    return max_repeats


def _patience(level: int, tolerated: list[int], left_at: list[int]) -> Explanation:
    stays = [("user.hang_up", False)] * sum(count > level for count in tolerated)
    leaves = [("user.hang_up", True)] * sum(count > level for count in left_at)
    unprovoked = len(left_at) - len(leaves)
    return Explanation((("user.patience", level), *stays, *leaves), LEFT_FOR_NO_REASON**unprovoked)
