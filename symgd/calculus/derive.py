"""A derivative in a tutor's order: name the rule, work each part, recombine. Trivial moves take no step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from symgd.algebra.ring import Overflow, Ring
from symgd.calculus.rules import RULES, Applied, Rule, times
from symgd.errors import InputError
from symgd.notation.scope import Scope
from symgd.notation.text import to_text
from symgd.notation.tree import Add, Diff, Div, Group, Name, Node, Num, Sum, negative, product, total
from symgd.notation.written import Writer, written
from symgd.steps import Step, say
from symgd.steps.claims import Equal

SMALL = 150  # nodes in an expression that is worth trying to tidy


@dataclass(frozen=True)
class Derivative:
    """d(of)/dx = value: `scale` times a rule applied to `parts`, which are derivatives themselves."""

    of: sp.Expr
    x: sp.Symbol
    value: sp.Expr
    rule: str = ""
    scale: sp.Expr = sp.S.One
    applied: Applied = Applied(())
    parts: tuple[Derivative, ...] = ()

    @property
    def is_trivial(self) -> bool:
        """Whether a tutor would write it down at once: a table entry, or a sum of those."""
        if self.rule == "chain":
            return self.parts[0].of == self.x
        return not self.rule or (self.rule == "sum" and all(part.is_trivial for part in self.parts))


def derive(e: sp.Expr, x: sp.Symbol, rules: Mapping[str, Rule] = RULES) -> Derivative:
    """Differentiate by the first rule that applies. Swap a rule for a wrong one to reproduce a mistake."""
    if not e.has(x):
        return Derivative(e, x, sp.S.Zero)
    factors = sp.Mul.make_args(e)
    scale, body = sp.Mul(*(f for f in factors if not f.has(x))), sp.Mul(*(f for f in factors if f.has(x)))
    if body == x:
        return Derivative(e, x, scale)
    for name, rule in rules.items():
        if applied := rule(body, x):
            parts = tuple(derive(part, x, rules) for _, part in applied.terms)
            value = sp.Add(
                *(_scaled(factor, part.value) for (factor, _), part in zip(applied.terms, parts, strict=True))
            )
            value = summed(tidy(value), applied.limits) if applied.limits else times(value, 1 / applied.divisor)
            return Derivative(e, x, tidy(times(scale, value)), name, scale, applied, parts)
    raise InputError(f"symgd has no rule for the derivative of {to_text(written(body, Scope()))}")


def _scaled(factor: sp.Expr, value: sp.Expr) -> sp.Expr:
    return factor * value if factor == -1 and value.is_Add else times(factor, value)


def summed(term: sp.Expr, limits: tuple[sp.Tuple, ...]) -> sp.Expr:
    """The sum of `term`, with constant factors outside."""
    indices = [limit[0] for limit in limits]
    factors = sp.Mul.make_args(term)
    inside = sp.Mul(*(f for f in factors if f.has(*indices)))
    count = sp.Mul(*(high - low + 1 for _, low, high in limits))
    return times(*(f for f in factors if not f.has(*indices)), count if inside == 1 else sp.Sum(inside, *limits))


def size(e: sp.Basic) -> int:
    return 1 + sum(map(size, e.args))


def tidy(e: sp.Expr) -> sp.Expr:
    """`e`, or its factored or expanded form where that is clearly shorter."""
    nested = any(
        factor.is_Add or factor.is_Pow and factor.base.is_Add
        for term in sp.Add.make_args(e)
        for factor in sp.Mul.make_args(term)
    )
    if (
        not (e.is_Add and e.has(sp.Function) or nested)
        or size(e) > SMALL
        or any(abs(p.exp) > 12 for p in e.atoms(sp.Pow) if p.exp.is_Rational)
    ):
        return e
    forms = [e, sp.factor_terms(e, sign=False)] if e.is_Add and not e.has(sp.Sum) else [e]
    if not e.has(sp.Function, sp.Sum):
        with suppress(Overflow):
            ring = Ring.of([e])
            top, bottom = ring.quotient(e)
            forms += [ring.expr(top) / ring.factored(bottom), ring.factored(top) / ring.factored(bottom)]
    return min(forms, key=lambda form: size(form) + (0 if form is e else 2))


def evaluated(e: sp.Basic) -> sp.Basic:
    """`e` as SymPy itself would have built it."""
    return e.func(*map(evaluated, e.args)) if e.args and not e.is_Indexed else e


def explain(d: Derivative, scope: Scope, label: Node | None = None) -> Step:
    """The working for `d`. `label` is the name of the function, if it has one."""
    write = Writer(scope).write

    def wanted(e: sp.Expr) -> Node:
        return Diff(write(e), (Name(d.x.name),), partial=len(scope.variables) != 1)

    lead = (*([Diff(label, (Name(d.x.name),), len(scope.variables) != 1)] if label else []), wanted(d.of))
    if d.is_trivial:
        return Step(
            reason=say("rule.direct" if d.value != 0 else "rule.constant", x=d.x), claim=Equal((lead[0], d.value))
        )
    order = range(len(d.parts))
    if d.rule == "sum":
        order = sorted(order, key=lambda k: Writer(scope).term_key(d.parts[k].of))  # type: ignore[assignment]
    terms = [(d.applied.terms[k][0], d.parts[k]) for k in order]
    stated = _combined(d, [(factor, wanted(part.of)) for factor, part in terms], scope)
    filled = _combined(d, [(factor, write(part.value)) for factor, part in terms], scope)
    reason = say(f"rule.{d.rule}", **d.applied.slots)
    working = tuple(explain(part, scope) for _, part in terms if not part.is_trivial)
    if not working:
        return Step(reason=reason, claim=Equal((*lead, stated, filled, d.value)))
    if d.rule in ("sum", "data_sum"):
        filled = write(d.value)
    together = Step(reason=say("rule.together"), claim=Equal((lead[0], filled, d.value)))
    return Step(reason=reason, claim=Equal((lead[0], stated)), steps=(*working, together))


def _combined(d: Derivative, terms: list[tuple[sp.Expr, Node]], scope: Scope) -> Node:
    """The rule's right-hand side, with these nodes for the derivatives of the parts."""
    write = Writer(scope).write

    def scaled(factor: sp.Expr, node: Node) -> Node:
        if factor.as_coeff_Mul()[0] < 0:
            return negative(
                Group(inner) if isinstance(inner := scaled(times(sp.S.NegativeOne, factor), node), Add) else inner
            )
        return node if factor == 1 else product(write(factor), node)

    node = total(scaled(factor, part) for factor, part in terms)
    if d.applied.divisor != 1:
        node = Div(node, write(d.applied.divisor))
    for index, low, high in d.applied.limits:
        node = Sum(node, Name(index.name), write(low), write(high))
    return scaled(d.scale, node) if terms else Num("0")


def kinks(e: sp.Expr, variables: tuple[sp.Symbol, ...]) -> Iterator[sp.Expr]:
    """Expressions at whose zeros `e` may have no derivative."""
    for part in sp.preorder_traversal(e):
        if isinstance(part, sp.Max | sp.Min) and part.has(*variables):
            yield from (b - a for k, a in enumerate(part.args) for b in part.args[k + 1 :])
        elif part.args and part.args[0].has(*variables):
            if type(part).__name__ in ("Abs", "sign", "odd_root") or (
                part.is_Pow and part.exp.is_Rational and 0 < part.exp < 1
            ):
                yield part.args[0]
