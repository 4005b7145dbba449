"""How people plainly word a wish or a question, for simulated workers and for `domain check`.

The wordings come from a slot's label and type and from usual.toml, never from the `words` of domain.toml. So they can
fail where people's would.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from dm.domains.table.description import language
from dm.domains.table.english import is_plural
from dm.domains.table.headers import UsualColumn, usual_column, usual_synonyms
from dm.domains.table.keys import text_key, words_of
from dm.domains.table.rows import TableRows
from dm.pipeline.acts import Item
from dm.slots import ANY
from dm.values.comparing import RELATIONS
from dm.values.reading import read_value

_OTHERWISE = {"under": "less than {}", "over": "more than {}", "at most": "up to {}", "at least": "{} or more"}
_OTHERWISE |= {"before": "earlier than {}", "after": "later than {}", "by": "no later than {}", "from": "{} or later"}


def plain_wordings(rows: TableRows, item: Item) -> list[str]:
    """Ways to say an `inform` or a `request`."""
    column, name = rows.columns[item.slot], plain_name(rows, item.slot)
    usual = usual_column(rows.description.label(item.slot), column.type)
    if item.act == "request":
        return _questions(name, column.type, _own_asks(rows, item.slot, usual))
    if item.value == ANY:
        return [f"any {name}", f"I don't care about the {name}"]
    if column.type == "yes/no":
        return [form.format(name) for form in language()["wordings"].get(item.value, [f"{{}} {item.value}"])]
    values = _spellings(rows, item)
    return list(
        dict.fromkeys(form.format(value=value) for form in _wishes(rows, item, name, usual) for value in values)
    )


def plain_name(rows: TableRows, slot: str) -> str:
    """The least that a hurried person would call a slot: the one word of its label that tells it from the others."""
    label = re.sub(r" ?\(.*| per .*", "", rows.description.label(slot)).lower() or slot
    if label in (rows.description.label(other).lower() for other in rows.columns if other != slot):
        return " ".join(re.sub(r"[()]", "", rows.description.label(slot)).lower().split())
    others = {word for name in _names_of_others(rows, slot) for word in name.split()}
    others |= {*words_of(rows.description.noun), "first", "second"}
    others |= {word for key in ("small_words", "familiar", "general") for word in language()[key].split()}
    others |= set(" ".join(language()["fillers"].values()).split())
    telling = [word for word in label.split() if word not in others]
    return telling[0] if len(telling) == 1 and telling[0].isalpha() and not label.endswith("free") else label


def example_wish(rows: TableRows, slots: Iterable[str]) -> str:
    """A wish for two of these slots that the first row meets, as a user could type it."""
    first = {slot: cells[0] for table in rows.data.columns.values() for slot, cells in table.items()}
    columns = {slot: rows.columns[slot] for slot in islice(slots, 2)}
    values = {slot: first[slot] if first[slot] in one.choices else one.choices[0] for slot, one in columns.items()}
    items = [Item("inform", slot, columns[slot].bound_around(value)) for slot, value in values.items()]
    return ", ".join(plain_wordings(rows, item)[0] for item in items)


@lru_cache(maxsize=256)
def _names_of_others(rows: TableRows, slot: str) -> set[str]:
    """The labels of the other slots, and the usual words for them."""
    labels = {rows.description.label(name): column.type for name, column in rows.columns.items() if name != slot}
    return {name for label, kind in labels.items() for name in (label.lower(), *usual_column(label, kind).words)}


def _own_asks(rows: TableRows, slot: str, usual: UsualColumn) -> list[str]:
    """The usual questions that could not be about another slot, as "when is it?" could where there are two times."""
    others = _names_of_others(rows, slot)
    own = [word for word in usual.words if word not in others]
    return [ask for ask in usual.asks if any(re.search(rf"\b{re.escape(word)}", ask) for word in own)]


def _questions(name: str, slot_type: str, asks: list[str]) -> list[str]:
    kind = "has" if slot_type == "yes/no" else "count" if slot_type == "number" and is_plural(name) else "detail"
    return [*asks, *(form.format(name) for form in language()["wordings"][kind][: 1 if asks else None])]


def _wishes(rows: TableRows, item: Item, name: str, usual: UsualColumn) -> list[str]:
    """Forms with a blank for the value. They name the slot only where the value alone could be another's."""
    column, key = rows.columns[item.slot], text_key(item.value)
    others = [rows.columns[slot] for slot in rows.ontology.slots if slot != item.slot]
    name = name.replace("{", "").replace("}", "")
    if column.amounts:
        is_telling = column.type != "number" or bool(column.unit)
        is_telling &= all((other.type, other.unit) != (column.type, column.unit) for other in others)
    else:
        is_telling = any(
            word.isalpha() and word not in language()["small_words"].split() for word in words_of(item.value)
        )
        is_telling &= all(key not in other.keys for other in others)
    own = list(usual.wishes) if not usual.words or set(usual.words) - _names_of_others(rows, item.slot) else []
    if is_telling:
        return own or ["{value}"]
    own = [form for form in own if form != "{value}" and (usual.before or column.amounts or "rated" in form)]
    return own or [f"{{value}} {name}", f"{name} {{value}}"]


def _spellings(rows: TableRows, item: Item) -> list[str]:
    """A value as a card has it, and then as people retype it: 32GB, 4pm, less than 1000."""
    column, shown = rows.columns[item.slot], rows.show(item.slot, item.value)
    if not column.amounts:
        alone = [
            name
            for name in usual_synonyms(shown, column.keys)
            if all(text_key(name) not in c.keys for c in rows.columns.values())
        ]
        return [shown, *alone[:1]]
    relation = next((name for name in RELATIONS if shown.startswith(f"{name} ")), "")
    value = shown.removeprefix(f"{relation} ")
    hurried = re.sub(r"(?<=\d),(?=\d{3})|\.00\b|:00(?= [AP]M)|(?<=\d) (?=[A-Za-z]{2}$)", "", value.replace(":00 ", ""))
    hurried = hurried.lower() if read_value(hurried) == read_value(value) else value
    return [shown, _OTHERWISE.get(relation, "{}").format(hurried)]
