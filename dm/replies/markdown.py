"""A reply's Markdown as the plain words that a worker reads."""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("code")
_AS_ASCII = str.maketrans("\u2018\u2019\u201c\u201d\u00a0\u202f\u2009\u2011", "''\"\"   -", "\u200b\ufe0f")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\u00a0\u202f](?=\d{3}(?!\d))")  # a plain space would part two numbers
_BARE_NUMBER = re.compile(r"\A\d+(?=[.)](?!.*\n))|(?<=\n\n)\d+(?=[.)]\Z)")  # "12." is an answer, not a list


def plain(reply: str, names_a_slot: Callable[[str], bool]) -> str:
    """Take the markup out of a reply. A blank line parts paragraphs, items of a list, and a table's options."""
    text = _THOUSANDS_SPACE.sub("", reply).translate(_AS_ASCII)
    tree = SyntaxTreeNode(_PARSER.parse(_BARE_NUMBER.sub(r"\g<0>\\", text)))
    return "\n\n".join(block for node in tree.children for block in _blocks(node, names_a_slot))


def _blocks(node: SyntaxTreeNode, names_a_slot: Callable[[str], bool]) -> Iterator[str]:
    if node.type == "table":
        yield from _table(
            [[_text(cell) for cell in row.children] for part in node.children for row in part.children], names_a_slot
        )
    else:
        yield from map(_text, node.children if node.type.endswith("_list") else [node])


def _table(rows: list[list[str]], names_a_slot: Callable[[str], bool]) -> Iterator[str]:
    """Write each option as lines of "label: cell", whether the labels run along the top or down the side."""
    along, down = (sum(map(names_a_slot, cells)) for cells in (rows[0][1:], [row[0] for row in rows[1:]]))
    labels, *options = zip(*rows, strict=False) if down > along or len(rows) == 1 else rows
    for cells in options:
        yield "\n".join(f"{label}: {cell}" if label else cell for label, cell in zip(labels, cells, strict=False))


def _text(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "s":  # struck out
        return ""
    if not node.children:
        return node.content if node.token else ""
    return ("\n" if node.children[0].block else "").join(map(_text, node.children))
