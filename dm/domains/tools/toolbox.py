"""The tools of one turn in a tool domain, on that dialogue's own database."""

import sysconfig
import traceback
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any

import pydantic_core
from msgspec import UNSET

from dm.bots.keys import keys_in_environment, without
from dm.domains.tools.database import changed, difference, working_copy
from dm.domains.tools.functions import FunctionTool
from dm.errors import ToolError, suggest
from dm.turn import Change, Json, ToolCall

MAX_CALLS = 100  # in a turn
MAX_BYTES = 100_000  # of a call's arguments, of its result, and of each change that it makes

_NOT_THEIRS = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class FunctionToolbox:
    """The `Toolbox` of a tool domain. A call that fails changes nothing."""

    may_block = True

    def __init__(self, tools: Mapping[str, FunctionTool], database: Any) -> None:
        self.tools = tools
        self.database = database
        self.calls = list[ToolCall]()
        self.fault: str | None = None
        self._one_at_a_time = Lock()

    def schemas(self) -> list[Json]:
        """Describe each tool, in a copy that a bot may alter."""
        return as_json([tool.schema for tool in self.tools.values()], "The schemas", 100 * MAX_BYTES)  # type: ignore[no-any-return]

    def call(self, tool: str, arguments: object, attached: bool = False) -> Any:
        """Run a tool, and keep the call with its changes. No offer can be attached here, so none is run."""
        if attached:
            return None
        with self._one_at_a_time:
            if len(self.calls) >= MAX_CALLS:
                return {"error": f"A turn has at most {MAX_CALLS} tool calls. Reply to the user now."}
            call = ToolCall(ascii(tool)[1:-1][:64], {}, None)
            try:
                self._run(call, arguments)
            except ToolError as error:
                message = without(keys_in_environment(), str(error))
                call.result = {"error": message[:MAX_BYTES].encode(errors="replace").decode()}
            except (Exception, SystemExit) as error:  # it is the researcher's code, so anything may go wrong
                self.fault = f"The tool {call.tool} raised {described(error)}"
                call.result = {"error": "The tool failed, and changed nothing."}
            self.calls.append(call)
            return call.result

    def _run(self, call: ToolCall, arguments: object) -> None:
        if call.tool not in self.tools:
            raise ToolError(f"There is no tool {call.tool!r}. {suggest(call.tool, self.tools)}")
        try:
            given = as_json(arguments, "The arguments")
        except ValueError as error:
            raise ToolError(str(error)) from None
        if isinstance(given, dict):
            call.arguments = as_json(given, "The arguments")  # a second copy, since the tool may alter its own
        copy = working_copy(self.database)
        result = as_json(self.tools[call.tool].run(copy, given), "Its result")
        call.changes = [_as_logged(change) for change in difference(self.database, copy)]
        call.result, self.database = result, changed(self.database, call.changes)


def described(error: BaseException) -> str:
    """Say what went wrong in the researcher's code, and where, without any key from the environment."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_NOT_THEIRS)]
    where = f" at line {theirs[-1].lineno} of {Path(theirs[-1].filename).name}" if theirs else ""
    return f"{type(error).__name__}{where}: {without(keys_in_environment(), str(error))!r:.300}"


def as_json(value: Any, what: str, limit: int = MAX_BYTES) -> Any:
    """Copy a value as the log would give it back, or raise a ValueError that says why it cannot be kept."""
    try:
        written = pydantic_core.to_json(value)
        if len(written) > limit:
            raise ValueError(f"{len(written):,} bytes is over the limit of {limit:,}")
        return pydantic_core.from_json(written, allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"{what} cannot be kept as JSON: {error!s:.200}") from None


def _as_logged(change: Change) -> Change:
    if not all(isinstance(key, str | int) for key in change.path):
        raise ValueError(f"The database cannot be kept as JSON at {change.place}. Use strings for keys")
    after = change.after if change.after is UNSET else as_json(change.after, "A change to the database")
    return Change(change.path, change.before, after)
