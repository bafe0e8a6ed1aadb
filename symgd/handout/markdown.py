"""Markdown with LaTeX maths between dollar signs."""

from __future__ import annotations

import re
from base64 import b64encode
from textwrap import indent

from symgd.handout.document import Block, Box, Document, Equations, Grid, Heading, Items, Paragraph, Picture
from symgd.language.wording import Prose
from symgd.notation.latex import Latex, to_latex


def write(document: Document) -> str:
    return (f"# {_prose([document.title])}\n\n" if document.title else "") + _blocks(document.blocks) + "\n"


def _prose(text: Prose) -> str:
    return "".join(
        re.sub(r"[\\`*_\[\]<>#$|&~]", r"\\\g<0>", p) if isinstance(p, str) else f"${to_latex(p).strip()}$" for p in text
    )


def _blocks(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_prose(text)}"
        case Paragraph(lead, text):
            return ((f"**{_prose(lead)}** " if lead else "") + _prose(text)).strip()
        case Equations(lines):
            rows = [
                f"{to_latex(line.left) if line.left else ''} &{Latex().sign(line.op)} {to_latex(line.right)}"
                + (f" && ({line.tag})" if line.tag else "")
                for line in lines
            ]
            return "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"
        case Grid(header, rows):
            cells = [[*map(_prose, header)], ["---"] * len(header), *([*map(_prose, row)] for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Items(items, numbered):
            marks = [f"{k}. " if numbered else "- " for k in range(1, len(items) + 1)]
            return "\n\n".join(
                mark + indent(_blocks(item), " " * len(mark)).lstrip() for mark, item in zip(marks, items, strict=True)
            )
        case Box(blocks):
            return indent(_blocks(blocks), "> ", lambda _: True)
        case Picture():
            from symgd.handout.figures import draw

            return f"![{_prose(block.caption)}](data:image/svg+xml;base64,{b64encode(draw(block)).decode()})"
