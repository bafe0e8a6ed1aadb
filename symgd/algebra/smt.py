"""Questions about real sets, put to z3 under a limit.

A transcendental part such as eˣ becomes a new unknown with a few true facts about it. "No point" is then still
a proof, but a point that z3 finds may not be a real one.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import reduce
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import sympy as sp
import z3
from flint import ctx, fmpq, fmpq_poly

from symgd import deadline
from symgd.algebra.balls import ball
from symgd.algebra.intervals import around
from symgd.algebra.numbers import IndexedRoot, algebraic, real_roots
from symgd.notation.functions import RealFunction, huge_power, odd_root

_OPS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_local = threading.local()  # a z3 context serves one thread
Point = dict[sp.Symbol, sp.Expr]


def search(conditions: Sequence[sp.Basic], seconds: float) -> tuple[bool | None, Point]:
    """Whether some point may satisfy the conditions (None if z3 cannot tell), and z3's point."""
    deadline.check()
    if not hasattr(_local, "context"):
        _local.context = z3.Context()
    encoder = _Encoder(_local.context)
    formulas = [encoder.formula(condition) for condition in conditions]
    solver = z3.SimpleSolver(encoder.context) if encoder.linear else z3.Tactic("qfnra-nlsat", encoder.context).solver()
    solver.set("timeout", max(1, int(1000 * min(seconds, deadline.remaining()))))
    solver.add(*formulas, *encoder.facts)
    answer = solver.check()
    if answer != z3.sat:
        deadline.check()
        return (False if answer == z3.unsat else None), {}
    model = solver.model()
    return True, {
        s: _number(model.evaluate(term, model_completion=True)) for s, term in encoder.terms.items() if s.is_Symbol
    }


def _number(value: Any) -> sp.Expr:
    if z3.is_rational_value(value):
        return sp.Rational(value.numerator_as_long(), value.denominator_as_long())
    near = fmpq(*value.approx(60).as_fraction().as_integer_ratio())
    factors = fmpq_poly([c.as_long() for c in value.poly()]).factor()[1]
    roots = [
        (abs(root - near).mid(), k, j) for k, (f, _) in enumerate(factors) for j, root in enumerate(real_roots(f, 256))
    ]
    _, k, j = min(roots)
    return algebraic(factors[k][0], j)


class _Encoder:
    def __init__(self, context: z3.Context) -> None:
        self.context = context
        self.terms: dict[sp.Basic, Any] = {}
        self.facts: list[Any] = []
        self.linear = True
        self.named = 0

    def formula(self, condition: sp.Basic) -> Any:
        if isinstance(condition, sp.And | sp.Or):
            return (z3.And if isinstance(condition, sp.And) else z3.Or)(*map(self.formula, condition.args))
        if not condition.is_Relational:
            return z3.BoolVal(bool(condition), self.context)
        return _OPS[condition.rel_op](self.term(condition.lhs), self.term(condition.rhs))

    def term(self, e: sp.Expr) -> Any:
        if e not in self.terms:
            self.terms[e] = self.encode(e)
        return self.terms[e]

    def unknown(self) -> Any:
        self.named += 1
        return z3.Real(f"u{self.named}", self.context)

    def encode(self, e: sp.Expr) -> Any:
        if e.is_Rational:
            return z3.RealVal(str(e), self.context)
        if e.is_Symbol:
            return self.unknown()
        if e.is_Add:
            return z3.Sum(*map(self.term, e.args))
        if isinstance(e, sp.Abs | sp.Max | sp.Min):
            args = [self.term(e.args[0]), -self.term(e.args[0])] if isinstance(e, sp.Abs) else map(self.term, e.args)
            return reduce(lambda a, b: z3.If(a <= b if isinstance(e, sp.Min) else a >= b, a, b), args)
        self.linear &= e.is_Mul and len(e.args) == 2 and e.args[0].is_Rational
        if e.is_Mul:
            return z3.Product(*map(self.term, e.args))
        if e.is_Pow and e.exp.is_Integer and 0 < e.exp <= 64:
            return z3.Product(*[self.term(e.base)] * int(e.exp))
        if e.is_Pow and e.exp.is_Rational and 1 < abs(e.exp.p) <= 64:
            unit = sp.Pow(e.base, e.exp / abs(e.exp.p), evaluate=False)
            return z3.Product(*[self.term(unit)] * abs(e.exp.p))
        if isinstance(e, RealFunction) and not isinstance(e, odd_root | huge_power):
            return self.term(e.definition())
        self.terms[e] = value = self.unknown()
        self.facts += self.about(e, value)
        return value

    def about(self, e: sp.Expr, value: Any) -> list[Any]:
        """What is known of `value`, which stands for `e`."""
        if e.is_Pow and e.exp.is_Rational and e.exp.p == -1:
            return [value * self.term(sp.Pow(e.base, -e.exp, evaluate=False) if e.exp.q > 1 else e.base) == 1]
        if e.is_Pow and e.exp.is_Rational and e.exp.p == 1 and e.exp.q <= 12:
            return [z3.Product(*[value] * e.exp.q) == self.term(e.base), value >= 0]
        if isinstance(e, odd_root):
            return [z3.Product(*[value] * int(e.args[1])) == self.term(e.args[0])]
        if e.is_number:
            with ctx.workprec(48):
                low, high = around(ball(e))
            facts = (
                [value >= self.term(sp.Rational(low)), value <= self.term(sp.Rational(high))]
                if high - low < 1e30
                else []
            )
            if isinstance(e, IndexedRoot):
                facts.append(reduce(lambda total, c: total * value + int(c), e.poly.all_coeffs(), 0 * value) == 0)
            return facts
        if e.is_Pow:
            return [value >= 0, z3.Implies(self.term(e.base) > 0, value > 0)]
        if not (isinstance(e, sp.Function) and isinstance(e.args[0], sp.Expr)):
            return []
        u = self.term(e.args[0])
        if isinstance(e, sp.exp):
            return [value > 0, z3.Or(value > 1 + u, u == 0), (u < 0) == (value < 1), (u == 0) == (value == 1)]
        if isinstance(e, sp.log):
            return [u > 0, z3.Or(value < u - 1, u == 1), (u < 1) == (value < 0), (u == 1) == (value == 0)]
        if isinstance(e, sp.sin | sp.cos):
            other = self.term((sp.cos if isinstance(e, sp.sin) else sp.sin)(e.args[0], evaluate=False))
            return [value * value + other * other == 1]
        if isinstance(e, sp.sign):
            return [value == z3.If(u > 0, 1, z3.If(u < 0, -1, 0))]
        if isinstance(e, sp.tanh):
            return [value > -1, value < 1]
        return [value >= 1] if isinstance(e, sp.cosh) else []
