"""The one record of a turn. A system fills it in, the log keeps it as a row of `turns`, and judges read it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import UNSET, Struct

from dm.pipeline.acts import Hypothesis, Item, written
from dm.pipeline.policies.base import Step
from dm.slots import TASK, Offer, Query

Json = dict[str, Any]

MAIN = ""  # the topic of the main task; a side task's topic is its name


class Change(Struct, frozen=True):
    """One change to a dialogue's database. With no `before` it adds a value, and with no `after` it removes one."""

    path: tuple[str | int, ...]
    before: Any = UNSET
    after: Any = UNSET

    @property
    def place(self) -> str:
        """The path, written as in `orders.A1.items[0]`."""
        return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path).lstrip(".") or "the root"

    def __str__(self) -> str:
        before, after = (
            "nothing" if value is UNSET else json.dumps(value, ensure_ascii=False)
            for value in (self.before, self.after)
        )
        return f"{self.place}: {before} \u2192 {after}"


class ToolCall(Struct, omit_defaults=True):
    """A system's call of one of the domain's tools, and its result."""

    tool: str
    arguments: Json
    result: Any
    changes: Sequence[Change] = ()  # to a tool domain's database
    query: Query | None = None  # the arguments as a slot domain read them
    offer: Offer | None = None  # what that query found
    attached: bool = False  # the system named it as the offer that its reply makes

    @property
    def error(self) -> str | None:
        """The advice that the system got, if the call was refused."""
        return str(self.result["error"]) if isinstance(self.result, dict) and self.result.keys() == {"error"} else None

    def __str__(self) -> str:
        is_search = isinstance(self.result, dict) and "found" in self.result
        outcome = self.error or ("done" if not is_search else "found" if self.result["found"] else "nothing found")
        return f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)}: {outcome}"


class Turn(Struct):
    """A user's message, the system's reply, and how the one led to the other."""

    stage: int  # from 1
    text: str = ""
    reply: str = ""
    fault: str | None = None  # why the system failed, if it did

    # What reached the system.
    parse: Sequence[Item] = ()  # the SLU's clean items
    nbest: Sequence[Hypothesis] = ()  # and those items after the noise
    misheard: int = 0  # how many of them the noise took from the top of their lists
    heard: str | None = None  # the text after the noise, if the system takes text

    # What the reply told the user.
    acts: Sequence[Item] = ()
    offers: Sequence[Offer] = ()  # the options that it presented
    options: Sequence[str] = ()  # the names of those that the user is asked about, if they end the stage now
    flags: Sequence[str] = ()  # its times and durations that no look-up has

    # The system's trace.
    calls: Sequence[ToolCall] = ()
    belief: Mapping[str, Mapping[str, float]] = {}
    q_values: Mapping[str, tuple[float, float]] = {}  # by act: the mean and variance of Q
    steps: Sequence[Step] = ()  # the choices that a learner made
    ends_episode: bool = False  # the policy learns only up to its first look-up, and this is one
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    model: str | None = None  # as its server named it
    understand_ms: float = 0.0
    respond_ms: float = 0.0

    @property
    def is_free_text(self) -> bool:
        """Whether the system gave only words, so that `acts` and `offers` are our reading of them."""
        return self.heard is not None

    def workings(self) -> list[tuple[str, str]]:
        """List how the reply came about, as labelled lines."""
        heard = self.heard or ", ".join(f"{item} {score:.2f}" for item, score in self.nbest)
        values = ", ".join(f"{act} {q:.1f} (var. {v:.1f})" for act, (q, v) in self.q_values.items())
        undone = " (undone, since the turn failed)" if self.fault else ""
        calls = []
        for call in self.calls:
            calls += [("tool", str(call)), *(("set", f"{change}{undone}") for change in call.changes)]
        lines = [("parse", written(self.parse)), ("heard", heard), ("Q", values), *calls, ("act", written(self.acts))]
        return [(label, line) for label, line in lines if line]

    def warnings(self) -> list[tuple[str, str]]:
        """List the turn's fault or its flags, as labelled lines."""
        return (
            [("fault", self.fault)] if self.fault else [("flag", f"{words} is in no look-up") for words in self.flags]
        )


def topic_of(acts: Sequence[Item], act: str) -> str | None:
    """Find the topic of a turn's `offer` or `no_match` items. None means that it has no such item."""
    topic = None
    for kind, slot, value in acts:
        if kind == act:
            topic = value if slot == TASK else topic or MAIN
    return topic
