"""Iterations written out: the formula, then the substituted numbers, then the result."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symgd.notation.scope import Scope
from symgd.notation.tree import Diff, Grad, Name, Node, equation, rewrite
from symgd.notation.written import decimal
from symgd.numeric.methods import Method
from symgd.numeric.run import Iteration
from symgd.steps import Phrase, Step, Table, say
from symgd.steps.claims import Arithmetic

WRITTEN_OUT = 3  # iterations shown in full
TABLE_ROWS = 16


def substituted(tree: Node, values: Mapping[str, Node]) -> Node:
    return rewrite(tree, lambda node: values.get(node.name) if isinstance(node, Name) else None)


@dataclass(frozen=True)
class Working:
    """How one run is written. `slopes` gives a note on step k, and the substituted form of each partial derivative."""

    scope: Scope
    name: str
    method: Method
    rate: float
    momentum: float
    decimals: int | None
    slopes: Callable[[int, Mapping[str, Node]], tuple[Phrase | None, Sequence[tuple[Node, ...]]]]

    def constants(self) -> dict[str, Node]:
        return {
            "gamma": Name(self.scope.fresh("gamma", "eta")),
            "beta": Name(self.scope.fresh("alpha" if "Δw" in self.method.trees else "beta", "mu")),
        }

    def rule(self, method: str) -> Step:
        letters = self.constants() | {"g": Grad(Name(self.name))}
        formulas = tuple(equation(Name(n), substituted(tree, letters), op="←") for n, tree in self.method.trees.items())
        settings = [equation(letters["gamma"], decimal(self.rate))] + [
            equation(letters["beta"], decimal(self.momentum))
        ] * (len(formulas) > 1)
        return Step(
            say("descent.rule"),
            say(f"method.{method}", w=sp.Tuple(*self.scope.variables), settings=tuple(settings)),
            given=formulas,
        )

    def steps(self, iterations: list[Iteration]) -> list[Step]:
        return [self.iteration(k, iteration) for k, iteration in enumerate(iterations[:WRITTEN_OUT])]

    def iteration(self, k: int, iteration: Iteration) -> Step:
        variables = self.scope.variables
        here = {x.name: decimal(value) for x, value in zip(variables, iteration.before["w"], strict=True)}
        note, forms = self.slopes(k, here)
        slopes, updates = [], []
        for j, x in enumerate(variables):
            partial = Diff(Name(self.name), (Name(x.name),), len(variables) > 1)
            slopes.append(Step(claim=Arithmetic(partial, (*forms[j], decimal(iteration.slope[j])))))
            values = {n: decimal(state[j]) for n, state in iteration.before.items()}
            values |= {"g": decimal(iteration.slope[j]), "gamma": decimal(self.rate), "beta": decimal(self.momentum)}
            for n, tree in self.method.trees.items():
                label = Name(x.name if n == "w" else f"Δ{x.name}" if n == "Δw" else f"{n}{j + 1}")
                sides = [substituted(tree, values), decimal(iteration.after[n][j])]
                values[n] = sides[1]
                if n == "w" and self.decimals is not None:
                    sides.append(decimal(float(f"{iteration.after[n][j]:.13g}"), places=self.decimals))
                updates.append(Step(claim=Arithmetic(label, tuple(sides))))
        parts = (
            Step(reason=say("descent.slopes"), steps=tuple(slopes)),
            Step(reason=say("descent.update"), steps=tuple(updates)),
        )
        return Step(say("descent.iteration", k=k + 1), note, steps=parts)

    def table(self, iterates: Sequence[Sequence[float]], losses: Sequence[float]) -> Step:
        kept = (
            range(len(iterates))
            if len(iterates) <= TABLE_ROWS
            else [*range(TABLE_ROWS - 4), *range(len(iterates) - 3, len(iterates))]
        )
        rows = tuple((k, *(decimal(v, places=self.decimals) for v in iterates[k]), decimal(losses[k])) for k in kept)
        return Step(
            say("descent.summary"), table=Table((say("descent.step"), *self.scope.variables, Name(self.name)), rows)
        )
