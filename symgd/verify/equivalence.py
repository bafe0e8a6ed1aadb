"""Whether two expressions are the same real function: proved by a normal form, or else tested with rigorous balls."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from flint import arb, ctx

from symgd import deadline
from symgd.algebra.balls import PRECISIONS, Undefined, ball, is_true, sign
from symgd.algebra.ring import is_zero
from symgd.verify.finding import PROVED, SAMPLED, UNDECIDED, Finding, weakest
from symgd.verify.samples import Point, sample_points
from symgd.verify.sizes import has_size, instances

SAMPLES = 40
ENOUGH = 6  # samples in the common domain, below which nothing is concluded


def equivalent(a: sp.Basic, b: sp.Basic, given: Sequence[sp.Basic] = ()) -> Finding:
    """Whether a = b at every real point where both are defined and `given` holds. Vectors go entry by entry."""
    findings = [SAMPLED if has_size(a) or has_size(b) else PROVED]
    for sizes, (left, right) in instances([a, b]):
        if _shape(left) != _shape(right):
            return Finding("refuted", sizes)
        conditions = [c.xreplace(sizes) for c in given]
        for p, q in zip(_entries(left), _entries(right), strict=True):
            found = _scalars(p, q, conditions)
            if found.status == "refuted":
                return Finding("refuted", {**sizes, **(found.witness or {})})
            findings.append(found)
    return weakest(findings)


def _shape(e: sp.Basic) -> tuple[int, ...]:
    return (len(e), 1) if isinstance(e, sp.Tuple) else e.shape if isinstance(e, sp.MatrixBase) else (1, 1)


def _entries(e: sp.Basic) -> list[sp.Expr]:
    return list(e) if isinstance(e, sp.Tuple | sp.MatrixBase) else [e]


def _scalars(a: sp.Expr, b: sp.Expr, given: Sequence[sp.Basic]) -> Finding:
    if a == b or is_zero(a - b):
        return PROVED
    symbols = sorted(set().union(*(f.free_symbols for f in (a, b))), key=str)
    if not symbols:
        try:
            found = sign(a - b)
        except Undefined:
            return UNDECIDED
        return (
            PROVED
            if found == 0
            else Finding("refuted", {})
            if found
            else SAMPLED
            if _agree(a, b, {}, [])
            else UNDECIDED
        )
    given = [c for c in given if c.free_symbols & set(symbols)]
    symbols = sorted(set(symbols).union(*(c.free_symbols for c in given)), key=str)
    agreed = 0
    for tried, point in enumerate(sample_points(symbols, [a, b, *given], 20 * SAMPLES)):
        deadline.check()
        if (same := _agree(a, b, point, given)) is False:
            return Finding("refuted", point)
        agreed += bool(same)
        if tried >= SAMPLES and agreed >= 2 * ENOUGH:
            break
    return SAMPLED if agreed >= ENOUGH else UNDECIDED


def _agree(a: sp.Expr, b: sp.Expr, point: Point, given: Sequence[sp.Basic]) -> bool | None:
    """False if a and b provably differ at the point, True if they match to many digits, None if it tells nothing."""
    for bits in PRECISIONS[1:]:
        with ctx.workprec(bits):
            values = {s: ball(value) for s, value in point.items()}
            try:
                if not all(is_true(condition, values) for condition in given):
                    return None
                left, right = ball(a, values), ball(b, values)
            except Undefined:
                return None
            if left > right or left < right:
                return False
            if abs(left - right) <= (abs(left) if not left.contains(0) else arb(1)) * arb(2) ** (-bits // 2):
                return True
    return None
