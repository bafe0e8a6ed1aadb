"""Plain text with Unicode maths."""

from __future__ import annotations

from symgd.handout.document import Block, Box, Document, Equations, Grid, Heading, Items, Paragraph
from symgd.language.wording import Prose
from symgd.notation.printer import BREAK
from symgd.notation.text import Text, to_text

WIDTH = 100


def write(document: Document) -> str:
    title = [document.title, "=" * len(document.title), ""] if document.title else []
    return "\n".join(line.rstrip() for line in [*title, *_blocks(document.blocks, WIDTH, gap=True)]).strip() + "\n"


def _blocks(blocks: list[Block], width: int, gap: bool = False) -> list[str]:
    return [line for block in blocks if (lines := _block(block, width)) for line in (*lines, *([""] if gap else []))]


def _block(block: Block, width: int) -> list[str]:
    match block:
        case Heading(text):
            return [title := _plain(text), "-" * len(title)]
        case Paragraph(lead, text):
            parts = [*lead, " " if lead and text else "", *text]
            return _wrapped(
                "".join(p.replace(" ", f" {BREAK}") if isinstance(p, str) else _formula(p) for p in parts), width
            )
        case Equations(lines):
            lefts = [to_text(line.left) if line.left else "" for line in lines]
            margin = min(max(map(len, lefts)), width // 3)
            tags = max(len(line.tag) for line in lines)
            shown = []
            for left, line in zip(lefts, lines, strict=True):
                start = "    " + ((f"({line.tag})" if line.tag else "").ljust(tags + 4) if tags else "")
                start += f"{left.rjust(margin)} {line.op} " if line.op else ""
                shown += _hanging(start, _wrapped(Text().show(line.right), width - len(start)))
            return shown
        case Grid(header, rows):
            cells = [[_plain(cell) for cell in row] for row in (header, *rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            cells.insert(1, ["-" * w for w in widths])
            return ["    " + "  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)) for row in cells]
        case Items(items, numbered):
            return [
                line
                for k, item in enumerate(items, 1)
                for line in _hanging(f"{k}. " if numbered else "- ", _blocks(item, width - 3))
            ]
        case Box(blocks):
            return [f"│ {line}" for line in _blocks(blocks, width - 2)]
    return []


def _formula(node: object) -> str:
    shown = Text().show(node)  # type: ignore[arg-type]
    return shown if len(shown) > WIDTH // 2 else shown.replace(BREAK, "")


def _plain(text: Prose) -> str:
    return "".join(part if isinstance(part, str) else to_text(part) for part in text)


def _hanging(start: str, lines: list[str]) -> list[str]:
    return [(" " * len(start) if k else start) + line for k, line in enumerate(lines)]


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in text.split(BREAK):
        if lines[-1] and len(lines[-1]) + len(piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return lines
