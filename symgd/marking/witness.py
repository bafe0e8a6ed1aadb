"""A point at which two formulas differ, put so that a student can try it by hand."""

from __future__ import annotations

from decimal import Decimal

import sympy as sp
from flint import arb, ctx

from symgd.algebra.balls import ball
from symgd.language import Phrase, say
from symgd.marking.verdict import Witness
from symgd.notation.scope import Scope
from symgd.notation.text import to_text
from symgd.notation.tree import Mul, Node, Num, Pow, Seq, equation, negative
from symgd.notation.written import decimal, written
from symgd.verify.equivalence import FINEST
from symgd.verify.samples import Point, balls, exact_at

DIGITS = 6
LONGEST = 14  # characters of an exact value that is still easier to read than a decimal


def assignments(point: Witness) -> Node:
    """x = 2, y = 3."""
    scope = Scope()
    return Seq(",", tuple(equation(written(s, scope), written(value, scope)) for s, value in point.items()))


def at(point: Witness, what: Phrase) -> Phrase:
    return say("wrong.at", point=assignments(point), what=what) if point else say("wrong.plainly", what=what)


def values_differ(yours: sp.Expr, key: sp.Expr, point: Point) -> Phrase:
    """Both values at the point, or their difference where the digits shown would not tell them apart."""
    mine, theirs = (value_at(e, point) for e in (yours, key))
    if mine == theirs or any(isinstance(v, Num) and v.rounded for v in (mine, theirs)):
        with ctx.workprec(FINEST):
            gap = abs(ball(yours - key, balls(point)))
            if gap < abs(ball(key, balls(point))) / 10 ** (DIGITS - 1):
                return say("wrong.gap", gap=_decimal(gap), key=theirs)
    return say("wrong.values", yours=mine, key=theirs)


def value_at(e: sp.Expr, point: Point) -> Node:
    """The exact value if it is short, and otherwise a decimal."""
    exact = e if e.is_infinite else exact_at(e, point)
    if exact is not None and (exact.is_Rational or exact.is_infinite):
        node = written(exact, Scope())
        if exact.is_Rational and exact.q > 20 and 10**12 % exact.q == 0:
            node = decimal(Decimal(exact.p) / exact.q, 2 * LONGEST)
        if len(to_text(node)) <= LONGEST:
            return node
    with ctx.workprec(2048):
        return _decimal(ball(e, balls(point)))


def _decimal(value: arb) -> Node:
    if not value.is_finite() or value.contains(0):
        return Num("0" if value.is_finite() else "…")
    mantissa, _, exponent = abs(value).str(DIGITS, radius=False, more=True).partition("e")
    size: Node = Num(mantissa, rounded=True)
    if exponent:
        power = Num(exponent.lstrip("+-"))
        size = Mul((size, Pow(Num("10"), negative(power) if "-" in exponent else power)))
    return negative(size) if value < 0 else size
