"""SymPy expressions as NumPy functions."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from symgd.errors import InputError, unknown


class _total(sp.Function):
    """A sum over the data, whose entries are the elements of arrays."""

    _imp_ = staticmethod(lambda terms, count: np.sum(np.broadcast_to(terms, int(count))))


def argument_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _vectorised(e: sp.Basic) -> sp.Basic:
    if isinstance(e, sp.Sum):
        ((_, low, high),) = e.limits
        return _total(_vectorised(e.function), high - low + 1)
    if e.is_Indexed:
        return sp.Symbol(e.base.name, real=True)
    return e.func(*map(_vectorised, e.args)) if e.has(sp.Sum, sp.Indexed) else e


def keyword_function(entries: list[Any], problem: Sequence[sp.Basic]) -> Callable[..., Any]:
    """A function of the problem's names. Under a sum an argument is an array, and the sum's length comes from it."""
    body = _vectorised(sp.Tuple(*(sp.Tuple(*e) if isinstance(e, list) else e for e in entries)))
    needed = sorted(body.free_symbols, key=str)
    accepted = {argument_name(s.name) for f in problem for s in _vectorised(f).free_symbols}
    lengths = {
        s.limits[0][2].name: entry.base.name
        for f in problem
        for s in f.atoms(sp.Sum)
        for entry in s.atoms(sp.Indexed)
        if s.limits[0][2].is_Symbol
    }
    compiled = sp.lambdify(needed, body, "numpy", cse=True, dummify=True)

    def function(**values: Any) -> Any:
        if strangers := values.keys() - accepted:
            raise unknown("argument", strangers.pop(), sorted(accepted))
        values = {size: len(values[array]) for size, array in lengths.items() if array in values} | values
        if missing := [s.name for s in needed if argument_name(s.name) not in values]:
            raise InputError(f"the function needs a value for {', '.join(missing)}")
        return np.array(compiled(*(np.asarray(values[argument_name(s.name)], float) for s in needed)), float)

    return function
