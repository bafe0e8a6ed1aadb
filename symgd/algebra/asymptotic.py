"""What an expression does as t grows without bound."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from symgd.algebra.decide import Conditions, sign_of, signs
from symgd.algebra.ring import Overflow, Ring, is_zero


@lru_cache(maxsize=4096)
def _leading(e: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, int] | None:
    """(c, n) such that e behaves like c·tⁿ, if e is a rational function of t."""
    try:
        ring = Ring.of([e], [t])
        top, bottom = ring.quotient(e)
    except (Overflow, ZeroDivisionError):
        return None
    if any(atom.has(t) for atom in ring.atoms[1:]):
        return None
    if ring.reduced(top).is_zero():
        return sp.S.Zero, 0
    ends = []
    for p in (top, bottom):
        terms = [(ring.expr(c), n) for n, c in sorted(ring.coefficients(p, 0).items(), key=lambda term: -term[0])]
        ends.append(next(((c, n) for c, n in terms if signs(c) != {0}), (sp.S.Zero, 0)))
    (a, m), (b, n) = ends
    return (a / b, m - n) if b != 0 else None


def limit(e: sp.Expr, t: sp.Symbol, given: Conditions = ()) -> sp.Expr | None:
    """The limit of `e` as t → ∞, or None if it has none that can be found."""
    if lead := _leading(e, t):
        c, n = lead
        if (side := sign_of(c, given)) is None and n:
            return None
        return c if n == 0 else side * sp.oo if n > 0 and side else sp.S.Zero
    return _transcendental_limit(e, t) if e.free_symbols == {t} else None


@lru_cache(maxsize=1024)
def _transcendental_limit(e: sp.Expr, t: sp.Symbol) -> sp.Expr | None:
    large = sp.Dummy(positive=True)
    try:
        found = sp.limit(
            e.xreplace({t: large}).rewrite(sp.exp)
            if e.has(sp.sinh, sp.cosh) or not e.has(sp.sin, sp.cos, sp.Pow)
            else e.xreplace({t: large}),
            large,
            sp.oo,
        )
    except (NotImplementedError, ValueError, TypeError, RecursionError, sp.PoleError):
        return None
    return found if found.is_extended_real and not found.has(sp.AccumBounds, sp.Limit) else None


def final_sign(e: sp.Expr, t: sp.Symbol, given: Conditions = ()) -> int | None:
    """The sign that `e` has for all large t, or None if that cannot be shown."""
    if lead := _leading(e, t):
        return sign_of(lead[0], given)
    if is_zero(e):
        return 0
    if len(possible := signs(e, (*given, sp.Gt(t, 1000, evaluate=False)))) == 1:
        return next(iter(possible))
    for scaled in (e, e * t**4):
        if (end := limit(scaled, t, given)) is not None and end != 0:
            return 1 if end.is_extended_positive else -1 if end.is_extended_negative else None
    return None
