"""From a tree to the SymPy object that it means, keeping the domain that SymPy would forget."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import sympy as sp

from symgd.errors import InputError, TooLarge
from symgd.notation import limits
from symgd.notation.functions import huge_power, real_power, sigmoid, softplus
from symgd.notation.scope import Scope, symbol
from symgd.notation.text import to_text
from symgd.notation.tree import (
    Add,
    Call,
    Diff,
    Div,
    Grad,
    Grid,
    Group,
    Mul,
    Name,
    Node,
    Num,
    Pow,
    Rel,
    Seq,
    Sub,
    Sum,
    bare,
    rewrite,
    walk,
)

RELATIONS = {"=": sp.Eq, "≈": sp.Eq, "≠": sp.Ne, "<": sp.Lt, "≤": sp.Le, ">": sp.Gt, "≥": sp.Ge}
CONSTANTS = {"pi": sp.pi, "e": sp.E, "oo": sp.oo}
FUNCTIONS: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    name: getattr(sp, name)
    for name in ["sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "sech", "csch", "asin", "acos", "atan", "asinh", "acosh", "atanh", "exp", "log", "sign", "LambertW"]
} | {
    "ln": sp.log,
    "abs": sp.Abs,
    "norm": sp.Abs,
    "sigmoid": sigmoid,
    "softplus": softplus,
    "relu": lambda u: sp.Max(u, 0),
}


def relation(op: str, left: sp.Expr, right: sp.Expr = sp.S.Zero) -> sp.Basic:
    """A relation that stays as written, even where SymPy could decide it."""
    return RELATIONS[op](left, right, evaluate=False)


def meaning(node: Node, scope: Scope) -> sp.Basic:
    return Meaning(scope).of(node)


def both_signs(node: Node) -> list[Node]:
    """The readings of a tree with ±: every ± takes the same sign and every ∓ the other."""
    if not any(isinstance(part, Add) and {"±", "∓"} & set(part.signs) for part in walk(node)):
        return [node]

    def choose(signs: dict[str, str]) -> Node:
        def swap(part: Node) -> Node | None:
            if isinstance(part, Add):
                return Add(tuple(signs.get(s, s) for s in part.signs), rewrite(part.terms, swap))
            return None

        return rewrite(node, swap)

    return [choose({"±": "+", "∓": "-"}), choose({"±": "-", "∓": "+"})]


class Meaning:
    """Reads trees in one scope. `domain` collects the conditions under which they are real.

    A power past the limits is refused, unless `keep_huge` asks for it to be held unevaluated.
    """

    def __init__(self, scope: Scope, keep_huge: bool = False) -> None:
        self.scope, self.keep_huge = scope, keep_huge
        self.domain: list[sp.Basic] = []
        self.indices: list[str] = []  # of the sums around the node being read

    def of(self, node: Node) -> sp.Basic:
        """Any formula. Alternatives (±, `or`, a list of values) become a set, or an Or of relations."""
        if isinstance(node, Seq) and node.kind in (",", "or", "{"):
            return self.listing(node)
        readings = [self.single(reading) for reading in both_signs(node)]
        return readings[0] if len(readings) == 1 else _alternatives(readings)

    def listing(self, node: Seq) -> sp.Basic:
        items = [self.of(item) for item in node.items]
        if len({_is_statement(item) for item in items}) > 1:
            raise InputError(f"{to_text(node)} mixes relations with values", "Give all of them as one or the other.")
        one_unknown = all(
            isinstance(i, sp.Eq) and i.lhs.is_Symbol and i.lhs == items[0].lhs and i.rhs.is_number for i in items
        )
        if node.kind != "or" and _is_statement(items[0]) and not one_unknown:
            return sp.And(*items)
        return _alternatives(items)

    def single(self, node: Node) -> sp.Basic:
        match bare(node):
            case Rel() as chain:
                return sp.And(*links) if len(links := self.relations(chain)) > 1 else links[0]
            case Seq("(" | "[" | "⟨", items):
                return sp.Tuple(*map(self.single, items))
            case Seq() as listing:
                return self.listing(listing)
        value = self.value(node)
        return sp.Tuple(*value) if any(isinstance(p, Seq) for p in walk(node)) and value.is_Matrix else value

    def relations(self, chain: Rel) -> list[sp.Basic]:
        sides = [self.value(side) for side in chain.sides]
        if any(side.is_Matrix for side in sides) and (
            set(chain.ops) != {"="} or len({getattr(s, "shape", ()) for s in sides}) > 1
        ):
            raise InputError(
                f"the sides of {to_text(chain)} cannot be compared", "Compare numbers, or equate like shapes."
            )
        return [relation(op, left, right) for op, left, right in zip(chain.ops, sides, sides[1:], strict=False)]

    def scalar(self, node: Node) -> sp.Expr:
        value = self.value(node)
        if value.is_Matrix:
            raise InputError(f"{to_text(node)} is not a single number", "Only a number can stand here.")
        return value

    def value(self, node: Node) -> sp.Expr:
        """A number or an explicit matrix. In arithmetic a tuple is a column."""
        match node:
            case Num(text):
                return self.number(text)
            case Name(name):
                return self.name(name)
            case Group(inner):
                return self.value(inner)
            case Add(signs, terms) if set(signs) <= {"+", "-"}:
                return self.add(
                    node, [self.value(t) if s == "+" else -self.value(t) for s, t in zip(signs, terms, strict=True)]
                )
            case Mul(factors):
                return self.multiply(node, [self.value(factor) for factor in factors])
            case Div(top, bottom):
                return self.value(top) * self.power(self.scalar(bottom), sp.S.NegativeOne, node)
            case Pow(Name(name), Group(Name(index))) if index in self.indices:
                return self.name(f"{name}_{index}")
            case Pow(base, exponent):
                left = self.value(base)
                if left.is_Matrix and exponent == Name("T"):
                    return left.T
                return self.power(self.scalar(base) if left.is_Matrix else left, self.scalar(exponent), node)
            case Sub(Name(name), index):
                return sp.IndexedBase(name, real=True)[self.scalar(index)]
            case Call():
                return self.call(node)
            case Grid(rows):
                return sp.ImmutableMatrix([[self.scalar(cell) for cell in row] for row in rows])
            case Seq("(" | "[" | "⟨", items):
                return sp.ImmutableMatrix([self.scalar(item) for item in items])
            case Sum():
                return self.sum(node)
            case Diff(body, wrt):
                return self.derivative(self.scalar(body), [self.scalar(v) for v in wrt], node)
            case Grad(body, by):
                f = self.scalar(body)
                variables = [self.scalar(by)] if by else self.scope.variables or sorted(f.free_symbols, key=str)
                return sp.ImmutableMatrix([self.derivative(f, [v], node) for v in variables])
        raise InputError(f"{to_text(node)} has no single value", "Only a number or a formula can stand here.")

    def number(self, text: str) -> sp.Expr:
        digits, _, exponent = text.partition("e")
        if len(digits) > limits.DIGITS or len(exponent) > 20:
            raise TooLarge("a number has too many digits", f"The limit is {limits.DIGITS:,}.")
        exact = Fraction(digits)
        mantissa = sp.Rational(exact.numerator, exact.denominator)
        return mantissa * self.power(sp.Integer(10), sp.Integer(exponent), Num(text)) if exponent else mantissa

    def name(self, name: str) -> sp.Expr:
        base, _, index = name.rpartition("_")
        if base and index in self.indices:
            return sp.IndexedBase(base, real=True)[sp.Symbol(index, integer=True)]
        if name in self.indices:
            return sp.Symbol(name, integer=True)
        if name in CONSTANTS and name not in self.scope.declared:
            return CONSTANTS[name]
        return self.scope.definitions.get(name, symbol(name))

    def add(self, node: Node, terms: list[sp.Expr]) -> sp.Expr:
        if not any(term.is_Matrix for term in terms):
            return sp.Add(*terms)
        if len({getattr(term, "shape", ()) for term in terms}) > 1:
            raise InputError(f"the terms of {to_text(node)} differ in shape", "Add only like shapes.")
        return sum(terms[1:], terms[0])

    def multiply(self, node: Node, factors: list[sp.Expr]) -> sp.Expr:
        if not any(factor.is_Matrix for factor in factors):
            return sp.Mul(*factors)
        try:
            return math.prod(factors[1:], start=factors[0])
        except sp.ShapeError:
            raise InputError(f"the shapes in {to_text(node)} do not fit", "Check for a missing transpose.") from None

    def require(self, op: str, left: sp.Expr, node: Node) -> None:
        """Note that `node` is real only where `left op 0`."""
        if left.is_Rational and not RELATIONS[op](left, 0):
            cause = "divides by zero" if op == "≠" else "is not a real number"
            raise InputError(f"{to_text(node)} {cause}", "symgd works with real numbers.")
        if not left.is_Rational and not self.indices:
            self.domain.append(relation(op, left))

    def power(self, base: sp.Expr, exponent: sp.Expr, node: Node) -> sp.Expr:
        if base is sp.E:
            return self.exp(exponent, node)
        if exponent.is_Rational and exponent.q % 2:
            if exponent.p < 0:
                self.require("≠", base, node)
        else:
            self.require("≥" if exponent.is_Rational and exponent.p > 0 or base == 0 else ">", base, node)
        if _is_huge(base, exponent):
            return self.huge(base, exponent, node)
        if base.is_Symbol and {sp.Gt(base, 0), sp.Ge(base, 0)} & set(self.scope.conditions):
            return base**exponent
        return real_power(base, exponent)

    def exp(self, exponent: sp.Expr, node: Node) -> sp.Expr:
        # SymPy turns exp(n log 2) into 2^n, whatever the size of n.
        if exponent.has(sp.log) and any(abs(n) > limits.EXPONENT for n in exponent.atoms(sp.Rational)):
            return self.huge(sp.E, exponent, node)
        return sp.exp(exponent)

    def huge(self, base: sp.Expr, exponent: sp.Expr, node: Node) -> sp.Expr:
        if self.keep_huge:
            return huge_power(base, exponent)
        raise TooLarge(
            f"the power {to_text(node)[:60]} is too large to work out",
            f"The limits are an exponent of {limits.EXPONENT:,} and a number of {limits.DIGITS:,} digits.",
        )

    def call(self, node: Call) -> sp.Expr:
        if node.name == "transpose":
            return getattr(inner := self.value(node.args[0]), "T", inner)
        args = [self.scalar(arg) for arg in node.args]
        match node.name, args:
            case (("sqrt" | "cbrt"), [u]):
                return self.power(u, sp.Rational(1, 2 if node.name == "sqrt" else 3), node)
            case "root", [u, n]:
                return self.power(u, self.power(n, sp.S.NegativeOne, node), node)
            case (("max" | "min"), [_, _, *_]) if all(arg.is_extended_real is not False for arg in args):
                return (sp.Max if node.name == "max" else sp.Min)(*args)
            case "exp", [u]:
                return self.exp(u, node)
            case (("log" | "ln"), [u, *base]) if len(base) < 2:
                for positive in args:
                    self.require(">", positive, node)
                return sp.log(u) * (self.power(sp.log(base[0]), sp.S.NegativeOne, node) if base else 1)
            case name, [u] if name in FUNCTIONS:
                for op, left in _DOMAINS.get(name, lambda u: [])(u):
                    self.require(op, left, node)
                return FUNCTIONS[name](u)
        raise InputError(f"{node.name} cannot take these arguments: {to_text(node)}", "Check their number and kind.")

    def sum(self, node: Sum) -> sp.Expr:
        index = node.index.name if node.index else _data_index(node.body)
        low = self.scalar(node.low) if node.low else sp.S.One
        high = self.scalar(node.high) if node.high else self.scope.rows
        self.indices.append(index)
        body = self.scalar(node.body)
        self.indices.pop()
        return sp.Sum(body, (sp.Symbol(index, integer=True), low, high))

    def derivative(self, f: sp.Expr, wrt: list[sp.Expr], node: Node) -> sp.Expr:
        if not all(v.is_Symbol or v.is_Indexed for v in wrt):
            raise InputError(f"{to_text(node)} differentiates by something that is not a variable", "Name a variable.")
        return sp.Derivative(f, *wrt)


_DOMAINS: dict[str, Callable[[sp.Expr], list[tuple[str, sp.Expr]]]] = {
    **dict.fromkeys(("tan", "sec"), lambda u: [("≠", sp.cos(u))]),
    **dict.fromkeys(("cot", "csc"), lambda u: [("≠", sp.sin(u))]),
    **dict.fromkeys(("coth", "csch"), lambda u: [("≠", u)]),
    **dict.fromkeys(("asin", "acos"), lambda u: [("≥", 1 + u), ("≥", 1 - u)]),
    "atanh": lambda u: [(">", 1 + u), (">", 1 - u)],
    "acosh": lambda u: [("≥", u - 1)],
    "LambertW": lambda u: [("≥", u + 1 / sp.E)],
}


def _is_huge(base: sp.Expr, exponent: sp.Expr) -> bool:
    size = abs(exponent.as_coeff_Add()[0]) if not exponent.is_infinite else sp.S.Zero
    if size <= 1 or base in (0, 1, -1):
        return exponent.is_Rational and exponent.q > limits.EXPONENT**2 and base.is_Rational
    if size > limits.EXPONENT:
        return True
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(base))
    return any(
        e.is_Rational
        and abs(e) * size * (math.log10(max(abs(b.p), b.q)) / limits.DIGITS if b.is_Rational else 1 / limits.EXPONENT)
        > 1
        for b, e in factors
    )


def _data_index(body: Node) -> str:
    """The index of a bare Σ: the first of i, j and k that its body uses."""
    used = {part.name.rpartition("_")[2] for part in walk(body) if isinstance(part, Name)}
    return next((index for index in "ijk" if index in used), "i")


def _is_statement(item: sp.Basic) -> bool:
    return item.is_Relational or item.is_Boolean


def _alternatives(items: list[sp.Basic]) -> sp.Basic:
    if _is_statement(items[0]):
        return sp.Or(*items)
    return sp.FiniteSet(*(m for item in items for m in (item.args if isinstance(item, sp.FiniteSet) else [item])))
