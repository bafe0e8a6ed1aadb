"""`descend`: an optimiser run on the derived gradient of a function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symgd.calculus.derive import derive
from symgd.errors import InputError, unknown, within
from symgd.notation.reading import Source, declare, open_scope, read_function
from symgd.notation.tree import Grad, Name, Node, Seq, equation
from symgd.notation.written import decimal, written
from symgd.numeric.methods import METHODS, Method
from symgd.numeric.run import Array, run
from symgd.numeric.working import Working, substituted
from symgd.steps import Step, Worked, say
from symgd.steps.claims import Equal
from symgd.steps.figures import Figure, Series
from symgd.tasks.options import checked
from symgd.tasks.solution import Solution


@dataclass(kw_only=True, repr=False, eq=False)
class Run(Solution):
    """A run of an optimiser. `status` says why it stopped, and `iterates` has the start in row 0."""

    status: str
    iterates: Array


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


def point(variables: Sequence[sp.Symbol], values: Sequence[float], decimals: int | None = None) -> Node:
    numbers = tuple(decimal(value, places=decimals) for value in values)
    rounded = any(float(f"{value:.7g}") != value for value in values) and decimals is None
    return equation(Seq("(", tuple(Name(x.name) for x in variables)), Seq("(", numbers), op="≈" if rounded else "=")


@checked
def descend(
    f: Source,
    start: Mapping[Any, float],
    method: str = "gd",
    rate: float = 0.1,
    steps: int = 3,
    momentum: float = 0.9,
    decimals: int | None = None,
) -> Run:
    """Run an optimiser on f from `start`, and write out its iterations."""
    scope = open_scope((), [f], start)
    with within("f"):
        name, formula = read_function(f, scope)
    variables = scope.variables = tuple(declare(x, scope) for x in start)
    if missing := formula.value.free_symbols - set(variables):
        raise InputError(f"start has no value for {missing.pop()}")
    slopes = [derive(formula.value, x).value for x in variables]
    slope, loss = (sp.lambdify([variables], e, "numpy", dummify=True) for e in (slopes, formula.value))
    first = np.array(list(start.values()), float)
    iterations, status = run(
        method_named(method), lambda w, _: np.array(slope(w), float), first, rate, momentum, steps, decimals
    )
    iterates = np.array([first, *(iteration.w for iteration in iterations)])
    losses = [float(loss(w)) for w in iterates]
    working = Working(
        scope,
        name,
        METHODS[method],
        rate,
        momentum,
        decimals,
        lambda _, here: (None, [(substituted(written(e, scope), here),) for e in slopes]),
    )
    derived = Step(say("descent.gradient"), claim=Equal((Grad(Name(name)), sp.ImmutableMatrix(slopes))))
    figures = [
        Figure(
            say("figure.loss", f=Name(name)),
            (say("descent.step"), sp.Symbol(name)),
            (Series(list(enumerate(losses)), style="path"),),
        )
    ]
    if len(variables) == 2:
        figures.insert(
            0,
            Figure(
                say("figure.path", f=Name(name)), variables, (Series(iterates.tolist(), style="path"),), formula.value
            ),
        )
    answer = dict(zip(start, iterates[-1].tolist(), strict=True))
    worked = Worked(
        scope,
        Step(say("descent.ask", steps=steps, f=equation(Name(name), formula.tree), start=point(variables, first))),
        (derived, working.rule(method), *working.steps(iterations), working.table(iterates, losses)),
        (Step(reason=say(f"descent.{status}", steps=len(iterations), point=point(variables, iterates[-1], decimals))),),
        tuple(figures),
        {"status": status, "answer": answer},
    )
    return Run(answer=answer, worked=worked, status=status, iterates=iterates)
