"""Points at which to compare formulas: easy ones first, then both signs at many scales, and around every kink."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence

import sympy as sp

from symgd.notation.functions import odd_root

Point = dict[sp.Basic, sp.Expr]
EASY = (2, 3, 1, 5, 4, 7, 6)
SCALES = (1, 1, 4, 16, 1, 128, 4, 4096, 2**20)


def sample_points(symbols: Sequence[sp.Basic], formulas: Sequence[sp.Basic], count: int) -> Iterator[Point]:
    """The same points on every run."""
    chance = random.Random(0)
    for shift, direction in ((0, 1), (1, 1), (0, -1)):
        yield {s: sp.Integer(direction * EASY[(k + shift) % len(EASY)]) for k, s in enumerate(symbols)}
    edges = sorted({edge for f in formulas for edge in _edges(f) if edge.free_symbols}, key=str)
    for k in range(count):
        scale = SCALES[k % len(SCALES)]
        point = {}
        for s in symbols:
            size = sp.Rational(
                chance.randrange(1, 128, 2) * (scale if chance.random() < 0.7 else 1), 128 if k % 2 else 32
            )
            point[s] = size if k % 3 == 0 or chance.random() < 0.5 else -size
        yield point
        if edges:
            yield from _beside(edges[k % len(edges)], point, chance)


def _edges(formula: sp.Basic) -> Iterator[sp.Expr]:
    """Expressions whose zeros are the kinks of `formula`, or the edges of its domain."""
    for part in sp.preorder_traversal(formula):
        if part.is_Relational:
            yield part.lhs - part.rhs
        elif isinstance(part, sp.Abs | sp.sign | sp.log | sp.Heaviside | odd_root) or (
            part.is_Pow and not part.exp.is_Integer
        ):
            yield part.args[0]
        elif isinstance(part, sp.Max | sp.Min):
            yield from (a - b for a, b in zip(part.args, part.args[1:], strict=False))


def _beside(edge: sp.Expr, point: Point, chance: random.Random) -> Iterator[Point]:
    """Copies of `point` moved to just either side of where `edge` is zero, if it is a polynomial in some symbol."""
    moved = chance.choice(sorted(edge.free_symbols, key=str))
    line = edge.xreplace({s: value for s, value in point.items() if s != moved})
    if (
        line.is_polynomial(moved)
        and (polynomial := line.as_poly(moved))
        and polynomial.domain in (sp.ZZ, sp.QQ)
        and 0 < polynomial.degree() < 9
    ):
        for (low, high), _ in polynomial.intervals(eps=sp.Rational(1, 2**12)):
            step = sp.Rational(1, 2 ** chance.choice((0, 3, 10)))
            yield from ({**point, moved: value} for value in (low - step, high + step))
