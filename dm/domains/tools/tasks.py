"""A tool domain's tasks, as the researcher writes them."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from dm.domains.tools.toolbox import MAX_CALLS

DEFAULT_GREETING = "Hello, how can I help?"
MAX_SCENARIO = 5000  # characters
MAX_TASKS = 10_000


class _Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class CallSpec(_Spec):
    """A tool call that a stage should have the effect of."""

    name: str
    arguments: dict[str, Any] = {}


class StageSpec(_Spec):
    """A stage: what the user is told, and what has to come of it. Only `scenario` ever reaches the user."""

    scenario: Annotated[str, Field(pattern=r"\S", max_length=MAX_SCENARIO)]
    calls: Annotated[list[CallSpec], Field(max_length=MAX_CALLS)] = []
    says: list[Annotated[str, Field(pattern=r"\S")]] = []


class TaskSpec(_Spec):
    """A task, with a name of its own."""

    id: Annotated[str, Field(pattern=r"\S", max_length=100)]
    stages: Annotated[list[StageSpec], Field(min_length=1, max_length=50)]


class DomainSpec(_Spec):
    """The arguments of a `ToolDomain`, apart from its database and tools."""

    tasks: Annotated[list[TaskSpec], Field(min_length=1, max_length=MAX_TASKS)]
    instructions: Annotated[str, Field(max_length=200_000)]
    greeting: Annotated[str, Field(pattern=r"\S", max_length=2000)]
    judge: Callable[..., object] | None
    now: datetime | None
    turn_limit: Annotated[int, Field(ge=3, le=1000)]
