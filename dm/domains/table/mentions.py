"""Where a reply names a row of a table, or one that no look-up found; and what each column is like as a detail."""

import calendar
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from dm.domains.table.description import blanks, language
from dm.domains.table.english import is_word
from dm.domains.table.rows import TableRows
from dm.replies.cues import has
from dm.replies.passage import Passage, Stretch, words_in
from dm.replies.terms import Detail, Mention
from dm.replies.texts import bare, find_fact
from dm.slots import Offer
from dm.values.units import CURRENCIES, SPELLINGS

LONG_ENOUGH = 3  # letters, for a part of a name to stand for it
DESCRIBING_FACTS = 2  # besides those searched by, that present a row with no name

_VAGUE = re.compile(r"(how|when|where|what|who)\b.*|number|time|\W*")
_CAPITALISED = r"[A-Z\u00c0-\u00de][\w'-]*"
_TITLES = "Dr|Doctor|Prof|Professor|Mr|Mrs|Ms|St"
_PROPER_NAME = re.compile(
    rf"(?<![\w'])(?!(?:Try|See|Consider|Meet|Then|Both|At|For|And|Also|Actually|Maybe|Flight) )(?:(?:{_TITLES})\. )?"
    rf"{_CAPITALISED}(?: (?:(?:&|of|de|la|the) )?(?:{_CAPITALISED}|\d+\b))*"
)
_EVERYDAY = {*words_in(f"{_TITLES} I I'm I'd I'll I've OK AM PM USD Option The"), *map(str.lower, calendar.day_abbr)}


def detail_of(rows: TableRows, slot: str) -> Detail:
    """Describe a column as a detail that a reply may state."""
    column, label = rows.columns[slot], rows.description.label(slot).lower()
    skipped = {*" ".join([language()["small_words"], *language()["fillers"].values()]).split(), *SPELLINGS}
    skipped.add(rows.description.noun)
    labels = (rows.description.label(other).lower() for other in rows.columns if other != slot)
    skipped.update(word for other in labels for word in other.split())
    parts = [word for word in re.findall(r"[^\W\d]+", label) if word not in skipped and not _VAGUE.fullmatch(word)]
    own = [word for word in column.entry.words if not _VAGUE.fullmatch(word)]
    if column.type == "time" and (verb := re.fullmatch(r"(\w+?)e?s", label)):  # "opening", for Opens
        own.append(f"{verb[1]}ing")
    tables = rows.data.table_names()
    if len(tables) > 1 and column.unit in CURRENCIES:  # "the flight is $343"
        own += [table for table in tables if slot in rows.data.fields(table)]
    hours = (int(cell[:2]) for cell in column.distinct if re.fullmatch(r"\d\d:\d\d", cell))
    twenty_four_hours = column.type == "time" and any(not 10 <= hour <= 12 for hour in hours)
    names = list(dict.fromkeys([label, *parts, *own]))
    is_named_by_its_unit = column.type == "number" and SPELLINGS.get(label, "").lower() == label  # mpg, but not year
    return Detail(
        names,
        column.type,
        column.unit or (SPELLINGS[label] if is_named_by_its_unit else ""),
        column.distinct,
        synonyms=column.entry.synonyms,
        twenty_four_hours=twenty_four_hours,
        noun=" ".join([rows.description.noun, *tables]),
    )


class RowFinder:
    """Finds the rows that one passage names, among those of some offers."""

    def __init__(
        self, rows: TableRows, details: Mapping[str, Detail], passage: Passage, offers: Sequence[Offer]
    ) -> None:
        self.rows = rows
        self.details = details
        self.passage = passage
        self.offers = offers

    def mentions(self) -> list[Mention]:
        """List the rows' names, their other facts, and the names that belong to none of them."""
        tables = list(zip(self.rows.data.table_names(), self.rows.description.tables, strict=True))
        names = [one for table, entry in tables for one in self._names(table, blanks(entry.describe))]
        names = [one for one in names if not any(_is_inside(one.where, other.where) for other in names)]
        facts = [one for table, _ in tables for one in self._facts(table)]
        facts = [one for one in facts if not any(other.where.holds(one.where) for other in names)]
        return [*names, *facts, *self._invented([*names, *facts])]

    def _names(self, table: str, fields: Sequence[str]) -> Iterator[Mention]:
        """A row goes by the most varied cell of its title, or by a part of that cell which no other row has."""
        if not fields:
            return
        field = max(fields, key=lambda field: self.rows.data.field_size(table, field))
        cells = [self.rows.data.value(table, field, offer.record["rows"][table]) for offer in self.offers]
        others = self.rows.data.index(table, field).keys()
        for name in dict.fromkeys(cells):
            having = frozenset(at for at, cell in enumerate(cells) if cell == name)
            whole = find_fact(self.passage, name, Detail((), values=[other for other in others if name in other]))
            for where in whole:
                is_a_plain_word = " " not in name and is_word(self.passage.text[where.start : where.end])
                is_sure = not is_a_plain_word or self.passage.text.islower() or name.islower()
                yield Mention(where, having, table, "name" if is_sure else "hint")
            for where in self._parts_of(name):
                if not any(one.holds(where) for one in whole):
                    words, before = self.passage.words(where), self.passage.before(where)
                    is_own = (
                        re.search(rf"(?i)\b({_TITLES}|the)\.? $", before)
                        or sum(words in one.lower() for one in others) < 2
                    )
                    is_sure = self.passage.text[where.start].isupper() and not self._opens_a_sentence(where)
                    yield Mention(where, having, table, "name" if is_own and is_sure else "hint")

    def _parts_of(self, name: str) -> Iterator[Stretch]:
        """Find runs of a name's words that are not in a longer name, as "Amber" is in "Amber Garden"."""
        words, small = bare(name).split(), set(language()["small_words"].split())
        proper = [Stretch(*match.span()) for match in _PROPER_NAME.finditer(self.passage.text)]
        for start, end in combinations(range(len(words) + 1), 2):
            part, ends = " ".join(words[start:end]), {words[start].lower(), words[end - 1].lower()}
            is_telling = end - start < len(words) and len(part) > LONG_ENOUGH and ends.isdisjoint(small)
            for where in self.passage.find(part) if is_telling else ():
                around = self.passage.words(next((one for one in proper if one.holds(where)), where))
                if {*words_in(around.removesuffix("'s"))} <= {*words_in(name), *_EVERYDAY} and not self._is_a_value(
                    part, name
                ):
                    yield where

    def _opens_a_sentence(self, where: Stretch) -> bool:
        """Say whether a common word may have its capital only from its place, as "Open" does in "Open until 9"."""
        word = self.passage.words(where)
        is_first = not self.passage.text[self.passage.sentence(where).start : where.start].strip()
        return is_first and is_word(word) and not re.match(r" (is|has|it is|does|costs)\b", self.passage.after(where))

    def _is_a_value(self, words: str, but: str) -> bool:
        """Say whether some words are a slot's name or a part of a fact, and so are not an option's name."""
        known = [fact for offer in self.offers for fact in offer.facts.values() if fact != but]
        known += [name for detail in self.details.values() for name in detail.names]
        known += [value for slot in self.rows.ontology.slots.values() for value in slot.values[:100] if value != but]
        wanted = set(words_in(words)) - _EVERYDAY
        return wanted <= {word for text in known for word in words_in(text)}

    def _facts(self, table: str) -> Iterator[Mention]:
        found: dict[tuple[Stretch, str], set[int]] = {}
        for at, offer in enumerate(self.offers):
            for slot in set(self.rows.data.fields(table)) & offer.facts.keys():
                fact = offer.facts[slot]
                for where in self.passage.find(fact) if len(fact) > LONG_ENOUGH else ():
                    found.setdefault((where, slot), set()).add(at)
        told = [{slot for (_, slot), having in found.items() if at in having} for at in range(len(self.offers))]
        described = {
            at for at, slots in enumerate(told) if len(slots - self.rows.ontology.slots.keys()) >= DESCRIBING_FACTS
        }
        for (where, _), having in found.items():
            yield Mention(
                where, frozenset(having & described or having), table, "description" if having & described else "hint"
            )

    def _invented(self, known: Sequence[Mention]) -> Iterator[Mention]:
        """Find proper names that are in no look-up. One that is plainly offered is an invented option."""
        passage = self.passage
        for match in _PROPER_NAME.finditer(passage.text):
            where = Stretch(*match.span())
            is_first = not re.search(r"\w", passage.text[passage.sentence(where).start : where.start])
            if is_first and is_word(match[0].lower().replace("'", "").partition("-")[0]):
                continue
            is_known = any(one.where.holds(where) or where.holds(one.where) for one in known if one.force == "name")
            if is_known or self._is_a_value(re.sub(r"'\w+$| \d+$", "", match[0]), but=""):
                continue
            is_offered = has("offered", passage.lead_up(where)) or has("offering", passage.after(where))
            is_sure = (is_offered and not _is_beside(passage, where, known)) or self._is_a_row(match[0])
            is_a_name = " " in match[0] and not re.search(
                r"\b(in|on|at|near|from|to|by|with) (the )?$", passage.before(where)
            )
            yield Mention(where, frozenset(), "name", "name" if is_sure else "label" if is_a_name else "hint")

    def _is_a_row(self, name: str) -> bool:
        tables = zip(self.rows.data.table_names(), self.rows.description.tables, strict=True)
        return any(
            name in self.rows.data.index(table, field) for table, entry in tables for field in blanks(entry.describe)
        )


def _is_beside(passage: Passage, where: Stretch, known: Sequence[Mention]) -> bool:
    """Say whether a name only adds to what is said of a true option, as a dish or a street may."""
    earlier = any(one.force == "name" and one.where < where for one in known)
    words = passage.words(passage.sentence(where))
    return earlier and not (has("another", words) or has("correction", words) or "instead" in words)


def _is_inside(one: Stretch, other: Stretch) -> bool:
    return one != other and other.start <= one.start and one.end <= other.end
