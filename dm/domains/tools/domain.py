"""The domain of a researcher's own tools, database and scenarios."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import msgspec
from numpy.random import Generator

from dm.domain import BotLimits, Domain, Flaw, Toolbox
from dm.domains.tools.checking import flaws_of
from dm.domains.tools.database import changed, difference, working_copy
from dm.domains.tools.functions import Function, FunctionTool
from dm.domains.tools.logged import LoggedToolDomain, ReplayedStage, ToolSnapshot, calls_in, changes_of
from dm.domains.tools.tasks import DEFAULT_GREETING, DomainSpec, StageSpec, TaskSpec
from dm.domains.tools.toolbox import FunctionToolbox, as_json, described
from dm.domains.tools.verdicts import PlayedStage, Review
from dm.errors import BotError, InputError
from dm.files import MB
from dm.files.settings import validated
from dm.turn import Change, ToolCall, Turn
from dm.waiting import Deadline, Wait, block

MAX_DATABASE = 100 * MB  # as JSON. The log keeps one copy
MAX_EVIDENCE = 2000  # characters
REVIEW_SECONDS = 30  # for a stage's calls and the researcher's judge


class ToolDomain(LoggedToolDomain, Domain):
    """A domain in which an agent acts: your tools, on a database that is each dialogue's own. See docs/tools.md.

    Args:
        database: Any JSON value.
        tools: Functions whose first parameter is the database, or pairs of one and its schema.
        tasks: Each has an `id` and `stages`. A stage has a `scenario`, and perhaps `calls` and `says`.
        instructions: The policy that every bot is given.
        greeting: The first line of every dialogue.
        judge: A function of a `PlayedStage` that gives the verdict, in place of `calls` and `says`.
        now: The story's date and time, for the card and the bot.
        turn_limit: The most turns in a stage.

    Example:
        domain = dm.ToolDomain({"lamp": "off"}, [switch], [{"id": "t1", "stages": [{"scenario": "It is dark."}]}])
    """

    bot_limits = BotLimits(timeout=120, max_reply=8000, tool_rounds=40)

    def __init__(
        self,
        database: Any,
        tools: Iterable[Function | tuple[Function, Mapping[str, Any]]],
        tasks: Iterable[Mapping[str, Any]],
        instructions: str = "",
        greeting: str = DEFAULT_GREETING,
        judge: Callable[[PlayedStage], object] | None = None,
        now: datetime | str | None = None,
        turn_limit: int = 50,
    ) -> None:
        super().__init__(_own_copy(database), {}, has_own_judge=judge is not None)
        given = {"tasks": tasks, "instructions": instructions, "greeting": greeting, "judge": judge}
        self.spec = validated(DomainSpec, given | {"now": now, "turn_limit": turn_limit}, "ToolDomain")
        self.instructions, self.has_clock = self.spec.instructions.strip(), now is not None
        if not isinstance(tools, Iterable) or isinstance(tools, Mapping):
            raise InputError("ToolDomain: tools must be a list, such as tools=[cancel_order].")
        made = [FunctionTool(*tool) if isinstance(tool, tuple) else FunctionTool(tool) for tool in tools]
        _require_distinct("tool", [tool.name for tool in made])
        _require_distinct("task", [task.id for task in self.spec.tasks])
        self.tools = {tool.name: tool for tool in made}
        self.code: dict[str, str] = {}  # the loader's hashes of the source files

    @cached_property
    def tasks(self) -> Mapping[str, list[ReplayedStage]]:
        """Each task's stages, by its ID. The first use runs every task's calls."""
        return {
            task.id: [
                ReplayedStage(stage.scenario.strip(), [*map(_without_result, calls)], stage.says)
                for stage, calls in zip(task.stages, self.replay(task), strict=True)
            ]
            for task in self.spec.tasks
        }

    def replay(self, task: TaskSpec) -> list[list[ToolCall]]:
        """Make each stage's calls in order, from the shared database. One that fails changes nothing."""
        database, stages = self.database, []
        for stage in task.stages:
            try:
                calls = Deadline(REVIEW_SECONDS).run(partial(self._call_all, stage, database))
            except BotError:
                raise InputError(f"The calls of task {task.id} took over {REVIEW_SECONDS} s. Mend its tools.") from None
            database = changed(database, changes_of(calls))
            stages.append(calls)
        return stages

    def review(self, task: str, number: int, turns: Sequence[Turn], wait: Wait = block) -> Review:
        """Run the researcher's code on a stage that is ending: its calls, from the database at its start, and a judge.

        Whatever goes wrong there, this returns in time. A judge that breaks gives the verdict "unknown".
        """
        stage, review = self.tasks[task][number - 1], Review()
        start = self.database_after(turn for turn in turns if turn.stage < number)
        is_on_course = start == self.ideal_database(task, number - 1)
        review.expected = changes_of(stage.calls) if is_on_course or not stage.calls else None
        deadline = Deadline(REVIEW_SECONDS, wait, fix="")
        try:
            if review.expected is None:
                review.expected = deadline.run(partial(self._expected_from, start, task, number))
            if self.spec.judge:
                played = self._played(task, number, turns, start, changed(start, review.expected))
                review.scores = deadline.run(partial(_scores, self.spec.judge, played))
        except BotError:
            late = ("success", None, f"The domain's judge gave no verdict within {REVIEW_SECONDS} s.")
            review.scores = [late] if self.spec.judge else []
        return review

    def passes_idle(self, task: str, number: int) -> bool:
        """Whether a stage is passed by an agent that has called nothing and said nothing."""
        stage = self.tasks[task][number - 1]
        review = self.review(task, number, [Turn(number, stage.scenario)])
        if self.spec.judge:
            return any(name == "success" and value for name, value, _ in review.scores)
        return (
            not stage.says and review.expected is not None and changed(self.database, review.expected) == self.database
        )

    def draw_clock(self, rng: Generator) -> datetime:
        return self.spec.now or super().draw_clock(rng)

    def greeting(self, now: datetime, rng: Generator) -> str:
        return self.spec.greeting

    def toolbox(self, now: datetime, earlier: Sequence[Turn]) -> Toolbox:
        return FunctionToolbox(self.tools, self.database_after(earlier))

    def check(self) -> Iterator[Flaw]:
        return flaws_of(self)

    def snapshot(self) -> dict[str, Any]:
        for task, stages in self.tasks.items():
            for number, stage in enumerate(stages, start=1):
                stage.passes_idle = self.passes_idle(task, number)
        schemas, now = [tool.schema for tool in self.tools.values()], str(self.spec.now or "")
        told = (self.instructions, self.spec.greeting, now)
        snapshot = ToolSnapshot(None, dict(self.tasks), schemas, *told, self.has_own_judge, self.code)
        return dict(msgspec.to_builtins(snapshot), database=self.database)

    def _call_all(self, stage: StageSpec, database: Any) -> list[ToolCall]:
        """Make a stage's calls. A tool that breaks has its fault as its error."""
        toolbox = FunctionToolbox(self.tools, database)
        for call in stage.calls:
            toolbox.fault = None
            toolbox.call(call.name, call.arguments)
            if toolbox.fault:
                toolbox.calls[-1].result = {"error": toolbox.fault}
        return toolbox.calls

    def _expected_from(self, start: Any, task: str, number: int) -> list[Change]:
        """If a call fails only because an earlier stage went wrong, the whole task so far is what is expected."""
        stage = next(one for one in self.spec.tasks if one.id == task).stages[number - 1]
        calls, ideal = self._call_all(stage, start), self.tasks[task][number - 1].calls
        if any(call.error and not usual.error for call, usual in zip(calls, ideal, strict=True)):
            return list(difference(start, self.ideal_database(task, number)))
        return changes_of(calls)

    def _played(self, task: str, number: int, turns: Sequence[Turn], start: Any, expected: Any) -> PlayedStage:
        stage = self.tasks[task][number - 1]
        own = [turn for turn in turns if turn.stage == number and not turn.fault]
        calls = [{"name": call.tool, "arguments": call.arguments, "result": call.result} for call in calls_in(own)]
        databases = working_copy([start, changed(start, changes_of(calls_in(own))), expected])
        said = [turn.text for turn in own], [turn.reply for turn in own], working_copy(calls)
        return PlayedStage(
            task, number, stage.scenario, list(stage.says), databases[0], databases[1], databases[2], *said
        )


def _scores(judge: Callable[[PlayedStage], object], played: PlayedStage) -> list[tuple[str, bool | float | None, str]]:
    """Call a researcher's judge, which returns a verdict, or a pair of one and its evidence."""
    try:
        returned = judge(played)
        verdict, evidence = returned if isinstance(returned, tuple) else (returned, "")
        if verdict not in (True, False, None):
            raise TypeError(f"return True, False or None, perhaps with evidence, and not {verdict!r:.60}")
        usual = "The domain's own judge " + {True: "passed it.", False: "failed it.", None: "cannot tell."}[verdict]
        words = str(evidence or usual)[:MAX_EVIDENCE].encode(errors="replace").decode()
        return [("success", None if verdict is None else bool(verdict), words)]
    except (Exception, SystemExit) as error:  # it is the researcher's code, so anything may go wrong
        return [("success", None, f"The domain's judge raised {described(error)}")]


def _without_result(call: ToolCall) -> ToolCall:
    return call if call.error else msgspec.structs.replace(call, result=None)


def _own_copy(database: Any) -> Any:
    try:
        copy = as_json(database, "The database", MAX_DATABASE)
    except ValueError as error:
        raise InputError(f"{error}. Use only dicts, lists, strings, numbers, booleans and None.") from None
    if change := next(difference(copy, database), None):
        raise InputError(f"The database is not JSON at {change.place}. Use strings for keys and dates, and lists.")
    return copy


def _require_distinct(what: str, names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"There is more than one {what} called {twice[0]!r}. Give each its own name.")
