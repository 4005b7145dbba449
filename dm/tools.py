"""A domain's look-ups as tools that an outside bot can call."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dm.errors import InputError, suggest

LONGEST_ARGUMENT = 200
_BLANKS = ("", "any", "none", "null", "n/a")


class Parameter(NamedTuple):
    """A parameter of a look-up, and how a bot's argument becomes a slot's value."""

    description: str
    read: Callable[[str, datetime], str]  # from an argument and the story's clock to a slot's value, or an InputError
    choices: Sequence[str] = ()
    required: bool = False
    rival: str = ""  # a parameter that cannot be given with it


class Tool(NamedTuple):
    """A slot domain's look-up, as a bot sees it."""

    name: str
    description: str
    parameters: Mapping[str, Parameter]  # by slot
    fixed: Mapping[str, str]  # what every one of its queries has

    def schema(self) -> dict[str, Any]:
        """Describe the tool as a function in OpenAI's chat API, whose parameters are a JSON Schema."""
        properties = {
            slot: {"type": "string", "description": parameter.description}
            | ({"enum": list(parameter.choices)} if parameter.choices else {})
            for slot, parameter in self.parameters.items()
        }
        parameters = {"type": "object", "properties": properties, "required": self._required()}
        return {"name": self.name, "description": self.description, "parameters": parameters}

    def query(self, arguments: Mapping[str, Any], now: datetime) -> dict[str, str]:
        """Read a call's arguments as a query. Each error is written for the bot, so that it can try again."""
        texts = {slot: str(value).strip() for slot, value in arguments.items() if value is not None}
        given = {slot: text for slot, text in texts.items() if not self._is_blank(slot, text)}
        for slot, text in given.items():
            if slot not in self.parameters:
                raise InputError(f"{self.name} has no parameter {slot!r:.60}. {suggest(slot, self.parameters)}")
            if len(text) > LONGEST_ARGUMENT:
                raise InputError(f"{slot} is too long. Give at most {LONGEST_ARGUMENT} characters.")
            if (rival := self.parameters[slot].rival) in given:
                raise InputError(f"Give {slot} or {rival}, not both. Leave out the one that the user did not name.")
        if missing := [slot for slot in self._required() if slot not in given]:
            raise InputError(f"{self.name} needs {' and '.join(missing)}. Ask the user, if they have not said.")
        values = {slot: one.read(given[slot], now) for slot, one in self.parameters.items() if slot in given}
        return {**self.fixed, **values}

    def _is_blank(self, slot: str, text: str) -> bool:
        """Small models fill in every parameter, with a word for "nothing" where they have no value."""
        is_a_choice = slot in self.parameters and text in self.parameters[slot].choices
        return text.lower() in _BLANKS and not is_a_choice

    def _required(self) -> list[str]:
        return [slot for slot, parameter in self.parameters.items() if parameter.required]


def one_of(description: str, choices: Sequence[str]) -> Parameter:
    """Make a parameter that takes one of a few words."""

    def read(text: str, _now: datetime) -> str:
        if text.lower() not in choices:
            raise InputError(f"{text!r} is not a choice. {suggest(text, choices)}")
        return text.lower()

    return Parameter(description, read, choices)


# The main tool of every domain has this parameter.
OPTION = "option"
WHICH_OPTION = one_of("1, the default, is the best match; 2 is the next one after it.", tuple("123456789"))
