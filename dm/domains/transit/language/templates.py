"""The SLU's templates: `data/understanding.toml`, and a researcher's own file laid over it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import ConfigDict, Field
from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.domains.transit.geography import Point
from dm.domains.transit.language.user_acts import checked_items
from dm.domains.transit.shipped import DATA
from dm.errors import InputError, suggest
from dm.files import read_text
from dm.files.settings import Settings, read_toml, validated
from dm.pipeline.acts import Item, written
from dm.words import tokenize

SHIPPED = DATA / "understanding.toml"
CUES = (
    "denial",
    "wish",
    "infinitive",
    "nearby",
    "aside",
    "there",
    "checking",
    "it_is_from",
    "it_is_to",
    "name_part",
    "name_end",
)
OPTIONAL_CUES = ("asking", "replacing", "clock")
_PHRASE = re.compile(r"<([a-z_]+)>")
_SYNTAX = re.compile(r"PLACE|TIME|DATE|THIS|\\.|\(\?P")
_NEVER_TYPED = re.compile(r"[a-z]*[A-Z'\u2019]\w*")

Pattern = re.Pattern[str]
Match = tuple[Item, tuple[int, int]]  # and the characters that gave it
_Role = Literal["from", "to", "via"]
_Coordinates = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]


class _RuleTable(Settings):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, list[str] | str]  # items -> their templates

    system: str = ""
    when: str = ""
    unless: str = ""
    since: str = ""
    keep: str = ""


class _TimeRole(Settings):
    slot: Literal["departure_time", "arrival_time"]
    words: str


class _File(Settings):
    extends: bool = True
    ordinary: str = ""
    spelling: str = ""
    ignore: list[str] = Field(default_factory=list)
    streets: list[list[str]] = Field(default_factory=list)
    places: dict[str, str | _Coordinates] = Field(default_factory=dict)
    shorthand: dict[str, Annotated[str, Field(pattern=r"^\S+$")]] = Field(default_factory=dict)
    phrases: dict[str, str] = Field(default_factory=dict)
    rules: list[_RuleTable] = Field(default_factory=list)
    before_place: dict[_Role, str] = Field(default_factory=dict)
    after_place: dict[_Role, str] = Field(default_factory=dict)
    time_roles: list[_TimeRole] = Field(default_factory=list)
    cues: dict[str, str] = Field(default_factory=dict)

    def over(self, base: "_File") -> "_File":
        """Lists go before the base's, and a template with the name of one of the base's is an alternative to it."""
        merged: dict[str, object] = {"places": base.places | self.places, "shorthand": base.shorthand | self.shorthand}
        for key in ("ordinary", "spelling"):
            merged[key] = f"{getattr(self, key)} {getattr(base, key)}"
        for key in ("ignore", "streets", "rules", "time_roles"):
            merged[key] = getattr(self, key) + getattr(base, key)
        for key in ("phrases", "before_place", "after_place", "cues"):
            own, others = getattr(self, key), getattr(base, key)
            merged[key] = others | own | {name: f"{own[name]}|{others[name]}" for name in own.keys() & others.keys()}
        return self.model_copy(update=merged)


class RuleGroup(NamedTuple):
    """Templates that are tried under one set of conditions."""

    templates: list[tuple[list[Item], Pattern]]
    system: Pattern | None
    when: Pattern | None
    unless: Pattern | None
    since: Pattern | None
    keep: Pattern | None

    def start_in(self, text: str) -> int | None:
        """The character of the turn from which the templates count, if they count at all."""
        if self.when and not self.when.search(text):
            return None
        cue = self.since.search(text) if self.since else None
        if (self.since and not cue) or (self.unless and self.unless.search(text)):
            return None
        return cue.start() if cue else 0

    def struck_out(self, match: re.Match[str]) -> str:
        """The blanks that replace a match. They are as long as its words, so that the others stay in place."""
        words = match[0].split(" ")
        return " ".join(word if self.keep and self.keep.fullmatch(word) else "_" * len(word) for word in words)


class Templates:
    """The compiled templates of one file, and the vocabulary of everyday words that they define."""

    def __init__(self, file: _File, source: Path) -> None:
        self.source = source
        self._phrases = file.phrases
        self._words = {*_words_of(file.ordinary), *_words_of(file.spelling), "a", "i", ",", "PLACE", "TIME", "DATE"}
        if wrong := sorted((file.cues.keys() ^ set(CUES)) - set(OPTIONAL_CUES)):
            fix = (
                "is missing. Add it."
                if wrong[0] in CUES
                else f"is not a cue. {suggest(wrong[0], CUES + OPTIONAL_CUES)}"
            )
            raise InputError(f"{source}: cues.{wrong[0]} {fix}")
        self.ignore = self._compile("ignore", *file.ignore)
        cues = dict.fromkeys(OPTIONAL_CUES, "") | file.cues
        self.cues = {name: self._compile(f"cues.{name}", cue) for name, cue in cues.items() if name != "name_end"}
        self.denial, self.wish, self.nearby, self._infinitive = (
            self._compile(f"cues.{name}", file.cues[name], shape="(?:%s)$")
            for name in ("denial", "wish", "nearby", "infinitive")
        )
        self.rules = [self._rules(table) for table in file.rules]
        self._before_place = {
            role: self._compile(
                f"before_place.{role}", cue, shape="(?:%s)(?: the(?: stop| station)?(?: called| named)?| ,)?$"
            )
            for role, cue in file.before_place.items()
        }
        self._after_place = {
            role: self._compile(f"after_place.{role}", cue, shape="^(?:%s)") for role, cue in file.after_place.items()
        }
        self._time_roles = [(rule.slot, self._compile("time_roles", rule.words)) for rule in file.time_roles]
        self.vocabulary = frozenset(form for word in self._words for form in _inflections(word))
        self.cues["name_end"] = self._compile("cues.name_end", file.cues["name_end"])  # its words stay strange

        self.streets = file.streets
        self.nicknames = {name: place for name, place in file.places.items() if isinstance(place, str)}
        self.landmarks: dict[str, Point] = {name: at for name, at in file.places.items() if not isinstance(at, str)}
        self._shorthand = {
            "".join(_words_of(short)): "".join(_words_of(word)) or word for short, word in file.shorthand.items()
        }
        self._spelling = _words_of(file.spelling)
        self.corrected = lru_cache(maxsize=2**14)(self._correct)
        self._matches = lru_cache(maxsize=2**11)(self._find_matches)  # with places and times lifted out, turns repeat
        self._in_force = lru_cache(maxsize=2**11)(self._find_in_force)
        self.role_before = lru_cache(maxsize=2**11)(self._find_role_before)
        self.time_role = lru_cache(maxsize=2**11)(self._find_time_role)

    def matches(self, text: str, system: Sequence[Item]) -> list[Match]:
        """The items that the rules find in a delexicalised turn's text, after the system's act."""
        return self._matches(text, self._in_force(tuple(system)))

    def _find_in_force(self, system: tuple[Item, ...]) -> tuple[bool, ...]:
        act = written(system)
        return tuple([not rules.system or bool(rules.system.search(act)) for rules in self.rules])

    def _find_matches(self, text: str, in_force: tuple[bool, ...]) -> list[Match]:
        """Each match is struck out, so that a later template cannot read it again."""
        matches, left = [], text
        for rules in compress(self.rules, in_force):
            if (start := rules.start_in(text)) is None:
                continue
            for items, template in rules.templates:
                if template.search(left, start):
                    found = [match.span() for match in template.finditer(left, start) if match[0]]
                    matches += [(item, characters) for characters in found for item in items]
                    left = left[:start] + template.sub(rules.struck_out, left)[start:]
        return matches

    def _find_role_before(self, before: str) -> str:
        return next((role for role, cue in self._before_place.items() if cue.search(before)), "")

    def role_after(self, after: str) -> str:
        """The role that the words after a place give it, or ""."""
        return next((role for role, cue in self._after_place.items() if cue.match(after)), "")

    def _find_time_role(self, before: str, after: str) -> str:
        context = f"{before} THIS {after}".strip()
        return next((slot for slot, rule in self._time_roles if rule.search(context)), "")

    def expects_place(self, before: str) -> bool:
        """Whether these words call for a place next, as "from" does and "want to" does not."""
        return bool(self.role_before(before)) and not self._infinitive.search(before)

    def _correct(self, word: str) -> str:
        """The word that a shorthand or a slip stands for."""
        if word in self._shorthand or word in self.vocabulary or len(word) < 4:
            return self._shorthand.get(word, word)
        close = process.extractOne(word, self._spelling, scorer=OSA.distance, score_cutoff=1 + (len(word) > 8))
        return close[0] if close else word

    def _rules(self, table: _RuleTable) -> RuleGroup:
        templates = []
        for key, listed in (table.model_extra or {}).items():
            try:
                items = checked_items(key)
            except InputError as error:
                raise InputError(f"{self.source}: in [[rules]], {error}") from None
            templates.append((items, self._compile(key, *([listed] if isinstance(listed, str) else listed))))
        system = self._compile("rules.system", table.system, whole_words=False) if table.system else None
        conditions = (table.when, table.unless, table.since, table.keep)
        return RuleGroup(templates, system, *(self._compile("rules", cue) if cue else None for cue in conditions))

    def _compile(self, key: str, *templates: str, shape: str = "%s", whole_words: bool = True) -> Pattern:
        """One pattern for all the templates, whose words become part of the vocabulary."""
        joined = "|".join(templates) or "(?!)"
        for _ in range(len(self._phrases)):  # a phrase may use others
            joined = _PHRASE.sub(lambda name: f"(?:{self._phrases.get(name[1], name[0])})", joined)
        if unknown := _PHRASE.search(joined):
            raise InputError(f"{self.source}: {key} uses {unknown[0]}, which [phrases] lacks or defines by itself.")
        if unmatchable := _NEVER_TYPED.search(_SYNTAX.sub("", joined)):
            raise InputError(f"{self.source}: {key} has {unmatchable[0]!r}. Write in lower case, with no apostrophes.")
        self._words.update(re.findall(r"(?<![\\a-z0-9])[a-z]{2,}", joined))
        try:
            return re.compile(rf"(?<![^ ])(?:{shape % joined})(?![^ ])" if whole_words else joined)
        except re.error as error:
            raise InputError(f"{self.source}: {key} is not a regular expression ({error.msg}). Correct it.") from None


def load_templates(path: Path | None = None) -> Templates:
    """The shipped templates, or a researcher's file, which adds to them unless it says `extends = false`."""
    file = _read(path or SHIPPED)
    return Templates(file.over(_read(SHIPPED)) if file.extends else file, path or SHIPPED)


def shipped_templates() -> str:
    """Read the shipped SLU templates, as a start for a researcher's own.

    Returns:
        The text of the TOML file, with its comments.

    Example:
        Path("own.toml").write_text(shipped_templates())
    """
    return read_text(SHIPPED)


def _read(path: Path) -> _File:
    return validated(_File, read_toml(path), path)


def _words_of(text: str) -> list[str]:
    return [token.word for token in tokenize(text) if token.word.isalpha()]


def _inflections(word: str) -> Iterator[str]:
    yield word
    if len(word) > 3:
        stem = word.removesuffix("e")
        yield from (word + "s", stem + "ed", stem + "ing", word + "ly")
