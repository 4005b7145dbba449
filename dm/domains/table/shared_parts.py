"""Settling which value a part stands for when several have it, by what else the turn asks for."""

from collections.abc import Iterator, Sequence

from dm.domains.table.keys import key_of
from dm.domains.table.rows import TableRows
from dm.domains.table.utterance import Term, Utterance
from dm.domains.table.wishes import ENOUGH, Wish
from dm.pipeline.acts import Item

LONGEST_PART = 4  # words


def wishes_by_shared_parts(rows: TableRows, utterance: Utterance, wishes: Sequence[Wish]) -> Iterator[Wish]:
    """Read "france, atletico" as the one Atletico that the rows with France have."""
    query = {wish.item.slot: wish.item.value for wish in wishes if wish.item.act == "inform"}
    for term, candidates in _shared_parts(utterance, wishes) if query else ():
        for slot, values in candidates.items():
            table = rows.ontology.slots[slot].group
            if slot in query or utterance.has("denial", term):
                continue
            cells = rows.data.columns[table][slot]
            if len(left := values & {cells[row] for row in rows.closest_rows(table, query)}) == 1:
                query[slot] = left.pop()
                yield Wish(ENOUGH, Item("inform", slot, query[slot]), term)
                break


def _shared_parts(utterance: Utterance, wishes: Sequence[Wish]) -> Iterator[tuple[Term, dict[str, set[str]]]]:
    """The longest shared part at each point, among the words that mean nothing else."""
    words = list(utterance.words)
    for term in (*(wish.term for wish in wishes), *(term for term in utterance.terms if not term.is_a_value)):
        words[term.start : term.end] = "_" * (term.end - term.start)
    for start in range(len(words)):
        for end in range(min(start + LONGEST_PART, len(words)), start, -1):
            if "," not in words[start:end] and (found := utterance.lexicon.shared_parts.get(key_of(words[start:end]))):
                words[start:end] = "_" * (end - start)
                yield Term(start=start, end=end), found
                break
