"""Plain text with Unicode maths."""

from __future__ import annotations

import re
import unicodedata

from symgd.handout.attachments import Attachments
from symgd.handout.breaking import Breaker
from symgd.handout.document import Block, Box, Document, Equations, Grid, Heading, Items, Paragraph, Reveal
from symgd.language.wording import Prose, flat
from symgd.notation.text import to_text
from symgd.notation.tree import Node
from symgd.steps import Line

WIDTH = 100
NARROWEST = 40  # columns that text keeps, however deeply it is nested
INDENT = "    "


def write(document: Document, attachments: Attachments) -> str:
    title = [document.title, "=" * _columns(document.title)] if document.title else []
    head = [
        *title,
        " · ".join(document.byline),
        *([f"{document.name_line} {'_' * 40}"] if document.name_line else []),
        "",
    ]
    lines = [*head, *(line for block in document.blocks if (found := _block(block, WIDTH)) for line in (*found, ""))]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip("\n") + "\n"
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)  # a terminal would obey them


def _blocks(blocks: list[Block], width: int) -> list[str]:
    return [line for block in blocks for line in _block(block, max(width, NARROWEST))]


def _block(block: Block, width: int) -> list[str]:
    match block:
        case Heading(text, note):
            return [title := flat(text) + (f" [{note}]" if note else ""), "-" * _columns(title)]
        case Paragraph(lead, text):
            return _wrapped([*lead, " " if lead and text else "", *text], width)
        case Equations(lines):
            return [INDENT + row for row in _equations(lines, width - len(INDENT))]
        case Grid(header, rows):
            cells = [[flat(cell) for cell in row] for row in (header, *rows)]
            widths = [max(map(_columns, column)) for column in zip(*cells, strict=True)]
            cells.insert(1, ["-" * w for w in widths])
            return [INDENT + "  ".join(c + _padding(c, w) for c, w in zip(row, widths, strict=True)) for row in cells]
        case Items(items, numbered):
            marks = [f"{k}. " if numbered else "- " for k in range(1, len(items) + 1)]
            return [
                (" " * len(mark) if k else mark) + line
                for mark, item in zip(marks, items, strict=True)
                for k, line in enumerate(_blocks(item, width - len(mark)))
            ]
        case Box(blocks):
            shown = _blocks(blocks, width - 2)
            flush = all(line.startswith(INDENT) for line in shown)
            return ["│ " + (line.removeprefix(INDENT) if flush else line) for line in shown]
        case Reveal():
            return _blocks(block.blocks, width)
    return []


def _equations(lines: list[Line], width: int) -> list[str]:
    rows = Breaker(width, _width).rows(lines)
    lefts = [to_text(row.left) if row.left else "" for row in rows]
    margin = max(map(_columns, lefts))
    shown = [
        _padding(left, margin) + left + "  " * row.continues + to_text(row.right)
        for left, row in zip(lefts, rows, strict=True)
    ]
    end = max(map(_columns, shown)) + 4
    return [
        text + (f"{_padding(text, end)}({row.tag})" if row.tag else "") for text, row in zip(shown, rows, strict=True)
    ]


def _wrapped(text: Prose, width: int) -> list[str]:
    """Lines break at the spaces of a sentence, and inside a formula only if it is long."""
    words = [""]
    for part in text:
        start, *rest = (
            re.split(r"(?<= )", part)
            if isinstance(part, str)
            else map(to_text, Breaker(width // 2, _width).pieces(part))
        )
        words[-1:] = [words[-1] + start, *rest]
    lines = [""]
    for word in words:
        if lines[-1] and _columns(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word if lines[-1] else word.lstrip()
    return lines


def _columns(text: str) -> int:
    """Accents, and Thai vowels and tone marks above or below a letter, take no column."""
    return len(text) if text.isascii() else sum(unicodedata.category(c) != "Mn" for c in text)


def _width(node: Node) -> int:
    return _columns(to_text(node))


def _padding(text: str, width: int) -> str:
    return " " * (width - _columns(text))
