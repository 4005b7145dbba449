"""What a logged dialogue shows of its worker's habits, read with the simulated user's own rules."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from analysis.calibration.mixtures import Choice, Explanation, Observation
from dm.chance import stream
from dm.pipeline.acts import Item
from dm.pipeline.state import GREETING
from dm.slots import TASK
from simulator.dialogue.record import Dialogue
from simulator.metadata.schema import ReplyRule
from simulator.simulation import Simulation
from simulator.tasks import matching
from simulator.tasks.task import TURNS_BEFORE_GIVING_UP
from simulator.users.rule_based import BYE, CONFIRMATIONS, NEW_GOAL, Prompt, RuleBasedUser

MOST_STRAYS = 3  # a turn counts as the replies that it is nearest to, unless it is more items than this from any
MOST_EXITS = 6  # stages given up in one dialogue that are weighed, since each doubles the explanations
EXTRA_PATIENCE = (1, 2)  # people may be less patient than any level that the metadata starts with

Key = tuple[str, str]  # an act and its slot


class _Way(NamedTuple):
    """One reply to a prompt, in one manner."""

    choices: tuple[Choice, ...]
    stated: list[Item]
    manner: str
    others: list[str]
    weight: float = 1

    def given(self, name: str, outcome: bool) -> "_Way":
        return self._replace(choices=((name, outcome), *self.choices))


def reply_name(act: str, reply: ReplyRule) -> str:
    """The name of the distribution that a reply is drawn from."""
    return " ".join(filter(None, (f"replies.{act}", reply.goal, reply.when)))


def manner_name(act: str, reply: ReplyRule) -> str:
    """The name of the distribution over a reply's answer types."""
    return f"{reply_name(act, reply)}, answer in {reply.say or 'nothing'}{' again' if reply.again else ''}"


class EvidenceReader:
    """Turns logged dialogues into observations, and counts the turns that no reply explains exactly."""

    def __init__(self, simulation: Simulation) -> None:
        self.domain = simulation.domain
        self.metadata = simulation.metadata
        self.rng = stream(0, "unused")
        self.levels = sorted({*self.metadata.user.patience, *EXTRA_PATIENCE})
        self.turns = self.unexplained = 0
        self._explained: dict[Hashable, tuple[Observation, int]] = {}
        self._acts_that_repeat = {
            act
            for act, replies in self.metadata.replies.items()
            if any(part.act == "LAST" for reply in replies for part in reply.parts)
        }

    def observations(self, dialogue: Dialogue) -> Iterator[Observation]:
        """Read one dialogue. Each observation lists the draws that could have made a simulated user do the same."""
        tolerated: list[int] = []  # the repeat counts that the worker put up with,
        left_at: list[int] = []  # and those at which they left
        for outcome in dialogue.outcomes:
            task = dialogue.task
            number = outcome.stage
            ending = outcome.ending
            turns = dialogue.turns_of(outcome.stage)
            user = RuleBasedUser(task.stages[number - 1], self.domain, self.metadata, task.now, 0, self.rng)
            if user.stage.ask:
                if turns and len(user.stage.ask) > 1:
                    yield _certain("user.details_at_once", sum(item.act == "request" for item in turns[0].parse) > 1)
                continue
            system = [NEW_GOAL if number > 1 else GREETING]
            took_wrong = ending == "found" and not outcome.success
            for at, turn in enumerate(turns):
                prompts, parse = user.prompts(system), list(turn.parse)
                if _has_wrong_offer(prompts):
                    if took_wrong and not any(item.act == "offer" for later in turns[at:] for item in later.acts):
                        break  # whatever else they typed, this is the offer that they left with
                    yield _certain("user.accept_wrong", False)
                yield from self._reply(user, prompts, parse)
                yield from self._values(user, parse)
                repeats = _max_repeats(user, prompts, parse)
                if at >= TURNS_BEFORE_GIVING_UP:
                    tolerated.append(repeats)
                user.told.update(item.slot for item in parse if item.act == "inform")
                user.last_reply, system = parse, list(turn.acts)
            prompts = user.prompts(system)
            if _has_wrong_offer(prompts) and (took_wrong or ending in ("gave_up", "left")):
                yield _certain("user.accept_wrong", took_wrong)
            if ending in ("gave_up", "left") and user.unmet and len(turns) >= TURNS_BEFORE_GIVING_UP:
                left_at.append(_max_repeats(user, prompts, []))
        if left_at or tolerated:
            yield tuple(way for level in self.levels for way in _patience(level, tolerated, left_at[:MOST_EXITS]))

    def _reply(self, user: RuleBasedUser, prompts: list[Prompt], parse: list[Item]) -> Iterator[Observation]:
        said = _keys(parse)
        if (case := (self._situation(user, prompts), frozenset(said))) not in self._explained:
            self._explained[case] = self._nearest(user, prompts, said)
        observation, strays = self._explained[case]
        self.turns += 1
        self.unexplained += strays > 0
        if strays <= MOST_STRAYS:
            yield observation

    def _situation(self, user: RuleBasedUser, prompts: list[Prompt]) -> Hashable:
        """All that decides which acts and slots a reply can have. Values do not, so most turns' situations recur."""
        asked = [(one.act, one.when, _slots(one.items), _slots(one.wrong)) for one in prompts]
        may_repeat = not self._acts_that_repeat.isdisjoint(["otherwise", *(prompt.act for prompt in prompts)])
        last = frozenset(item[:2] for item in user.last_reply) if may_repeat else None
        return user.stage.kind, tuple(user.goal), tuple(user.unmet), frozenset(user.told), last, *asked

    def _nearest(self, user: RuleBasedUser, prompts: list[Prompt], said: set[Key]) -> tuple[Observation, int]:
        """The replies that are nearest to what was said, and by how many items they miss it."""
        fallbacks = self._ways(user, user.fallback())
        explanations = [
            _explain(whole, said)
            for ways in product(*(self._reactions(user, prompt, said) for prompt in prompts if prompt.replies))
            for whole in ([ways] if any(way.stated or way.others for way in ways) else [(*ways, w) for w in fallbacks])
        ]
        fewest = min((strays for _, strays in explanations), default=MOST_STRAYS + 1)
        return tuple(explanation for explanation, strays in explanations if strays == fewest), fewest

    def _reactions(self, user: RuleBasedUser, prompt: Prompt, said: set[Key]) -> list[_Way]:
        """The ways of replying to a prompt, with those that come from a lapse of attention."""
        ways = self._ways(user, prompt)
        if prompt.wrong and prompt.act in CONFIRMATIONS:
            ways = [way.given("user.let_pass", False) for way in ways]
            ways += [way.given("user.let_pass", True) for way in self._ways(user, user.overlooked(prompt))]
        if others := user.other_answers(prompt):
            ways = [way.given("user.answer_other", False) for way in ways]
            lapse = (("user.answer_other", True),)
            ways += [_Way(lapse, [other], "direct", [], 1 / len(others)) for other in others if other[:2] in said]
        return ways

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


@cache
def _certain(name: str, outcome: bool) -> Observation:
    return (Explanation(((name, outcome),)),)


def _has_wrong_offer(prompts: list[Prompt]) -> bool:
    return any(prompt.act == "offer" and prompt.wrong for prompt in prompts)


def _slots(items: list[Item]) -> tuple[str, ...]:
    return tuple([item.slot for item in items])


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
    choices = (*(choice for way in ways for choice in way.choices), *sorted(volunteered))
    return Explanation(choices, prod(way.weight for way in ways)), len(strays)


def _max_repeats(user: RuleBasedUser, prompts: list[Prompt], parse: list[Item]) -> int:
    """Count the turn's repeats. A slot goes to the prompt that called for it, or else to the last."""
    max_repeats, left = 0, parse
    for prompt in prompts:
        if not parse:
            own = _called_for(user, prompt)
        elif prompt is prompts[-1]:
            own = left
        else:
            slots = _slots(_called_for(user, prompt))
            own = [item for item in left if item.slot in slots]
            left = [item for item in left if item.slot not in slots]
        max_repeats = max(max_repeats, user.count_repeats(prompt.act, own))
    return max_repeats


def _called_for(user: RuleBasedUser, prompt: Prompt) -> list[Item]:
    return [item for reply, chance in prompt.replies if chance for item in user.stated(reply, prompt)]


def _patience(level: int, tolerated: list[int], left_at: list[int]) -> Iterator[Explanation]:
    """At this level of patience: why the user stayed each time, and each reason that it could have had to leave."""
    stayed = [("user.hang_up", False)] * sum(count > level for count in tolerated)
    stayed += [("user.leave_early", False)] * len(tolerated)
    early = ("user.leave_early", True)
    reasons = [
        [[("user.hang_up", True)], [("user.hang_up", False), early]] if count > level else [[early]]
        for count in left_at
    ]
    for chosen in product(*reasons):
        yield Explanation((("user.patience", level), *stayed, *(choice for reason in chosen for choice in reason)))
