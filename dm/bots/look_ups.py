"""The look-ups of one turn. We run them, so we know what a bot had to offer."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from dm.chance import stream
from dm.errors import InputError, suggest
from dm.pipeline.acts import Item
from dm.slots import Offer, Query, SlotDomain
from dm.tools import LONGEST_ARGUMENT, OPTION

MAX_CALLS = 20  # in a turn
MAX_ARGUMENTS = 100  # kept of a call
Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, str]
    result: Json

    def __str__(self) -> str:
        outcome = self.result.get("error") or ("found" if self.result["found"] else "nothing found")
        return f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)}: {outcome}"


class Search(NamedTuple):
    """A call that could be run."""

    query: Query
    offer: Offer | None
    result: Json


class LookUps:
    def __init__(self, domain: SlotDomain, now: datetime) -> None:
        self.domain, self.now, self.tools = domain, now, {tool.name: tool for tool in domain.tools}
        self.calls: list[Call] = []
        self.searches: list[Search] = []

    def schemas(self) -> list[Json]:
        return [tool.schema() for tool in self.tools.values()]

    def call(self, tool: str, arguments: object) -> Json:
        """A bad call is answered with {"error": advice}, so that the bot can put it right."""
        if len(self.calls) >= MAX_CALLS:
            return {"error": f"A turn has at most {MAX_CALLS} look-ups. Reply to the user now."}
        try:
            self.searches.append(self._search(tool, arguments))
            result = self.searches[-1].result
        except InputError as error:
            result = {"error": str(error)}
        given = islice(arguments.items(), MAX_ARGUMENTS) if isinstance(arguments, dict) else ()
        kept = {_clipped(name): _clipped(value) for name, value in given if value is not None}
        self.calls.append(Call(_clipped(tool), kept, result))
        return result

    def attach(self, offer: Mapping[str, Any]) -> bool:
        """An attached offer outranks the turn's look-ups. False if it cannot be read."""
        arguments = dict(offer)
        tool, self.searches = str(arguments.pop("tool", next(iter(self.tools)))), []
        return "error" not in self.call(tool, arguments)

    def _search(self, tool: str, arguments: object) -> Search:
        if tool not in self.tools:
            raise InputError(f"There is no tool {tool!r:.60}. {suggest(tool, self.tools)}")
        if not isinstance(arguments, dict):
            raise InputError("The arguments are not a JSON object. Send one, with a key for each parameter.")
        domain, query = self.domain, self.tools[tool].query(arguments, self.now)
        steps = int(query.pop(OPTION, 1)) - 1
        offer = domain.look_up(query, self.now)
        for _ in range(steps):
            offer = offer and domain.alternative(offer, "next", self.now)
        if not offer:
            return Search(query, None, {"found": False, "summary": "Sorry, nothing like that was found."})
        acts = [Item("offer", *pair) for pair in offer.query.items()]
        summary = domain.say(acts or [Item("offer")], offer, self.now, stream(0, "summary"))
        return Search(offer.query, offer, {"found": True, "summary": summary, **domain.result(offer)})


def _clipped(value: object) -> str:
    """Whatever a bot sends, the log can keep it and read it back."""
    return str(value)[:LONGEST_ARGUMENT].encode(errors="replace").decode()
