"""From worked solutions to a document."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symgd.errors import InputError
from symgd.handout.document import Block, Box, Document, Equations, Grid, Heading, Items, Paragraph, Picture
from symgd.handout.style import DETAILS, Entry, Style
from symgd.language.wording import Prose, prose
from symgd.notation.parser import parse_tree
from symgd.notation.scope import Scope
from symgd.notation.text import to_text
from symgd.notation.tree import Grid as Matrix
from symgd.notation.tree import Node, Rel, Sum, walk
from symgd.notation.written import written
from symgd.steps import Line, Step, Table, Worked, say
from symgd.steps.real import line

INLINE = 70  # characters of a formula that may run on in the sentence of a sub-step
_MATHS = re.compile(r"(\$(?=\S)[^$\n]+(?<=\S)\$(?!\d))")


def lay_out(title: str, entries: Sequence[Entry], style: Style, course: str = "", student: str = "") -> Document:
    blocks: list[Block] = []
    for entry in entries:
        blocks += [Heading(with_maths(entry.title))] if entry.title else []
        blocks += paragraphs(entry.text)
        blocks += _Layout(entry.worked.scope, style).problem(entry.worked, entry.decided) if entry.worked else []
        blocks += paragraphs(entry.after)
    return Document(title, style.language, blocks, [e.worked.summary or {} for e in entries if e.worked])


def paragraphs(text: str) -> list[Block]:
    return [Paragraph([], with_maths(" ".join(part.split()))) for part in re.split(r"\n\s*\n", text) if part.strip()]


def with_maths(text: str) -> Prose:
    """Users' text stays text, except for a formula between dollar signs."""

    def formula(part: str) -> str | Node:
        try:
            return parse_tree(part)
        except InputError:
            return part

    return [formula(part) if k % 2 else part for k, part in enumerate(_MATHS.split(text)) if part]


@dataclass(frozen=True)
class _Layout:
    scope: Scope
    style: Style

    def prose(self, item: Any) -> Prose:
        return [] if item is None else prose(item, self.scope, self.style.language)

    def problem(self, worked: Worked, decided: bool) -> list[Block]:
        result = (*worked.result, *([] if decided else [Step(reason=say("page.unchecked"))]))
        return [
            *self.step(worked.question),
            *self.items(worked.steps, depth=0),
            Box([block for step in result for block in self.step(step)]),
            *(Picture(f, self.prose(f.caption), self.scope, self.style.language) for f in worked.figures),
        ]

    def items(self, steps: tuple[Step, ...], depth: int) -> list[Block]:
        shown = [self.step(step, depth) for step in steps if step.detail <= DETAILS[self.style.detail]]
        shown = [blocks for blocks in shown if blocks]
        if depth and all(isinstance(block, Equations) for blocks in shown for block in blocks):
            return [block for blocks in shown for block in blocks]
        return [Items(shown, numbered=depth == 0)] if shown else []

    def step(self, step: Step, depth: int = 0) -> list[Block]:
        lead, text = self.prose(step.title), self.prose(step.reason)
        shown = step.claim.shown(lambda item: written(item, self.scope)) if step.claim else []
        lines = [line(written(item, self.scope)) for item in step.given] + (shown if isinstance(shown, list) else [])
        if depth and text and len(lines) == 1 and (formula := _inline(lines[0])):
            text, lines = [*text, " ", formula, f" ({lines[0].tag})" if lines[0].tag else "", "."], []
        blocks: list[Block] = [Paragraph(lead, text)] if lead or text else []
        blocks += [Equations(lines)] if lines else []
        blocks += [self.grid(table) for table in (shown, step.table) if isinstance(table, Table)]
        return blocks + self.items(step.steps, depth + 1)

    def grid(self, table: Table) -> Grid:
        return Grid(
            [self.prose(cell) for cell in table.header], [[self.prose(cell) for cell in row] for row in table.rows]
        )


def _inline(shown: Line) -> Node | None:
    """The line as one formula, if it is short and low enough to sit in a sentence."""
    formula = Rel((shown.op,), (shown.left, shown.right)) if shown.left else shown.right
    tall = any(isinstance(node, Matrix | Sum) for node in walk(formula))
    return None if tall or len(to_text(formula)) > INLINE else formula
