"""The claims that formulas are equal, and that arithmetic adds up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

import sympy as sp

from symgd.notation.tree import Node, Num, walk
from symgd.steps import Claim, Line, Math, Write


def chain(sides: list[Node]) -> list[Line]:
    """a = b = c as aligned lines, with no line that repeats the one before. A rounded side makes its sign ≈."""
    first, *rest = [side for side, _ in groupby(sides)]
    if not rest:
        return [Line(None, "", first)]
    rounded = [any(isinstance(n, Num) and n.rounded for n in walk(side)) for side in (first, *rest)]
    return [
        Line(None if k else first, "≈" if rounded[k] or rounded[k + 1] else "=", side) for k, side in enumerate(rest)
    ]


@dataclass(frozen=True)
class Equal(Claim):
    """The sides are equal wherever they are all real and `given` holds. A `label` names them, and is not checked."""

    sides: tuple[Math, ...]
    label: Node | None = None
    given: tuple[sp.Basic, ...] = ()
    unseen: Math | None = None  # what the label stands for: one more side, checked but not displayed

    def shown(self, write: Write) -> list[Line]:
        return chain([*([self.label] if self.label else []), *map(write, self.sides)])


@dataclass(frozen=True)
class Arithmetic(Claim):
    """Numbers put into a formula: `formula` at `values` equals each side, to within the digits that were rounded."""

    label: Node
    sides: tuple[Node, ...]
    formula: Node | None = None
    values: Mapping[str, Node] = field(default_factory=dict)

    def shown(self, write: Write) -> list[Line]:
        return chain([self.label, *([self.formula] if self.formula else []), *self.sides])
