"""Update rules, each written once. The printed formula, the substituted numbers and the loop all come from these."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from symgd.notation.meaning import meaning
from symgd.notation.parser import parse_tree
from symgd.notation.scope import Scope, symbol
from symgd.notation.tree import Node


@dataclass(frozen=True)
class Method:
    """Assignments, in order, for a parameter w whose slope is g. γ is the rate, β the momentum, and state starts at 0."""

    assignments: tuple[tuple[str, str], ...]

    @cached_property
    def trees(self) -> dict[str, Node]:
        return {name: parse_tree(formula) for name, formula in self.assignments}

    @cached_property
    def update(self) -> Callable[..., list[Any]]:
        """(g, gamma, beta, *state) to the new state, in the order of the assignments."""
        values: dict[sp.Symbol, sp.Expr] = {}
        for name, tree in self.trees.items():
            values[symbol(name)] = meaning(tree, Scope()).xreplace(values)
        return sp.lambdify(
            [*map(symbol, ("g", "gamma", "beta")), *values], list(values.values()), "numpy", dummify=True
        )


METHODS = {
    "gd": Method((("w", "w - γ g"),)),
    "momentum": Method((("Δw", "β Δw - γ g"), ("w", "w + Δw"))),
    "averaged-momentum": Method((("v", "β v + (1 - β) g"), ("w", "w - γ v"))),
}
