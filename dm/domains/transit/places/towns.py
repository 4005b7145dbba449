"""The cities of the United States, for questions about the weather and the time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.domains.transit.geography import Point, cartesian, nearest
from dm.domains.transit.places.names import Key, key_of, key_word, key_words
from dm.domains.transit.shipped import other_names, shipped_rows
from dm.words import Token

HERE = "here"  # the value of `city` for the timetable's own
OUTWEIGHS = 4  # a city this many times the size of its namesakes is the one that people mean
SAME_TOWN_METRES = 20_000  # a place further than this from a town's middle is not in it
LONGEST_NAME = 8  # tokens, with the state


class Town(NamedTuple):
    """A city of the United States."""

    name: str  # "Portland, OR"
    point: Point
    timezone: str
    thousands: int = 0  # of people


class TownMention(NamedTuple):
    """A run of tokens that names a town or a state, with the towns that it may mean."""

    end: int  # in tokens
    value: str  # the town's name or, for several, words that find the same several again
    options: list[Town]
    has_state: bool = False


class Towns:
    """The shipped list of towns, indexed by name."""

    def __init__(self) -> None:
        states = {row["code"]: row["name"] for row in shipped_rows("us-states.csv")}
        self._states = {key_of(name): code for code, state in states.items() for name in (code, state)}
        self._named: dict[Key, list[Town]] = defaultdict(list)  # the largest first, as in the table
        self._written: dict[Key, str] = {}
        in_state = defaultdict(list)
        for row in shipped_rows("us-cities.csv"):
            point = float(row["lat"]), float(row["lon"])
            town = Town(f"{row['name']}, {row['state']}", point, row["timezone"], int(row["thousands"]))
            in_state[row["state"]].append(town)
            for name in (row["name"], *other_names(row)):
                self._named[key_of(name)].append(town)
                self._written[key_of(name)] = name
        self._whole_states = {key_of(states[code]): (states[code], towns) for code, towns in in_state.items()}
        self._first_words = {key[0] for key in (*self._named, *self._whole_states)}
        self._by_initial: dict[str, dict[Key, str]] = defaultdict(dict)  # a slip is seldom in the first letter
        for key in self._named:
            self._by_initial[key[0][0]][key] = "".join(key)

    def options(self, value: str) -> list[Town]:
        """The towns that a slot's value may mean: none, one or several."""
        name, _, state = value.partition(", ")
        mention = self._mention(0, key_of(name), state)
        return mention.options if mention else []

    def called(self, key: Key) -> list[Town]:
        """All the towns of one name, the largest first."""
        return self._named.get(key, [])

    def nearest_to(self, positions: Sequence[Sequence[float]]) -> list[Town]:
        """The town whose middle is nearest to each position."""
        every = [town for namesakes in self._named.values() for town in namesakes]
        return [every[at] for at in nearest(positions, cartesian([town.point for town in every]))[1]]

    def may_start(self, word: str) -> bool:
        """Whether some town's or state's name begins with this word."""
        return key_word(word) in self._first_words

    def starting_at(self, tokens: Sequence[Token], start: int, text: str) -> TownMention | None:
        """The longest name of a town or a state from `start` on, with the state that may follow it."""
        if not self.may_start(tokens[start].word):
            return None
        window = tokens[start : start + LONGEST_NAME]
        words = tuple(key_words(window))
        for length in range(len(words), 0, -1):
            if (key := words[:length]) in self._named or key in self._whole_states:
                state, taken = self.state_at(window, length, text)
                return self._mention(start + length + taken, key, state)
        return None

    def state_at(self, tokens: Sequence[Token], start: int, text: str) -> tuple[str, int]:
        """The code of the state named from `start` on, if any, and how many tokens that takes."""
        link = int(start < len(tokens) and tokens[start].word in (",", "in"))
        for length in (3, 2, 1):
            named = tokens[start + link : start + link + length]
            if len(named) == length and (code := self._states.get(tuple(key_words(named)))):
                typed = text[named[0].start : named[-1].end]
                ends_turn = link and named[-1] is tokens[-1]
                if (
                    typed.lower() not in ("in", "or", "me", "ok", "hi", "oh", "id", "i'd")
                    or typed.isupper()
                    or ends_turn
                ):
                    return code, link + length
        return "", 0

    def closest(self, tokens: Sequence[Token]) -> str:
        """The value for a misspelt name, or nothing."""
        typed = "".join(key_words(tokens))
        slips = (len(typed) > 5) + (len(typed) > 11)
        match = process.extractOne(typed, self._by_initial.get(typed[0], {}), scorer=OSA.distance, score_cutoff=slips)
        mention = match and self._mention(0, match[2], "")
        return mention.value if mention else ""

    def _mention(self, end: int, key: Key, state: str) -> TownMention | None:
        towns = [town for town in self.called(key) if town.name.endswith(state)]
        if key in self._whole_states and not state and (not towns or towns[0].thousands < 500):
            return TownMention(end, *self._whole_states[key])
        if not towns:
            return TownMention(end, "", [], True) if state else None
        towns = [town for town in towns if OUTWEIGHS * town.thousands > towns[0].thousands] or towns
        return TownMention(end, towns[0].name if len(towns) == 1 else self._written[key], towns, bool(state))


@cache
def towns() -> Towns:
    """The shipped towns, which are read once."""
    return Towns()
