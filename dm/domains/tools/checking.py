"""Trying a tool domain's tasks before anyone is paid to do them."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dm.domain import Flaw
from dm.domains.tools.facts import says
from dm.errors import InputError
from dm.turn import ToolCall, Turn

if TYPE_CHECKING:
    from dm.domains.tools.domain import ToolDomain

TICK = 1.01  # seconds between two replays, so that a tool that reads the clock shows it

Replays = dict[str, list[list[ToolCall]]]  # each stage's calls, by task


def flaws_of(domain: "ToolDomain") -> Iterator[Flaw]:
    """Replay every task twice, and try an agent that does nothing."""
    try:
        first = {task.id: domain.replay(task) for task in domain.spec.tasks}
    except InputError as error:
        yield Flaw("the tasks", str(error))
        return
    yield from _failed_calls(first)
    time.sleep(TICK)
    yield from _unrepeatable(first, {task.id: domain.replay(task) for task in domain.spec.tasks})
    yield from _judge_flaws(domain, first) if domain.has_own_judge else _given_away(domain)
    yield from _passed_by_doing_nothing(domain)
    for name, tool in domain.tools.items():
        if not tool.schema["description"]:
            yield Flaw(f"tool {name}", "It has no description for the bot.", "Give it a docstring.", is_fault=False)


def _failed_calls(replays: Replays) -> Iterator[Flaw]:
    for task, stages in replays.items():
        for number, calls in enumerate(stages, start=1):
            for call in calls:
                if call.error:
                    fix = "Correct the call or remove it. As it is, the stage expects nothing of it."
                    yield Flaw(f"task {task}, stage {number}", f"Its call of {call.tool} fails: {call.error}", fix)


def _unrepeatable(first: Replays, second: Replays) -> Iterator[Flaw]:
    """Only a task's first difference counts, since any later one may follow from it."""
    found: dict[str, Flaw] = {}
    for task in first:
        once, again = ([call for calls in replays[task] for call in calls] for replays in (first, second))
        differing = [(one, other) for one, other in zip(once, again, strict=True) if one != other]
        for one, other in [pair for pair in differing if pair[0].changes != pair[1].changes][:1] or differing[:1]:
            what = "made different changes" if one.changes != other.changes else "gave different results"
            problem = f"It is not repeatable: in task {task}, the same call on the same database {what}."
            fix = "Work out IDs and times from the database and the arguments, not from chance, the clock or a global."
            found.setdefault(one.tool, Flaw(f"tool {one.tool}", problem, fix))
    yield from found.values()


def _judge_flaws(domain: "ToolDomain", replays: Replays) -> Iterator[Flaw]:
    """Put an agent before the domain's own judge that makes each stage's calls and says its facts."""
    for task, stages in domain.tasks.items():
        turns = []
        for number, stage in enumerate(stages, start=1):
            turns.append(Turn(number, stage.scenario, ", ".join(stage.says), calls=replays[task][number - 1]))
            for _, verdict, evidence in domain.review(task, number, turns).scores:
                where = f"task {task}, stage {number}"
                if verdict is None:
                    yield Flaw(where, f"It gets no verdict. {evidence}", "Have the judge return True or False.")
                elif not verdict and (stage.calls or stage.says):
                    yield Flaw(where, f"The judge fails the stage's own calls and facts. {evidence}", is_fault=False)


def _given_away(domain: "ToolDomain") -> Iterator[Flaw]:
    for task, stages in domain.tasks.items():
        for number, stage in enumerate(stages, start=1):
            for fact in stage.says:
                if says(stage.scenario, fact):
                    problem = f"Its scenario has “{fact}”, so a bot could say that by repeating the worker."
                    yield Flaw(f"task {task}, stage {number}", problem, is_fault=False)


def _passed_by_doing_nothing(domain: "ToolDomain") -> Iterator[Flaw]:
    tasks = domain.tasks
    idle = [task for task in tasks if all(domain.passes_idle(task, at + 1) for at in range(len(tasks[task])))]
    if idle:
        share = f"{len(idle)} of {len(tasks)} tasks ({len(idle) / len(tasks):.0%})"
        fix = "Add a stage that needs a change, or a fact to `says`. The report shows this rate as a baseline."
        yield Flaw(share, f"An agent passes by doing nothing: {', '.join(idle)}.", fix, is_fault=False)
