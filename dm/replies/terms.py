"""What a domain tells the reader of replies: what each detail is like, and where a reply mentions an option."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from dm.replies.passage import Stretch


class Detail(NamedTuple):
    """A slot that users can ask about."""

    names: Sequence[str]  # what a reply may call it
    type: str = "text"  # or list, number, time, date, phone or yes/no
    unit: str = ""  # of a number that is given without one
    values: Sequence[str] = ()  # those that other options have
    synonyms: Mapping[str, Sequence[str]] = {}  # other words for each of them
    tolerance: float = 0  # how far a number may be rounded
    zero: str = ""  # a pattern for words that mean none of it, as "direct" does of transfers
    implied: Mapping[int, str] = {}  # patterns that give a count only in answer to a question, as "change at" gives 1
    twenty_four_hours: bool = False  # its "10:00" is in the morning
    noun: str = ""  # what the options are called
    others: Sequence[str] = ()  # patterns for what else in this domain such a value may be given for


class Mention(NamedTuple):
    """Words that point to an option, such as a row's name or a trip's time."""

    where: Stretch
    offers: frozenset[int]  # those among the look-ups' offers that the words fit; with none, the words are invented
    kind: str  # such as "time"; words of one kind are weighed against each other
    # A name presents an option. A description does so only just after its look-up. A label, such as "the bus", says
    # which of those presented a clause is about. A hint only decides between options that are otherwise equal.
    force: Literal["name", "description", "label", "hint"] = "name"
