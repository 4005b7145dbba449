"""The SLU's templates, compiled from `data/understanding.toml`."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.acts import Item

SOURCE = Path(__file__).parent / "data" / "understanding.toml"

Rules = list[tuple[Item, re.Pattern[str]]]


def _between_words(*templates: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{'|'.join(templates)})(?![^ ])")


def _ending(template: str) -> re.Pattern[str]:
    return _between_words(f"(?:{template})$")


def _items(table: dict[str, list[str]]) -> Rules:
    return [(Item.read(item), _between_words(*templates)) for item, templates in table.items()]


class Templates:
    def __init__(self, text: str) -> None:
        source = tomllib.loads(text)
        cues = source["cues"]
        self.ignore = _between_words(*source["ignore"])
        self.cues = {name: _between_words(cue) for name, cue in cues.items()}
        self.denial, self.wish, self._infinitive = (_ending(cues[name]) for name in ("denial", "wish", "infinitive"))
        self._items = {
            table: _items(source[table]) for table in ("items", "without_time", "without_place_or_time", "last")
        }
        self._before_place = {role: _ending(f"(?:{cue})(?: the| ,)?") for role, cue in source["before_place"].items()}
        self._after_place = {role: _between_words(f"^(?:{cue})") for role, cue in source["after_place"].items()}
        self._time_rules = [(rule["slot"], _between_words(rule["words"])) for rule in source["time_roles"]]
        self._shorthand: dict[str, str] = source["shorthand"]
        self._spelling = source["spelling"].split()
        written_words = re.findall(r"[a-z]{2,}", re.sub(r"(?m)^#.*|\\w", "", text))
        self.vocabulary = frozenset({*written_words, "a", "i", ",", "PLACE", "TIME"})
        self.mended = lru_cache(maxsize=2**14)(self._mend)

    def items_for(self, present: set[str]) -> Rules:
        """The templates for a turn with these words, in the order in which they are tried."""
        timeless = self._items["without_time"] if "TIME" not in present else []
        bare = self._items["without_place_or_time"] if not present & {"PLACE", "TIME"} else []
        return self._items["items"] + timeless + bare + self._items["last"]

    def role_before(self, before: str) -> str:
        return next((role for role, cue in self._before_place.items() if cue.search(before)), "")

    def role_after(self, after: str) -> str:
        return next((role for role, cue in self._after_place.items() if cue.search(after)), "")

    def time_role(self, before: str, after: str) -> str:
        context = f"{before} THIS {after}".strip()
        return next((slot for slot, rule in self._time_rules if rule.search(context)), "")

    def expects_place(self, before: str) -> bool:
        return bool(self.role_before(before)) and not self._infinitive.search(before)

    def is_strange(self, word: str) -> bool:
        return word not in self.vocabulary

    def _mend(self, word: str) -> str:
        """The word that a shorthand or a slip stands for."""
        if word in self._shorthand or word in self.vocabulary or len(word) < 4:
            return self._shorthand.get(word, word)
        close = process.extractOne(word, self._spelling, scorer=OSA.distance, score_cutoff=1)
        return close[0] if close else word


@cache
def templates() -> Templates:
    return Templates(SOURCE.read_text(encoding="utf-8"))
