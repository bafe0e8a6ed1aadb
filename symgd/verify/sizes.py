"""Formulas of symbolic size, written out at small sizes so that they can be compared entry by entry."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp

from symgd.notation.alphabet import subscripted
from symgd.notation.scope import symbol

TRIALS = ((2, 3, 4, 5), (3, 4, 2, 5))  # the sizes given to a formula's different limits, in each trial
LONGEST = 200  # terms of a sum that is written out


def has_size(e: sp.Basic) -> bool:
    return e.has(sp.Sum, sp.Indexed)


def instances(formulas: Sequence[sp.Basic]) -> Iterator[tuple[dict[sp.Basic, sp.Expr], list[sp.Basic]]]:
    """The sizes of each trial, and the formulas at those sizes, with derivatives worked out."""
    if not any(map(has_size, formulas)):
        yield {}, [differentiated(f) for f in formulas]
        return
    sums = [limit for f in formulas for total in f.atoms(sp.Sum) for limit in total.limits]
    limits = sorted(
        {s for _, *ends in sums for end in ends for s in end.free_symbols} - {limit[0] for limit in sums}, key=str
    )
    for trial in TRIALS:
        sizes = {s: sp.Integer(trial[k % len(trial)]) for k, s in enumerate(limits)}
        yield sizes, [differentiated(_written_out(f.xreplace(sizes))) for f in formulas]


def differentiated(e: sp.Basic) -> sp.Basic:
    """`e` with each derivative taken by SymPy, which knows none of symgd's rules."""
    if not e.has(sp.Derivative):
        return e
    done = e.replace(lambda part: isinstance(part, sp.Derivative), lambda d: _derivative(d.expr, d.variables))
    return done.replace(sp.DiracDelta, lambda *_: sp.S.Zero)


def _derivative(f: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    # SymPy would differentiate |u| as a complex modulus wherever it cannot see that u is real.
    for variable in variables:
        plain = f.replace(sp.Abs, lambda u: u * sp.sign(u))
        signs = {s: sp.Dummy(real=True) for s in plain.atoms(sp.sign, sp.Heaviside)}
        f = sp.diff(plain.xreplace(signs), variable).xreplace({dummy: s for s, dummy in signs.items()})
    return f


def _written_out(e: sp.Basic) -> sp.Basic:
    if isinstance(e, sp.Sum):
        *inner, (index, low, high) = e.limits
        if low.is_Integer and high.is_Integer and high - low < LONGEST:
            body = sp.Sum(e.function, *inner) if inner else e.function
            return sp.Add(*(_written_out(body.subs(index, k)) for k in range(low, high + 1)))
        return e
    if isinstance(e, sp.Indexed):
        return symbol(subscripted(e.base.name, "_".join(map(str, e.indices))))
    return e.func(*map(_written_out, e.args)) if has_size(e) else e
