"""A point at which two formulas differ, put so that a student can try it by hand."""

from __future__ import annotations

import re
from fractions import Fraction

import sympy as sp
from flint import arb, ctx

from symgd.algebra.balls import ball
from symgd.language import Phrase, say
from symgd.marking.verdict import Witness
from symgd.notation.scope import Scope
from symgd.notation.text import to_text
from symgd.notation.tree import Div, Mul, Name, Node, Num, Pow, Seq, equation, negative, walk
from symgd.notation.written import approximate, decimal, written
from symgd.verify.equivalence import FINEST
from symgd.verify.samples import Point, balls, exact_at

DIGITS = 6
LONGEST = 14  # characters of an exact value that is still easier to read than a decimal


def assignments(point: Witness) -> Node:
    """x = 2, y = 3."""
    return Seq(",", tuple(equation(_named(s), _exactly(value)) for s, value in point.items()))


def _named(symbol: sp.Basic) -> Node:
    """The entry of a matrix that is called A1_2 reads A₁₂."""
    entry = re.fullmatch(r"(\D+)(\d)_(\d)", str(symbol))
    return Name("".join(entry.groups())) if entry else written(symbol, Scope())


def _exactly(value: sp.Expr) -> Node:
    is_decimal = value.is_Rational and value.q > 20 and 10**12 % value.q == 0
    return decimal(Fraction(value.p, value.q), len(str(value.p)) + 12) if is_decimal else written(value, Scope())


def at(point: Witness, what: Phrase) -> Phrase:
    return say("wrong.at", point=assignments(point), what=what) if point else say("wrong.plainly", what=what)


def values_differ(yours: sp.Expr, key: sp.Expr, point: Point) -> Phrase:
    """Both values at the point, or their difference where the digits shown would not tell them apart."""
    mine, theirs = (value_at(e, point) for e in (yours, key))
    if mine == theirs or any(isinstance(v, Num) and v.rounded for v in walk((mine, theirs))):
        with ctx.workprec(FINEST):
            gap = abs(ball(yours - key, balls(point)))
            if gap < abs(ball(key, balls(point))) / 10 ** (DIGITS - 1):
                return say("wrong.gap", gap=_decimal(gap), key=theirs)
        mine, theirs = (
            approximate(exact_at(e, point), DIGITS) if _is_fraction(v) else v for e, v in ((yours, mine), (key, theirs))
        )
    return say("wrong.values", yours=mine, key=theirs)


def _is_fraction(value: Node) -> bool:
    return any(isinstance(node, Div) for node in walk(value))


def value_at(e: sp.Expr, point: Point) -> Node:
    """The exact value if it is short, and otherwise a decimal."""
    exact = e if e.is_infinite else exact_at(e, point)
    is_plain = exact is not None and (exact.is_Rational or exact.is_infinite)
    if is_plain and len(to_text(node := _exactly(exact))) <= LONGEST:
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
