"""Place names: the key that all spellings of one name share, and the form that people like to read."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dm.words import Token, tokenize

Key = tuple[str, ...]

_SPELLINGS = {
    "st": "street streets str saint",
    "av": "avenue avenues ave aves avs",
    "blvd": "boulevard bl blv",
    "rd": "road",
    "pl": "place",
    "dr": "drive",
    "ln": "lane la",
    "ct": "court",
    "ter": "terrace terr",
    "pkwy": "parkway pky pkway py",
    "hwy": "highway",
    "expy": "expressway expwy exp",
    "tpke": "turnpike tpk tnpk",
    "sq": "square sqr",
    "pk": "park",
    "plz": "plaza plza",
    "ctr": "center centre cntr",
    "cir": "circle",
    "hts": "heights",
    "jct": "junction",
    "ft": "fort",
    "mt": "mount mountain mtn",
    "bldg": "building",
    "station": "sta stn",
    "terminal": "term",
    "theater": "theatre",
    "university": "univ uni",
    "hospital": "hosp",
    "garden": "gardens gdns gdn",
    "broadway": "bway bdwy",
    "lexington": "lex",
    "brooklyn": "bklyn bk",
    "market": "mkt",
    "bridge": "brg",
    "island": "isl",
    "village": "vlg",
    "college": "coll",
    "n": "north",
    "s": "south",
    "e": "east",
    "w": "west",
}
_CANONICAL = {other: short for short, others in _SPELLINGS.items() for other in others.split()}
_SHORT_FORMS = {short for short, others in _SPELLINGS.items() if len(short) < len(others.split()[0])}
SPELT_OUT = frozenset(_CANONICAL)
STREET_TYPES = frozenset({"st", "av", "blvd", "rd", "pl", "dr", "ln", "ct", "ter", "pkwy", "hwy", "expy", "tpke"})
DIRECTIONS = ("n", "s", "e", "w")
_ENDINGS = ("sq", "burg", "town", "point", "wick", "side", "ville", "hts")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_CAPITALS = frozenset({"JFK", "LGA", "LIRR", "SBS", "LTD", "FDR", "LI", "SI", "GW", "NY", "NYC", "RFK", "ACP"})
_WORD = re.compile(r"[\w']+")


@lru_cache(maxsize=2**14)
def key_word(word: str) -> str:
    """The form of a word that keys use: "st" for "street", and "42" for "42nd"."""
    if word[0].isdigit() and (match := _ORDINAL.fullmatch(word)):
        return match[1]
    return _CANONICAL.get(word, word)


def key_words(tokens: Iterable[Token]) -> list[str]:
    """The tokens' words in the form that keys use."""
    return [key_word(token.word) for token in tokens]


@lru_cache(maxsize=2**14)
def key_of(name: str) -> Key:
    """The key that all spellings of a name share."""
    return tuple(word for word in key_words(tokenize(name)) if word != ",")


def without_direction(street: Key) -> Key:
    """Drop a street's compass point: "W 42 St" gives "42 St", but "West St" stays as it is."""
    return street[1:] if len(street) > 2 and street[0] in DIRECTIONS else street


def street_spellings(street: Key) -> set[Key]:
    """A street in full, and without its direction, its type or both."""
    forms = {street, without_direction(street)}
    return forms | {form[:-1] for form in forms if len(form) > 1 and form[-1] in STREET_TYPES}


def spelt_out(key: Key, but: frozenset[str] = frozenset()) -> Key:
    """The key with its short forms written in full, apart from those in `but`."""
    return tuple(_SPELLINGS[word].split()[0] if word in _SHORT_FORMS and word not in but else word for word in key)


def is_street(key: Key) -> bool:
    """Whether the words are plainly a street's: "Canal St" and "Central Park West", but not "Canal"."""
    return (len(key) > 1 and key[-1] in STREET_TYPES) or (len(key) > 2 and key[-1] in DIRECTIONS)


@lru_cache(maxsize=2**14)
def numbered(street: Key) -> tuple[int, str] | None:
    """The number and type of a numbered street, such as (42, "st") for "W 42 St"; otherwise None."""
    *name, kind = without_direction(street)
    return (int(name[0]), kind) if len(name) == 1 and name[0].isdecimal() and kind in STREET_TYPES else None


def contractions(name: Key) -> set[str]:
    """How people shorten a well-known name: its initials, or its first letter and its ending."""
    initials = "".join(word[0] for word in name if word not in ("of", "the"))
    endings = [ending for ending in _ENDINGS if "".join(name).endswith(ending) and name != (ending,)]
    return {short for short in (initials, *(name[0][0] + ending for ending in endings)) if len(short) > 2}


def readable(name: str) -> str:
    """Rewrite a feed's "WILLIS AV/E 138 ST" as "Willis Av & E 138 St". A name in mixed case is left alone."""
    if not name.isupper():
        return name
    return " & ".join(map(_titled, name.split("/")))


@lru_cache(maxsize=2**14)
def _titled(street: str) -> str:
    return _WORD.sub(lambda word: word[0] if word[0] in _CAPITALS else word[0].capitalize(), street.strip())
