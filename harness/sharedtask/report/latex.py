"""Grids as LaTeX tables, for a paper that loads booktabs and graphicx."""

import re
import unicodedata

from sharedtask.errors import printable
from sharedtask.report.model import Cell, Document, Grid

ROWS_ON_A_PAGE = 36
SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "µ": r"$\mu$",
    "α": r"$\alpha$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "¶": r"\P{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip(
            "ßøØłŁæÆœŒı", ["ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE", "i"], strict=True
        )
    },
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _character(character: str) -> str:
    if character.isascii() or character in SYMBOLS:
        return SYMBOLS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        return f"\\{ACCENTS[accents[0]]}{{{letter}}}"
    # XeTeX and LuaTeX take any script. pdfTeX would stop, so it gets the code point.
    return f"\\ifdefined\\Umathcode {character}\\else{{[U+{ord(character):04X}]}}\\fi{{}}"


def escape(text: str) -> str:
    unjoined = re.split(r"(?<=-)(?=-)", unicodedata.normalize("NFC", printable(text)))
    return "{}".join("".join(map(_character, part)) for part in unjoined)


def _cell(cell: Cell, numeric: bool) -> str:
    text = escape(cell.text)
    if numeric and cell.value is not None:
        text = re.sub(r"(?<![e-])-(?=[0-9])", "$-$", text)
    text = f"\\textbf{{{text}}}" if cell.bold else text
    if not cell.marks:
        return text
    marks = f"\\textsuperscript{{{escape(cell.marks)}}}"
    # A mark takes no width in a column of figures, so that they line up.
    return text + (f"\\rlap{{{marks}}}" if numeric else marks)


def _float(grid: Grid, start: int, caption: str, label: str, notes: list[str]) -> list[str]:
    body = []
    for place, row in enumerate(grid.rows[start : start + ROWS_ON_A_PAGE], start):
        body += [r"\midrule"] * (place == grid.rule_before)
        body.append(" & ".join(_cell(cell, n >= grid.left) for n, cell in enumerate(row)) + r" \\")
    return [
        r"\begin{table}[tbp]",
        r"\centering",
        f"\\caption{{{escape(caption)}}}",
        f"\\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"\\begin{{tabular}}{{{'l' * grid.left}{'r' * (len(grid.headers) - grid.left)}}}",
        r"\toprule",
        " & ".join(map(escape, grid.headers)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\parbox{\linewidth}{\scriptsize\raggedright " + "\n".join(map(escape, notes)) + "}",
        r"\end{table}",
        "",
    ]


def render(document: Document) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    key, main = re.sub(r"[^A-Za-z0-9.-]", "-", document.key), document.grids[0].title
    for number, grid in enumerate(document.grids, 1):
        title = grid.title if number == 1 else f"{main}: {grid.title}"
        bold = (
            " The best is in bold."
            if number == 1 and any(cell.bold for row in grid.rows for cell in row)
            else ""
        )
        for page, start in enumerate(range(0, max(len(grid.rows), 1), ROWS_ON_A_PAGE), 1):
            caption = f"{title}{' (continued)' if start else ''}. {grid.caption}{bold}"
            label = key + (f"-{number}" if number > 1 or start else "") + (f"-{page}" if start else "")
            # The further tables of a dataset repeat only its hashes and versions.
            lines += _float(
                grid, start, caption, label, list(document.notes if number == 1 else document.notes[-1:])
            )
    return "\n".join(lines)
