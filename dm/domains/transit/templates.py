"""The SLU's templates, compiled from `data/understanding.toml`."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.acts import Item

SOURCE = Path(__file__).parent / "data" / "understanding.toml"


def _between_words(*templates: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{'|'.join(templates)})(?![^ ])")


def _items(table: dict[str, list[str]]) -> list[tuple[Item, re.Pattern[str]]]:
    return [(Item.read(item), _between_words(*templates)) for item, templates in table.items()]


class Templates:
    def __init__(self, text: str) -> None:
        source = tomllib.loads(text)
        self.shorthand: dict[str, str] = source["shorthand"]
        self.ignore = {when: _between_words(*templates) for when, templates in source["ignore"].items()}
        self.items = _items(source["items"])
        self.items_without_time = _items(source["items_without_time"])
        self.items_without_place = _items(source["items_without_place"])
        self.before_place = {
            role: _between_words(f"(?:{cue})(?: the| ,)?$") for role, cue in source["before_place"].items()
        }
        self.after_place = {role: _between_words(f"^(?:{cue})") for role, cue in source["after_place"].items()}
        self.cues = {name: _between_words(cue) for name, cue in source["cues"].items()}
        self.denial = _between_words(f"(?:{source['cues']['denial']})$")
        self._spelling = source["spelling"].split()
        uncommented = re.sub(r"(?m)^#.*|\\\\w", "", text)
        self.vocabulary = frozenset(re.findall(r"[a-z]{2,}", uncommented)) | {"a", "i", ",", *self._spelling}
        self.mended = lru_cache(maxsize=2**14)(self._mend)

    def _mend(self, word: str) -> str:
        """The word that a shorthand or a slip stands for."""
        if word in self.shorthand or word in self.vocabulary or len(word) < 4:
            return self.shorthand.get(word, word)
        close = process.extractOne(word, self._spelling, scorer=OSA.distance, score_cutoff=1)
        return close[0] if close else word


@cache
def templates() -> Templates:
    return Templates(SOURCE.read_text(encoding="utf-8"))
