"""τ-bench's results: a list of `EnvRunResult` (tau_bench/types.py), one for each trial of each task."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from analysis.log.importers.dialogues import LONGEST_NAME, ImportedDialogue, ImportedStage, described_task
from analysis.log.importers.json_files import Finite, JsonRecord, parsed
from dm.errors import InputError
from dm.turn import ToolCall, Turn

NAME, KEYS = "τ-bench's results", {"task_id", "reward", "traj"}
TOLERANCE = 1e-6  # a reward this close to 1 is a success, as in `display_metrics`
ERROR = "Error: "  # how a tool refuses
TOOL_OUTPUT = "API output: "  # how the `act` and `react` agents are given a result


class _Function(Struct):
    name: str
    arguments: str


class _Call(Struct):
    function: _Function


class _Message(Struct):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    tool_calls: list[_Call] | None = None


class _Task(Struct):
    instruction: str = ""


class _Info(Struct):
    task: _Task | None = None
    error: str | None = None


class _Result(Struct):
    task_id: int
    reward: Finite
    traj: list[_Message]
    trial: int = 0
    info: _Info = msgspec.field(default_factory=_Info)


def read(records: Sequence[JsonRecord], path: Path) -> Iterator[ImportedDialogue]:
    """Read one agent's results. The condition is named after the file, and the user is taken to be a model."""
    results = [parsed(data, _Result, where) for where, data in records]
    scenarios = {one.task_id: one.info.task.instruction for one in results if one.info.task}  # a crash has none
    agent, trials = re.sub(r"_range_-?\d+--?\d+_user-.*", "", path.stem)[:LONGEST_NAME], set()
    contents = hashlib.sha256(msgspec.json.encode(results)).digest()  # each run numbers its trials from 0
    for (where, _), result in zip(records, results, strict=True):
        if (trial := (result.task_id, result.trial)) in trials:
            raise InputError(f"{where}: task {trial[0]} has trial {trial[1]} twice. Remove one, or number it anew.")
        trials.add(trial)
        greeting, turns = _turns(result.traj)
        # A trial that crashed has no messages, but τ-bench counts it as a failure.
        turns = turns or [Turn(1, fault=result.info.error or "The trial has no messages.")]
        yield ImportedDialogue(
            where,
            identity=(contents, trial),
            condition=agent,
            batch="tau-bench",
            task=described_task(str(result.task_id), scenarios.get(result.task_id, "")),
            turns=turns,
            stages=[ImportedStage(success=abs(result.reward - 1) <= TOLERANCE, turns=len(turns))],
            is_simulated=True,
            greeting=greeting,
            prompt=next((one.content or "" for one in result.traj if one.role == "system"), ""),
        )


def _turns(messages: Sequence[_Message]) -> tuple[str, list[Turn]]:
    """Give the greeting and the turns. τ-bench makes only a message's first call, and shows no words beside it."""
    turns, call = [Turn(1)], None
    for message in messages:
        text, turn = message.content or "", turns[-1]
        if call and (message.role == "tool" or text.startswith(TOOL_OUTPUT)):
            output = text.removeprefix(TOOL_OUTPUT)
            call.result = {"error": output.removeprefix(ERROR)} if output.startswith(ERROR) else _value(output)
            call = None
        elif message.role == "user":
            turns.append(Turn(1, text))
        elif message.role == "assistant":
            name, arguments = _action(message)
            if name == "respond":
                turn.reply, call = "\n\n".join(filter(None, [turn.reply, str(arguments.get("content", ""))])), None
            else:
                turn.calls = [*turn.calls, call := ToolCall(name, arguments, None)]
    return turns[0].reply, turns[1:]


def _action(message: _Message) -> tuple[str, dict[str, Any]]:
    """Read what the agent did: a call, or `respond`. `act` and `react` write it as JSON after "Action:"."""
    text = message.content or ""
    if message.tool_calls:
        function = message.tool_calls[0].function
        arguments = _value(function.arguments)
        return function.name, arguments if isinstance(arguments, dict) else {"unread": arguments}
    if not re.search(r"(?m)^Action:", text):
        return "respond", {"content": text}
    match _value(written := text.rpartition("Action:")[2].strip()):
        case {"name": str(name), "arguments": dict(arguments)}:
            return name, arguments
    return "respond", {"content": written}


def _value(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
