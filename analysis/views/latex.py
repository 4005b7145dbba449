"""Tables as LaTeX that fits the page and compiles in any engine, with no package but booktabs."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

# Widths are in digits. A line of the standard article, the narrowest in common use, holds UNWRAPPED_LINE of them in
# \footnotesize, and LINE in the \scriptsize of a table that has to wrap.
UNWRAPPED_LINE, LINE, GAP, LONGEST_WORD = 76, 84, 1.5, 14
LINES_IN_A_FLOAT = 44

_WRITTEN = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "“": "``", "”": "''"}
    | {"\N{LEFT SINGLE QUOTATION MARK}": "`", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | {"\N{EN DASH}": "--", "\N{EM DASH}": "---", "\N{MINUS SIGN}": "$-$", "\N{MULTIPLICATION SIGN}": r"$\times$"}
    | {
        "\N{FRACTION SLASH}": "/",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "≠": r"$\neq$",
        "≈": r"$\approx$",
        "→": r"$\to$",
        "∞": r"$\infty$",
    }
    | {character: character for character in "£€¥°±§©®·¿¡ßæÆøØœŒłŁ"}  # which LaTeX itself reads in every font
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_GREEK = {
    character: unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
    for character in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
}


def as_latex(label: str, caption: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Write a table. Cells wrap, and one too wide or too long for a page is continued in further floats."""
    cells, floats = [header, *rows], list[str]()
    for columns in _column_groups(cells):
        head, *body = [[row[at] for at in columns] for row in cells]
        widths, spans = _widths([head, *body])
        wraps = "p" in widths
        size = r"\scriptsize" if wraps else r"\footnotesize"
        for page in _pages(body, spans):
            title = f"Continued. {caption}" if floats else caption
            lines = [r"\begin{table*}", r"\centering", rf"\caption{{{_escaped(title)}}}"]
            lines += [] if floats else [rf"\label{{tab:{label}}}"]
            lines += [size + r"\setlength{\tabcolsep}{3pt}", rf"\begin{{tabular}}{{@{{}}{widths}@{{}}}}"]
            lines += [r"\toprule", _row(head, wraps), r"\midrule", *(_row(row, wraps) for row in page), r"\bottomrule"]
            floats.append("\n".join([*lines, r"\end{tabular}", r"\end{table*}", ""]))
    return "\n".join(floats)


def _column_groups(cells: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """Split the columns into groups that fit a line, each with the first ones again, which name the rows."""
    least = [_least(column) + GAP for column in zip(*cells, strict=True)]
    names = 1 if len({row[0] for row in cells}) == len(cells) else min(2, len(least))
    group = list(range(names))
    for at in range(names, len(least)):
        if sum(least[own] for own in group) + least[at] > LINE + GAP:
            yield group
            group = list(range(names))
        group.append(at)
    yield group


def _widths(cells: Sequence[Sequence[str]]) -> tuple[str, list[float]]:
    """Give the columns' specification, and their widths. Spare room goes first to those that need least of it."""
    columns = list(zip(*cells, strict=True))
    if sum(natural := [max(map(_width, column)) for column in columns]) + GAP * len(columns) <= UNWRAPPED_LINE:
        return "l" * len(columns), natural
    widths = [_least(column) for column in columns]
    wanted = [
        max(max(map(_width, column[1:]), default=0) - width, 0) for column, width in zip(columns, widths, strict=True)
    ]
    spare = LINE - GAP * (len(columns) - 1) - sum(widths)
    for done, at in enumerate(sorted(range(len(columns)), key=wanted.__getitem__)):
        widths[at] += (given := min(wanted[at], spare / (len(columns) - done)))
        spare -= given
    widths = [width + spare / len(columns) for width in widths]
    return "".join(rf"p{{{width / LINE:.3f}\linewidth}}" for width in widths), widths


def _pages(rows: Sequence[Sequence[str]], widths: Sequence[float]) -> Iterator[list[Sequence[str]]]:
    page: list[Sequence[str]] = []
    lines = 0
    for row in rows:
        height = max(
            1 if _width(cell) <= width else math.ceil(1.3 * _width(cell) / width)
            for cell, width in zip(row, widths, strict=True)
        )
        if page and lines + height > LINES_IN_A_FLOAT:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page


def _row(cells: Sequence[str], wraps: bool) -> str:
    if wraps:
        return " & ".join(rf"\raggedright {_escaped(cell)}" for cell in cells) + r" \tabularnewline"
    return " & ".join(map(_escaped, cells)) + r" \\"


def _least(column: Sequence[str]) -> float:
    return min(max((_width(word) for cell in column for word in cell.split()), default=1), LONGEST_WORD)


def _width(text: str) -> float:
    """An estimate that errs on the wide side."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " .,:;'iljf-":
        return 0.68
    if character in "()rst":
        return 0.8
    if character in "MW\N{EM DASH}":
        return 2.1
    if not character.isascii():
        return 9 if "U+" in _written(character) else 1.6
    if character in "mw%+=<>&@#" or character.isupper():
        return 1.65
    return 1.12 if character in "bdhknpquvxy" else 1


def _escaped(text: str) -> str:
    """A word too long for any column may break anywhere."""
    words = unicodedata.normalize("NFC", text).split(" ")
    return " ".join(
        (r"\allowbreak{}" if _width(word) > LONGEST_WORD else "").join(map(_written, word)) for word in words
    )


def _written(character: str) -> str:
    if character in _WRITTEN or character.isascii():
        return _WRITTEN.get(character, character)
    if name := _GREEK.get(character):
        return f"$\\{name.capitalize() if character.isupper() else name}$"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(_written, plain))
    code = f"{{[}}U+{ord(character):04X}{{]}}"
    # XeLaTeX and LuaLaTeX can set any script that the paper's font has.
    return rf"\ifdefined\Umathcode {character}\else{code}\fi{{}}" if character.isalpha() else code
