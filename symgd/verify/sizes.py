"""Formulas of symbolic size, written out at small sizes so that they can be compared entry by entry."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, product

import sympy as sp

from symgd.notation import arrays as own
from symgd.notation.arrays import AnySize, Part, has_arrays, shape
from symgd.notation.scope import symbol
from symgd.verify.entries import Entries, Rows, TooLong

Sizes = dict[sp.Basic, sp.Expr]
TRIALS = ((2, 3, 4, 5), (3, 4, 2, 5))  # the values given to a formula's different sizes, in each trial
LONG = 7  # one more trial for plain sums, since two sizes cannot tell 2^(N−1) from a quadratic
LARGEST = 6  # a declared size beyond this, as in R^784, is tried as if it were a letter


def has_size(e: sp.Basic) -> bool:
    return e.has(sp.Sum, sp.Indexed, Part)


def is_sized(e: sp.Basic) -> bool:
    """Whether `e` holds arrays or data, or a sum that cannot be written out."""
    return has_size(e) and (e.has(sp.Indexed, Part) or not all(n.is_Integer for n in _ends(e)))


def _ends(e: sp.Basic) -> set[sp.Expr]:
    return {end for total in e.atoms(sp.Sum) for _, *ends in total.limits for end in ends}


def instances(formulas: Sequence[sp.Basic]) -> Iterator[tuple[Sizes, list[sp.Basic]]]:
    """The sizes of each trial, and the formulas at those sizes, with derivatives worked out.

    An array becomes a matrix of symbols. So does a lone 0 among arrays of one shape.
    """
    if not any(map(has_size, formulas)):
        yield {}, [differentiated(f) for f in formulas]
        return
    formulas = settled(formulas)
    for sizes in trials(formulas):
        found = [_Symbols(sizes).written(f) for f in formulas]
        if len(found) > 1 and 0 in formulas[:2] and (size := shape(formulas[0]) or shape(formulas[1])):
            found[formulas.index(0)] = sp.ImmutableMatrix.zeros(*map(_Symbols(sizes).count, size))
        yield {s: n for s, n in sizes.items() if not (s.is_Dummy or s.is_number)}, found


def settled(formulas: Sequence[sp.Basic]) -> list[sp.Basic]:
    """The formulas, in which an I or a 𝟏 whose size nothing has settled takes that of the other formulas."""
    if not any(f.has(AnySize) for f in formulas):
        return list(formulas)
    shapes = [shape(f) if isinstance(f, sp.Expr) else () for f in formulas]
    pairs = (pair for a, b in product(shapes, repeat=2) for pair in zip(a, b, strict=False))
    sizes = {m: n for m, n in pairs if isinstance(m, AnySize) and not isinstance(n, AnySize)}
    return [f.xreplace(sizes) for f in formulas]


def trials(formulas: Sequence[sp.Basic]) -> list[Sizes]:
    """Unequal values for the sizes, in an order that makes each inverse likely to exist, and one for each free index."""
    whole = sp.Tuple(*formulas)
    limits = [limit for total in whole.atoms(sp.Sum) for limit in total.limits]
    lengths = {n for part in whole.atoms(own.Array, own.Identity, own.Ones, own.Unit) for n in part.dimensions}
    letters = {s for n in lengths | _ends(whole) for s in n.free_symbols} - {limit[0] for limit in limits}
    sizes = sorted(letters | {n for n in lengths if n.is_Integer and n > LARGEST}, key=str)
    picks = whole.atoms(own.Entry, own.Row, own.Unit, sp.Indexed)
    free = sorted({s for part in picks for k in part.args[1:] for s in k.free_symbols} - letters, key=str)
    free = [index for index in free if index in whole.free_symbols]
    orders = list(dict.fromkeys(trial[: len(sizes)] for trial in TRIALS))
    if len(sizes) == 1 and len(limits) < 5 and not whole.has(Part) and not any(map(_is_nested, whole.atoms(sp.Sum))):
        orders.append((LONG,))
    if least := _least(whole):
        given = (dict(zip(sizes, cycle(order))) for order in product((2, 3, 4), repeat=min(len(sizes), 6)))
        fitting = [tuple(n.values()) for n in given if all(n.get(a, 0) <= n.get(b, 9) for a, b in least)]
        orders = sorted(fitting, key=lambda order: (-len(set(order)), sum(order)))[: len(TRIALS)]
    by = (rate.args[1] for rate in whole.atoms(own.Rate, own.Slope) if isinstance(rate.args[1], own.Entry | own.Row))
    extra = max((k - 2 for entry in by for k in entry.args[1:] if k.is_Integer and k > 2), default=sp.S.Zero)
    return [
        dict(zip(sizes, (extra + n for n in cycle(order)), strict=False))
        | {index: sp.Integer(1 + (k + shift) % 2) for k, index in enumerate(free)}
        for shift, order in enumerate(orders)
    ]


def _is_nested(total: sp.Sum) -> bool:
    return len(total.limits) > 1 or total.function.has(sp.Sum)


def _least(whole: sp.Basic) -> set[tuple[sp.Expr, sp.Expr]]:
    """Pairs (m, n) for which an inverse needs m ≤ n: XᵀX is singular unless X has at least as many rows as columns."""
    return {
        (shape(part.args[0])[0], inner)
        for part in whole.atoms(own.Inverse, own.Determinant)
        for term in [part.args[0]]
        if not term.is_Add
        for inner in [
            *(shape(link)[1] for link in own.split(term)[1]),
            *(limit[2] for total in term.atoms(sp.Sum) for limit in total.limits),
        ]
    }


class _Symbols(Entries):
    def named(self, name: str) -> sp.Expr:
        return symbol(name)

    def put(self, formula: sp.Expr, values: Mapping[sp.Basic, sp.Expr]) -> sp.Expr:
        return formula.xreplace({**{s: n for s, n in self.sizes.items() if not s.is_number}, **values})

    def slope(self, e: sp.Expr, name: str) -> Rows:
        return [[_derivative(entry, [symbol(name)]) for entry in row] for row in self.rows(e)]

    def written(self, e: sp.Basic) -> sp.Basic:
        if not has_size(e):
            return differentiated(self.put(e, {}))
        if e.is_Relational:
            sides = [self.written(side) for side in e.args]
            if not any(side.is_Matrix for side in sides):
                return e.func(*sides, evaluate=False)
            left, right = (list(side) if side.is_Matrix else cycle([side]) for side in sides)
            return sp.And(*(e.func(a, b, evaluate=False) for a, b in zip(left, right, strict=False)))
        if isinstance(e, sp.MatrixBase):
            return e.applyfunc(self.written)
        if not isinstance(e, sp.Expr):
            parts = [self.written(arg) for arg in e.args]
            flat = isinstance(e, sp.Tuple) and has_arrays(e)
            return e.func(*(x for part in parts for x in (part if flat and _has_entries(part) else [part])))
        try:
            return sp.ImmutableMatrix(self.rows(e)) if shape(e) else self.number(e)
        except TooLong:
            return e


def _has_entries(e: sp.Basic) -> bool:
    return isinstance(e, sp.MatrixBase | sp.Tuple)


def differentiated(e: sp.Basic) -> sp.Basic:
    """`e` with each derivative taken by SymPy, which knows none of symgd's rules."""
    if not e.has(sp.Derivative):
        return e
    return e.replace(lambda part: isinstance(part, sp.Derivative), lambda d: _derivative(d.expr, d.variables))


def _derivative(f: sp.Expr, variables: Sequence[sp.Symbol]) -> sp.Expr:
    # SymPy would differentiate |u| as a complex modulus wherever it cannot see that u is real.
    for variable in variables:
        plain = sp.Add(*(term for term in sp.Add.make_args(f) if term.has(variable)))
        plain = plain.replace(sp.Abs, lambda u: u * sp.sign(u)) if plain.has(sp.Abs) else plain
        signs = {s: sp.Dummy(real=True) for s in plain.atoms(sp.sign, sp.Heaviside)}
        f = plain.xreplace(signs)._eval_derivative(variable).xreplace({dummy: s for s, dummy in signs.items()})
    return f
