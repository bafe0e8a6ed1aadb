"""Exact values in the form that a person would leave them."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from symgd.algebra.decide import Conditions, signs
from symgd.algebra.ring import Overflow, Ring
from symgd.notation.functions import odd_root
from symgd.notation.written import has_no_closed_form


def size(e: sp.Basic) -> int:
    return 1 + sum(map(size, e.args))


@lru_cache(maxsize=4096)
def spread(e: sp.Expr, given: Conditions) -> sp.Expr:
    """`e` with (ab)ᵖ as aᵖbᵖ, (aᵖ)ʳ as aᵖʳ and |a| as a, wherever `given` makes a positive."""
    if not isinstance(e, sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log | sp.Abs) or e.is_number:
        return e
    args = [spread(arg, given) for arg in e.args]
    if isinstance(e, sp.Abs) and len(side := signs(args[0], given) - {0}) == 1:
        return args[0] * min(side)
    if e.is_Pow and not args[1].is_Integer:
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(args[0])]
        free = [(base, power) for base, power in factors if signs(base, given) == {1}]
        rest = sp.Mul(*(base**power for base, power in factors if (base, power) not in free)) ** args[1]
        return sp.Mul(*(base ** (power * args[1]) for base, power in free), rest)
    return e.func(*args)


@lru_cache(maxsize=4096)
def tidied(e: sp.Expr, given: Conditions = ()) -> sp.Expr:
    """The shortest of a few equal forms of `e`, using the signs that `given` sets for its symbols."""
    if e.is_Atom or size(e) > 300 or e.has(sp.nan, sp.zoo, sp.I) or has_no_closed_form(e):
        return e
    positive = {s: sp.Dummy(s.name, positive=True) for s in e.free_symbols if signs(s, given) == {1}}
    plain = all(p.exp.is_Integer for p in e.atoms(sp.Pow)) and not e.has(sp.Function)
    e = e if plain else e.xreplace(positive)
    forms = [e]
    try:
        ring = Ring.of([e])
        top, bottom = ring.quotient(e)
        forms[:0] = [ring.expr(top) / ring.factored(bottom), ring.factored(top) / ring.factored(bottom)]
    except (Overflow, ZeroDivisionError):
        pass
    if not plain:
        if e.is_number and not e.has(sp.Function):
            forms.append(sp.expand(sp.radsimp(forms[0]) if forms[0].as_numer_denom()[1].is_Add else forms[0]))
        elif not e.has(odd_root):
            forms += [sp.powsimp(form) for form in (*forms[:2], sp.expand_power_base(e))]
        forms += [sp.expand_log(e)] if e.has(sp.log) else []
    return min(forms, key=size).xreplace({dummy: s for s, dummy in positive.items()})
