"""A domain folder's `domain.toml`: its tables, its slots, and its words."""

import re
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from dm.files.settings import Settings, WrittenItem, read_toml

DOMAIN_FILE = "domain.toml"
LANGUAGE = Path(__file__).with_name("language.toml")

Wordings = Annotated[list[str], Field(min_length=1)]
SlotType = Literal["text", "list", "number", "time", "date", "phone", "yes/no"]
Relation = Literal["", "under", "at most", "over", "at least", "before", "by", "after", "from"]


def _pattern(template: str) -> str:
    try:
        re.compile(template)
        re.compile(f"(?:{template})")  # as the SLU has it, where (?i) cannot stand
    except re.error as error:
        raise ValueError(f"{template!r} is not a regular expression ({error}).") from None
    return template


class TableEntry(Settings):
    """One of a domain's tables: where it is, and how an offer names a row of it."""

    file: str
    name: str = ""  # of the table, if the file has several
    encoding: str = "utf-8"
    describe: str  # a row in an offer, with {slot} for each blank


class SlotEntry(Settings):
    """One column: what it holds, whether users search by it, and the words for it."""

    label: str = ""
    type: SlotType | None = None
    unit: str = ""  # of numbers whose cells do not give one
    bound: Relation = ""  # how goals limit it, and how a value with no "under" or "after" is meant
    search: bool = False  # whether users find rows by it. They can ask for any slot
    required: bool = False
    words: list[str] = Field(default_factory=list)  # what else it is called
    before: list[str] = Field(default_factory=list)  # words that, just before a value, show that it is this slot's
    synonyms: dict[str, list[str]] = Field(default_factory=dict)
    phrase: str = ""  # how the system says a value
    ask: list[str] = Field(default_factory=list)
    tell: list[str] = Field(default_factory=list)


class Description(Settings):
    """The whole of a `domain.toml`."""

    version: Literal[1] = 1
    name: str
    noun: str
    credit: str = ""
    tables: Annotated[list[TableEntry], Field(min_length=1)]
    slots: dict[str, SlotEntry]
    understanding: dict[WrittenItem, list[Annotated[str, AfterValidator(_pattern)]]] = Field(default_factory=dict)
    replies: dict[str, Wordings] = Field(default_factory=dict)

    def label(self, slot: str) -> str:
        """What cards and replies call a slot."""
        return (slot in self.slots and self.slots[slot].label) or slot.replace("_", " ").capitalize()


@cache
def language() -> dict[str, Any]:
    """The templates that every table starts with."""
    return read_toml(LANGUAGE)


def blanks(template: str) -> list[str]:
    """The names in braces. Anything but a plain name is given as it stands, so that it is refused."""
    try:
        fields = [(name, spec, mode) for _, name, spec, mode in Formatter().parse(template) if name is not None]
    except ValueError:
        return ["{"]
    return [f"{name}:{spec}" if spec or mode else name for name, spec, mode in fields]
