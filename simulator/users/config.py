"""A `[[simulated_users]]` table of a study: which model or function plays the worker, and how."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from dm.errors import suggest
from dm.files.settings import Settings
from simulator.users import USERS

PERSONAS = {
    "terse": "You are terse. You type a few words at a time, with no greetings or thanks.",
    "hurried": "You are in a hurry. You type in lower case with shortcuts and slips, and soon lose patience.",
    "careless": "You are careless. You omit details until asked, skim the replies, and accept what looks near enough.",
}


def _persona(text: str) -> str:
    if text not in PERSONAS and len(text.split()) < 2:
        raise ValueError(f"{text!r} is no persona of ours. Describe it in a sentence. {suggest(text, PERSONAS)}")
    return text


class SimulatedUserConfig(Settings):
    """A simulated user of the researcher's own. docs/simulated-users.md describes each key."""

    name: Annotated[str, Field(pattern=r"^\S(.*\S)?$", max_length=60)]
    url: str = ""
    model: str = ""
    function: str = ""
    prompt: str = ""
    personas: Annotated[list[Annotated[str, AfterValidator(_persona)]], Field(max_length=1000)] = Field(
        default_factory=list
    )
    settings: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_player(self) -> Self:
        if (self.url or self.model) if self.function else not (self.url and self.model):
            raise ValueError('give url and model, or in place of both, function = "user:reply".')
        return self


def _named_apart(users: list[SimulatedUserConfig]) -> list[SimulatedUserConfig]:
    names = [*USERS, *(user.name.casefold() for user in users)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {twice[0]!r} is already in use. Give each simulated user its own.")
    return users


SimulatedUserConfigs = Annotated[list[SimulatedUserConfig], Field(max_length=50), AfterValidator(_named_apart)]
