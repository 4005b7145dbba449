"""A slot domain's look-ups, as the tools of one turn."""

from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from dm.chance import stream
from dm.errors import InputError, suggest
from dm.pipeline.acts import Item
from dm.slots import Offer
from dm.tools import LONGEST_ARGUMENT, OPTION
from dm.turn import Json, ToolCall

if TYPE_CHECKING:
    from dm.slot_domain import SlotDomain

MAX_CALLS = 20  # in a turn
MAX_ARGUMENTS = 100  # kept of a call


class LookUps:
    """The `Toolbox` of a slot domain. Each call is a query, and what it finds could be offered."""

    may_block = False
    fault: str | None = None

    def __init__(self, domain: "SlotDomain", now: datetime) -> None:
        self.domain = domain
        self.now = now
        self.tools = {tool.name: tool for tool in domain.tools}
        self.calls: list[ToolCall] = []

    def schemas(self) -> list[Json]:
        """Describe each look-up, the main task's first."""
        return [tool.schema() for tool in self.tools.values()]

    def call(self, tool: str, arguments: object, attached: bool = False) -> Any:
        """Run a look-up, and keep the call."""
        if len(self.calls) >= MAX_CALLS and not attached:
            return {"error": f"A turn has at most {MAX_CALLS} look-ups. Reply to the user now."}
        given = islice(arguments.items(), MAX_ARGUMENTS) if isinstance(arguments, dict) else ()
        kept = {_clipped(name): _clipped(value) for name, value in given if value is not None}
        call = ToolCall(_clipped(tool), kept, {}, attached=attached)
        try:
            self._search(call, arguments)
        except InputError as error:
            call.result = {"error": str(error)}
        self.calls.append(call)
        return call.result

    def recover(self, call: ToolCall) -> bool:
        """Give a call from the first release, which logged only its result, its query and its offer.

        False if the domain no longer finds what it found then. Live weather is not asked again.
        """
        again, tool = ToolCall(call.tool, call.arguments, {}), self.tools.get(call.tool)
        try:
            if tool and tool.fixed and not call.error:
                again.query, again.result = tool.query(call.arguments, self.now), call.result
                again.offer = Offer(again.query, call.result["details"]) if call.result["found"] else None
            elif not call.error:
                self._search(again, call.arguments)
        except InputError:
            return False
        call.query, call.offer = again.query or (dict(tool.fixed) if tool else None), again.offer
        key = "match" if "match" in call.result else "details"
        return bool(again.result.get(key) == call.result.get(key))

    def _search(self, call: ToolCall, arguments: object) -> None:
        if not (tool := self.tools.get(call.tool)):
            raise InputError(f"There is no tool {call.tool!r:.60}. {suggest(call.tool, self.tools)}")
        call.query = dict(tool.fixed)  # even a bad call shows which topic the system looks up
        if not isinstance(arguments, dict):
            raise InputError("The arguments are not a JSON object. Send one, with a key for each parameter.")
        domain, query = self.domain, tool.query(arguments, self.now)
        steps = int(query.pop(OPTION, 1)) - 1
        offer = domain.look_up(query, self.now)
        for _ in range(steps):
            offer = offer and domain.alternative(offer, "next", self.now)
        call.query, call.offer = offer.query if offer else query, offer
        if offer:
            acts = [Item("offer", *pair) for pair in offer.query.items()]
            summary = domain.say(acts or [Item("offer")], offer, self.now, stream(0, "summary"))
            call.result = {"found": True, "summary": summary, **domain.result(offer)}
        else:
            call.result = {"found": False, "summary": "Sorry, nothing like that was found."}


def _clipped(value: object) -> str:
    """Make whatever a bot sends into text that the log can keep and read back."""
    return str(value)[:LONGEST_ARGUMENT].encode(errors="replace").decode()
