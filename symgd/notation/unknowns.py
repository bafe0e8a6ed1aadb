"""A problem that may hold arrays or sums over data, and which of its names are variables."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from symgd.errors import InputError, within
from symgd.notation import arrays as own
from symgd.notation.naming import named
from symgd.notation.products import from_entries
from symgd.notation.reading import (
    Formula,
    Source,
    Sources,
    declare,
    in_natural_order,
    listed,
    open_scope,
    read_function,
    read_relations,
)
from symgd.notation.scope import Scope, index_symbol

FURTHEST = 12  # the last entry that can be a variable by its number, since checks must run at sizes that hold it


@dataclass(frozen=True)
class Stated:
    """The function `name` = f with its constraints. The variables are in the scope."""

    scope: Scope
    name: str
    f: Formula
    constraints: tuple[Formula, ...]

    @property
    def whole(self) -> sp.Tuple:
        return sp.Tuple(self.f.value, *(c.value for c in self.constraints))


def read_problem(
    f: Source,
    subject_to: Sources,
    names: Sequence[Source],
    where: Sources,
    guess: Callable[[Stated], Sequence[sp.Expr]],
) -> Stated:
    """Read a problem. With no `names`, `guess` gives its variables. Data that is itself a variable becomes an array."""

    def read(shapes: dict[str, own.Shape]) -> Stated:
        scope = open_scope(where, [f, *listed(subject_to)], names, shapes)
        with within("f"):
            name, formula = read_function(f, scope)
        constraints = []
        for k, source in enumerate(listed(subject_to), 1):
            with within(f"constraint {k}"):
                constraints += read_relations(source, scope)
        return Stated(scope, name, formula, tuple(constraints))

    stated = read({})
    chosen = [declare(name, stated.scope) for name in names] or guess(stated)
    if shapes := _data_as_arrays(stated.whole, chosen):
        stated = read(shapes)
    if names or shapes:
        chosen = [_variable(name, stated.whole, stated.scope) for name in names or (x.name for x in chosen)]
    stated.scope.variables = tuple(dict.fromkeys(chosen))
    return stated


def sizes_in(whole: sp.Basic) -> set[sp.Basic]:
    """The letters that count terms, rows or columns, or that pick an entry."""
    counts = [limit for total in whole.atoms(sp.Sum) for limit in total.limits]
    counts += [n for array in whole.atoms(own.Array) for n in array.dimensions]
    counts += [k for part in whole.atoms(own.Entry, own.Row, own.Unit, sp.Indexed) for k in part.args[1:]]
    return sp.Tuple(*counts).free_symbols


def free_names(stated: Stated) -> tuple[sp.Expr, ...]:
    """The numbers and arrays that could be variables. Data under a sum counts only if there is nothing else."""
    whole = stated.whole
    data = {base.label for base in whole.atoms(sp.IndexedBase)}
    data |= {array for array in whole.atoms(own.Array) if array.is_declared(own.BY_ROWS)}
    return in_natural_order({s for s in whole.free_symbols - sizes_in(whole) - data if not s.is_Indexed} or data)


def _data_as_arrays(whole: sp.Basic, variables: Sequence[sp.Expr]) -> dict[str, own.Shape]:
    """If a variable's entries stand under a sum, the shape of all the data, which is as long as the sums reach."""
    bases = {name for x in variables for name in (x.name, re.sub(r"_[a-z]+$|_?[1-9]\d*$", "", x.name))}
    if not whole.has(own.Unit) and not any(part.args[0].name in bases for part in whole.atoms(sp.Indexed, own.Picked)):
        return {}
    found = {}
    for name, extent in extents(whole).items():
        if all(first == 1 and last for first, last in extent):
            found[name] = tuple(last for _, last in extent)
        elif name in bases:
            raise InputError(
                f"the sums do not settle which entries {name} has", f"Declare {name} in R^n. Count from 1."
            )
    return found


Extent = tuple[tuple[sp.Expr, sp.Expr | None], ...]  # the first and last index along each axis, the last if it is known


def extents(whole: sp.Basic) -> dict[str, Extent]:
    """Data starts at index 1, or earlier if a sum does, and ends where the sums over it do."""
    reaches: dict[str, list[list[tuple[sp.Expr, ...]]]] = {}

    def visit(e: sp.Basic, limits: tuple[sp.Tuple, ...]) -> None:
        for part in own.outermost(e, (sp.Indexed, sp.Sum)):
            if part.is_Indexed:
                ends = [
                    tuple(k.subs([(limit[0], limit[side]) for limit in limits]) for side in (1, 2))
                    for k in part.indices
                ]
                reaches.setdefault(part.base.name, []).append(ends)
            else:
                visit(part.function, (*part.limits, *limits))

    visit(whole, ())
    return {name: tuple(map(_span, zip(*uses, strict=False))) for name, uses in sorted(reaches.items())}


def _span(reaches: Sequence[tuple[sp.Expr, ...]]) -> tuple[sp.Expr, sp.Expr | None]:
    lasts = {last for _, last in reaches if not last.is_number} or {last for _, last in reaches}
    furthest = (last for last in lasts if all((last - other).is_nonnegative for other in lasts))
    return min([own.ONE, *(first for first, _ in reaches if first.is_number)]), next(furthest, None)


def _variable(name: Source, whole: sp.Basic, scope: Scope) -> sp.Expr:
    """The number or array with this name. For w_j, where w is an array, it is that entry or row."""
    variable = declare(name, scope)
    if variable.name in scope.definitions:
        raise InputError(f"{variable.name} stands for a formula, so it is not a variable", "Name what it is made of.")
    if {variable, index_symbol(variable.name)} & sizes_in(whole):
        raise InputError(f"{variable.name} is a size or an index, so it is not a variable", "Leave it out.")
    if variable in whole.free_symbols or not scope.shapes:
        return variable
    arrays = {array.name: array for array in whole.atoms(own.Array)}
    base, _, index = variable.name.rpartition("_")
    if base in arrays and index.isalpha() and len(index) <= 2:
        return named(variable.name, scope, dict.fromkeys(index, arrays[base].dimensions[0]))
    variable = arrays.get(variable.name) or named(variable.name, scope, {})
    if variable != whole_of(variable) and any(k.is_Integer and k > FURTHEST for k in variable.args[1:]):
        raise InputError(f"symgd takes no derivative by an entry past number {FURTHEST}", "Use a letter, as in w_j.")
    return variable


def whole_of(variable: sp.Expr) -> sp.Expr:
    """The array of which a variable is an entry or a row, or else the variable."""
    return variable.args[0] if isinstance(variable, own.Picked) else variable


def for_all_entries(condition: sp.Basic) -> sp.Basic:
    """p_i ≥ 0 outside any sum, where p is a column, as p ≥ 0."""
    entries = [entry for entry in condition.atoms(own.Entry) if entry.args[1].is_Symbol]
    places = {(entry.args[1:], own.shape(entry.args[0])) for entry in entries}
    if len(places) != 1 or condition.has(sp.Sum) or not own.is_column(entries[0].args[0]):
        return condition
    sides = (side.xreplace({entry: own.Element(entry.args[0]) for entry in entries}) for side in condition.args)
    return condition.func(*(from_entries(side, own.shape(entries[0].args[0])) for side in sides), evaluate=False)
