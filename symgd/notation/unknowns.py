"""The variables of a problem that may hold arrays, or sums over data."""

from __future__ import annotations

import re
from collections.abc import Sequence

import sympy as sp

from symgd.errors import InputError
from symgd.notation import arrays as own
from symgd.notation.naming import named
from symgd.notation.products import from_entries
from symgd.notation.reading import Source, declare, in_natural_order
from symgd.notation.scope import Scope, index_symbol

FURTHEST = 12  # the last entry that can be a variable by its number, since checks must run at sizes that hold it


def sizes_in(whole: sp.Basic) -> set[sp.Basic]:
    """The letters that count terms, rows or columns, or that pick an entry."""
    counts = [limit for total in whole.atoms(sp.Sum) for limit in total.limits]
    counts += [n for array in whole.atoms(own.Array) for n in array.dimensions]
    counts += [k for part in whole.atoms(own.Entry, own.Row, own.Unit, sp.Indexed) for k in part.args[1:]]
    return sp.Tuple(*counts).free_symbols


def free_names(whole: sp.Basic) -> tuple[sp.Expr, ...]:
    """The numbers and arrays that could be variables: not sizes, and not the data under a sum."""
    data = {base.label for base in whole.atoms(sp.IndexedBase)}
    rows = {array for array in whole.atoms(own.Array) if array.is_declared(own.BY_ROWS)}
    return in_natural_order(s for s in whole.free_symbols - sizes_in(whole) - data - rows if not s.is_Indexed)


def data_as_arrays(whole: sp.Basic, names: Sequence[sp.Expr], scope: Scope) -> bool:
    """If a variable's entries stand under a sum, declare all that has subscripts there as arrays. True if any was."""
    bases = {name for x in names for name in (x.name, re.sub(r"_[a-z]+$|_?[1-9]\d*$", "", x.name))}
    if not any(part.args[0].name in bases for part in whole.atoms(sp.Indexed, own.Entry, own.Row)):
        return False
    ends = {index: (low, high) for total in whole.atoms(sp.Sum) for index, low, high in total.limits}
    found: dict[str, tuple[sp.Expr, ...]] = {}
    for entry in sorted(whole.atoms(sp.Indexed), key=lambda entry: str(entry.indices)):
        reach = [[k.xreplace({i: end[side] for i, end in ends.items()}) for k in entry.indices] for side in (0, 1)]
        if any(first.is_number and first < 1 for first in reach[0]):
            if entry.base.name in bases:
                raise InputError(f"the entries of {entry.base} are counted from 1", "Start the sum so that they are.")
            continue
        known = found.setdefault(entry.base.name, tuple(reach[1]))
        if len(known) == len(reach[1]):
            found[entry.base.name] = tuple(
                b if (b - a).is_positive else a for a, b in zip(known, reach[1], strict=True)
            )
    scope.shapes |= found
    return bool(found)


def variable_named(name: Source, whole: sp.Basic, scope: Scope) -> sp.Expr:
    """The number or array with this name. For w_j, where w is an array, it is that entry or row."""
    variable = declare(name, scope)
    if variable.name in scope.definitions:
        raise InputError(f"{variable.name} stands for a formula, so it is not a variable", "Name what it is made of.")
    if variable in sizes_in(whole) or variable.is_Symbol and index_symbol(variable.name) in sizes_in(whole):
        raise InputError(f"{variable.name} is a size or an index, so it is not a variable", "Leave it out.")
    if variable in whole.free_symbols:
        return variable
    arrays = {array.name: array for array in whole.atoms(own.Array)}
    base, _, index = variable.name.rpartition("_")
    if base in arrays and index.isalpha() and len(index) <= 2:
        return named(variable.name, scope, dict.fromkeys(index, arrays[base].dimensions[0]))
    variable = arrays.get(variable.name) or named(variable.name, scope, {}) if scope.shapes else variable
    if any(k.is_Integer and k > FURTHEST for k in variable.args[1:] if variable != whole_of(variable)):
        raise InputError(f"symgd takes no derivative by an entry past number {FURTHEST}", "Use a letter, as in w_j.")
    return variable


def for_all_entries(condition: sp.Basic) -> sp.Basic:
    """p_i ≥ 0 outside any sum, where p is a column, as p ≥ 0."""
    entries = {
        part: part.args[0]
        for part in condition.atoms(own.Entry)
        if part.args[1:] and part.args[1] in condition.free_symbols
    }
    columns = {entry: array for entry, array in entries.items() if own.is_column(array)}
    if not columns or len({entry.args[1] for entry in entries}) > 1 or condition.has(sp.Sum):
        return condition
    size = own.shape(next(iter(columns.values())))
    sides = (side.xreplace({entry: own.Element(array) for entry, array in columns.items()}) for side in condition.args)
    return condition.func(*(from_entries(side, size) for side in sides), evaluate=False)


def whole_of(variable: sp.Expr) -> sp.Expr:
    """The array of which a variable is an entry or a row, or else the variable."""
    return variable.args[0] if isinstance(variable, own.Entry | own.Row) else variable
