"""The known mistakes in a derivative. Most are a rule swapped for a wrong one, with which the derivative is taken again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symgd.calculus.derive import Derivative, derive, evaluated
from symgd.calculus.rules import RULES, Applied, Rule
from symgd.language import say
from symgd.marking.mistakes import Mistake, sign_slips
from symgd.notation.arrays import has_arrays
from symgd.notation.scope import Scope
from symgd.notation.tree import Add, Call, Group, Mul, Name, Node, Num, Pow, bare, names, product, rewrite, walk
from symgd.notation.written import written

MOST_PLACES = 6  # at which each rule is misapplied on its own
Twist = Callable[[Applied, sp.Symbol], Applied]

# In the order in which they are tried, which settles an answer that two mistakes would give.
# "reversed" is a wrong sign on a whole entry, and is reported as "sign".
NAMES = (
    "reversed",
    "components swapped",
    "sum for mean",
    "mean for sum",
    "chain factor missing",
    "product rule",
    "quotient rule",
    "missing transpose",
    "constant factor",
    "sign",
)


def _slope_of(right: Applied, k: int, x: sp.Symbol) -> sp.Expr:
    return derive(right.terms[k][1], x).value


# The mistake, the rule that it bends, its sentence, and how it bends it. The right rules give (v, u), (±u, v).
TWISTS: tuple[tuple[str, str, str, Twist], ...] = (
    ("chain factor missing", "chain", "chain", lambda r, x: replace(r, terms=((r.terms[0][0], x),))),
    ("product rule", "product", "product_of_slopes", lambda r, x: Applied(((_slope_of(r, 1, x), r.terms[0][1]),))),
    ("product rule", "product", "product_half", lambda r, x: replace(r, terms=r.terms[:1])),
    ("product rule", "product", "product_half", lambda r, x: replace(r, terms=r.terms[1:])),
    (
        "quotient rule",
        "quotient",
        "quotient_of_slopes",
        lambda r, x: Applied(((1 / _slope_of(r, 1, x), r.terms[0][1]),)),
    ),
    (
        "quotient rule",
        "quotient",
        "quotient",
        lambda r, x: replace(r, terms=(r.terms[0], (-r.terms[1][0], r.terms[1][1]))),
    ),
    ("quotient rule", "quotient", "quotient", lambda r, x: replace(r, terms=tuple((-a, b) for a, b in r.terms))),
    ("quotient rule", "quotient", "quotient", lambda r, x: replace(r, terms=r.terms[:1])),
    ("quotient rule", "quotient", "quotient", lambda r, x: replace(r, divisor=r.terms[1][1])),
    ("quotient rule", "quotient", "quotient", lambda r, x: replace(r, divisor=sp.S.One)),
)


def slips(f: sp.Expr, x: sp.Expr, key: sp.Expr, scope: Scope) -> Iterator[Mistake]:
    """What the known mistakes make of `key`, which is the derivative of f by x."""
    tree = written(key, scope)
    yield Mistake("reversed", -key, say("slip.sign"))
    yield from (*sign_slips(tree), Mistake("sign", -key, say("slip.sign")))
    yield from _factors(f, key, tree, scope)
    yield from _dropped(tree, x) if has_arrays(f) else _misapplied(f, x)


def _misapplied(f: sp.Expr, x: sp.Symbol) -> Iterator[Mistake]:
    """Each wrong rule, used everywhere and then at one place."""
    applied = list(_applications(derive(f, x)))
    for name, rule, sentence, twist in TWISTS:
        places = list(
            dict.fromkeys(
                d.applied.terms for d in applied if d.rule == rule and d.parts[0].of != x or d.rule == rule != "chain"
            )
        )
        for chosen in [places] * (len(places) > 1) + [[place] for place in places[:MOST_PLACES]]:
            value = derive(f, x, {**RULES, rule: _twisted(RULES[rule], twist, chosen)}).value
            if not value.has(sp.zoo, sp.nan):
                yield Mistake(name, evaluated(value), say(f"derivative.{sentence}", inner=chosen[0][0][1]))


def _applications(d: Derivative) -> Iterator[Derivative]:
    yield d
    yield from (inner for part in d.parts for inner in _applications(part))


def _twisted(rule: Rule, twist: Twist, places: list[tuple[tuple[sp.Expr, sp.Expr], ...]]) -> Rule:
    def wrong(e: sp.Expr, x: sp.Symbol) -> Applied | None:
        right = rule(e, x)
        return twist(right, x) if right and right.terms in places else right

    return wrong


def _factors(f: sp.Expr, key: sp.Expr, tree: Node, scope: Scope) -> Iterator[Mistake]:
    """The key without a count of rows, or without a number that the function or its derivative holds."""
    counts = {limit[2] for total in f.atoms(sp.Sum) for limit in total.limits}
    counts |= {n for size in scope.shapes.values() for n in size if f.has(1 / n) and not n.is_number}
    means = []
    for n in sorted(counts, key=str):
        if n.is_number:
            is_mean = any(r.q % n == 0 for r in f.atoms(sp.Rational))
            value = key.xreplace({total: total * (n if is_mean else 1 / n) for total in key.atoms(sp.Sum)})
        else:
            is_mean = f.has(1 / n)
            value = key.xreplace({1 / n: sp.S.One}) if is_mean else key / n
        name = "sum for mean" if is_mean else "mean for sum"
        yield Mistake(name, value, say(f"derivative.{name.replace(' ', '_')}", count=n))
        means.append(n if is_mean else 1 / n)
    numbers = sorted({abs(r) for r in f.atoms(sp.Rational)} - {0, 1})[:MOST_PLACES]
    lost = {1 / r for r in numbers} | {1 / (a * b) for a, b in combinations(numbers, 2)} | {r for r in numbers if r < 1}
    lost |= {sp.Integer(2)} if 2 in numbers else set()
    for factor in (n * r for n in (sp.S.One, *means) for r in sorted(lost - {1})):
        why = (
            say("slip.factor_short", factor=1 / factor)
            if factor.as_numer_denom()[0] == 1
            else say("slip.factor_over", factor=factor)
        )
        yield Mistake("constant factor", factor * key, why)
    for whole, factor, without in _without_one_factor(tree):
        if (
            isinstance(factor, Num)
            or isinstance(factor, Name)
            and len(whole.factors) > 1
            and _is_constant(factor, f, scope)
        ):
            yield Mistake("constant factor", without, say("derivative.constant", factor=factor, term=whole))


def _is_constant(name: Name, f: sp.Expr, scope: Scope) -> bool:
    """Whether it is a parameter that multiplies a whole term of f, as λ does in λw²."""
    outside = (s for term in sp.Add.make_args(f) for s in sp.Mul.make_args(term) if s.is_Symbol)
    return any(s.name == name.name and s not in scope.variables for s in outside)


def _without_one_factor(tree: Node) -> Iterator[tuple[Mul, Node, Node]]:
    """Each product, one of its factors, and the tree with that factor left out."""
    for whole in [node for node in walk(tree) if isinstance(node, Mul)][: 2 * MOST_PLACES]:
        for k, factor in enumerate(whole.factors):
            yield whole, factor, rewrite(tree, {whole: product(*whole.factors[:k], *whole.factors[k + 1 :])}.get)


def _dropped(tree: Node, x: sp.Expr) -> Iterator[Mistake]:
    """Mistakes in a gradient by a vector or a matrix: a transpose, an inner factor, or half of a product left out."""
    for whole, factor, without in _without_one_factor(tree):
        inner = [names(part) for part in whole.factors if part is not factor and x.name in names(part)]
        if names(factor) and any(set(names(factor)) <= set(used) for used in inner):
            yield Mistake("chain factor missing", without, say("derivative.chain_factor", factor=factor))
    for node in walk(tree):
        match node:
            case Call("transpose", (part,)) | Pow(part, Name("T")):
                yield Mistake("missing transpose", rewrite(tree, {node: part}.get), say("slip.transpose", part=part))
            case Add(("+", "+"), (a, b)) if sorted(names(a)) == sorted(names(b)):
                for half in (a, b):
                    yield Mistake("product rule", rewrite(tree, {node: half}.get), say("derivative.product_half"))
            case Call("hadamard", (a, b)):
                for factor, rest in ((a, b), (b, a)):
                    if set(names(factor)) < set(names(rest)):
                        why = say("derivative.chain_factor", factor=bare(factor))
                        yield Mistake("chain factor missing", rewrite(tree, {node: Group(rest)}.get), why)
