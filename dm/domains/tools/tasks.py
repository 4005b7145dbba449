"""A tool domain's tasks, as the researcher writes them."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_SCENARIO = 5000  # characters


class _Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class CallSpec(_Spec):
    """A tool call that a stage should have the effect of."""

    name: str
    arguments: dict[str, Any] = {}


class StageSpec(_Spec):
    """A stage: what the user is told, and what has to come of it. Only `scenario` ever reaches the user."""

    scenario: Annotated[str, Field(pattern=r"\S", max_length=MAX_SCENARIO)]
    calls: list[CallSpec] = []
    says: list[Annotated[str, Field(pattern=r"\S")]] = []


class TaskSpec(_Spec):
    """A task, with a name of its own."""

    id: Annotated[str, Field(pattern=r"\S", max_length=100)]
    stages: Annotated[list[StageSpec], Field(min_length=1, max_length=50)]
