"""Checks of the claims that formulas are equal, and that arithmetic adds up."""

from __future__ import annotations

from decimal import Decimal
from itertools import combinations, pairwise

import sympy as sp
from flint import arb, ctx, fmpq

from symgd.algebra.balls import Undefined, ball
from symgd.notation.meaning import Meaning
from symgd.notation.scope import Scope, symbol
from symgd.notation.tree import Add, Div, Group, Mul, Name, Node, Num, rewrite
from symgd.steps.claims import Arithmetic, Equal
from symgd.verify.equivalence import equivalent
from symgd.verify.finding import PROVED, REFUTED, UNDECIDED, Finding, judge, weakest


@judge.register
def _equal(claim: Equal, scope: Scope) -> Finding:
    reader = Meaning(scope)
    sides = [
        reader.of(side) if isinstance(side, Node) else side for side in (claim.unseen, *claim.sides) if side is not None
    ]
    given = [*scope.conditions, *claim.given, *reader.domain]
    return weakest(equivalent(a, b, given) for a, b in pairwise(sides))


@judge.register
def _arithmetic(claim: Arithmetic, scope: Scope) -> Finding:
    """Each rounded number stands for everything that rounds to it, and the sides must then be able to agree."""
    with ctx.workprec(256):
        try:
            values = {name: _range(value, {}) for name, value in claim.values.items()}
            ranges = [_range(side, values) for side in (*([claim.formula] if claim.formula else []), *claim.sides)]
        except Undefined:
            return REFUTED
        if not all(r.is_finite() for r in ranges):
            return UNDECIDED
        return PROVED if all(a.overlaps(b) for a, b in combinations(ranges, 2)) else REFUTED


def _range(node: Node, values: dict[str, arb]) -> arb:
    match node:
        case Num(text, rounded):
            number = Decimal(text)
            half = arb(10) ** int(number.as_tuple().exponent) / 2
            return arb(fmpq(*number.as_integer_ratio())) + (half.union(-half) if rounded else 0)
        case Name(name) if name in values:
            return values[name]
        case Group(inner):
            return _range(inner, values)
        case Add(signs, terms):
            return sum((_range(t, values) * (1 if s == "+" else -1) for s, t in zip(signs, terms, strict=True)), arb(0))
        case Mul((first, *rest)) if rest:
            return _range(first, values) * _range(Mul(tuple(rest)) if rest[1:] else rest[0], values)
        case Div(top, bottom):
            return _range(top, values) / _range(bottom, values)
    known: dict[sp.Basic, arb] = {symbol(name): value for name, value in values.items()}

    def as_symbol(part: Node) -> Node | None:
        if not (isinstance(part, Num) and part.rounded):
            return None
        known[symbol(name := f"rounded {len(known)}")] = _range(part, {})
        return Name(name)

    return ball(Meaning(Scope(declared=set(values))).scalar(rewrite(node, as_symbol)), known)
