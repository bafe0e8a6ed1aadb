"""`fit`: a model fitted to a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import sympy as sp

from symgd.calculus.derive import derive, explain
from symgd.calculus.rules import times
from symgd.errors import InputError, within
from symgd.notation.parser import parse_tree
from symgd.notation.reading import Source, declare, in_natural_order, open_scope, read_relations
from symgd.notation.scope import symbol
from symgd.notation.tree import Div, Group, Name, Node, Num, Rel, equation, negative, product, total
from symgd.notation.written import written
from symgd.numeric.data import Data, read_table
from symgd.numeric.run import Array, run
from symgd.numeric.working import Working, substituted
from symgd.steps import Phrase, Step, Table, Worked, say
from symgd.steps.figures import Figure, Series
from symgd.tasks.descend import Run, method_named, point
from symgd.tasks.options import checked

LOSSES = {
    "mse": (sp.S.One, True),
    "half-mse": (sp.S.Half, True),
    "sse": (sp.S.One, False),
}  # factor, and whether a mean
MOST_ROWS = 20  # written out in one sum


@checked
def fit(
    model: Source,
    data: Data,
    method: str = "gd",
    loss: Literal["mse", "half-mse", "sse"] = "mse",
    start: Mapping[str, float] | None = None,
    rate: float = 0.001,
    steps: int = 3,
    momentum: float = 0.9,
    batch: int | None = None,
    batches: Sequence[Sequence[int]] | None = None,
    average_over: Literal["batch", "dataset"] = "batch",
    decimals: int | None = None,
    seed: int = 0,
) -> Run:
    """Fit a model such as `y = a + b x` to the columns of `data`."""
    cells = read_table(data)
    scope = open_scope((), [model], [*cells, *(start or ())])
    with within("model"):
        (formula,) = read_relations(model, scope)
    assert isinstance(formula.tree, Rel)
    columns = {declare(name, scope): np.array(values, float) for name, values in cells.items()}
    target, prediction = formula.value.args
    variables = tuple(declare(x, scope) for x in start or ()) or in_natural_order(
        prediction.free_symbols - columns.keys()
    )
    scope.variables, count = variables, len(next(iter(cells.values())))
    if batches and not all(1 <= row <= count for rows in batches for row in rows):
        raise InputError(f"batches names a row outside 1 to {count}")
    chance = np.random.default_rng(seed)
    order = [row for _ in range(steps) for row in chance.permutation(count).tolist()] if batch else []
    chosen = (
        [[row - 1 for row in rows] for rows in batches]
        if batches
        else [order[k * batch : (k + 1) * batch] if batch else list(range(count)) for k in range(steps)]
    )
    factor, is_mean = LOSSES[loss]
    i, m = sp.Symbol("i", integer=True), symbol(scope.fresh("m", "N"))
    entries = {c: sp.IndexedBase(c.name, real=True)[i] for c in columns}
    residual = total([formula.tree.sides[1], negative(formula.tree.sides[0])])
    scope.spelled[prediction - target] = residual
    scope.spelled[(prediction - target).xreplace(entries)] = substituted(
        residual, {c.name: written(e, scope) for c, e in entries.items()}
    )
    name, row_loss = scope.fresh("J", "Q"), factor * (prediction - target) ** 2
    objective = scope.definitions[name] = (
        factor / (m if is_mean else 1) * sp.Sum((row_loss / factor).xreplace(entries), (i, 1, m))
    )
    row_slopes = [derive(row_loss, x).value for x in variables]
    slope, value = (sp.lambdify([variables, list(columns)], e, "numpy", dummify=True) for e in (row_slopes, row_loss))

    def divisor(k: int) -> int:
        return 1 if not is_mean else count if average_over == "dataset" else len(chosen[k])

    def gradient(w: Array, k: int) -> Array:
        return np.array([np.sum(g) for g in slope(w, [column[chosen[k]] for column in columns.values()])]) / divisor(k)

    def slopes(k: int, here: Mapping[str, Node]) -> tuple[Phrase | None, Sequence[tuple[Node, ...]]]:
        rows = [
            {c.name: parse_tree(column[row]) for c, column in zip(columns, cells.values(), strict=True)}
            for row in chosen[k][:MOST_ROWS]
        ]
        forms: list[tuple[Node, ...]] = []
        for e in row_slopes:
            scale, term = e.as_coeff_Mul()
            tree = written(times(term), scope)
            terms = total(substituted(Group(tree) if term.is_Add else tree, {**here, **row}) for row in rows)
            front = Div(written(scale, scope), Num(str(divisor(k))))
            forms.append(
                (terms if scale == divisor(k) else product(front, Group(terms, "[")),)
                if len(chosen[k]) <= MOST_ROWS
                else ()
            )
        return (say("fit.rows", rows=tuple(row + 1 for row in chosen[k])) if batch or batches else None), forms

    first = np.array(list((start or {}).values()) or [0] * len(variables), float)
    iterations, status = run(method_named(method), gradient, first, rate, momentum, len(chosen), decimals)
    iterates = np.array([first, *(iteration.w for iteration in iterations)])
    losses = [float(np.sum(value(w, list(columns.values())))) / (count if is_mean else 1) for w in iterates]
    working = Working(scope, name, method_named(method), rate, momentum, decimals, slopes)
    derived = Step(
        say("descent.gradient"),
        given=(equation(Name(name), written(objective, scope)),),
        steps=tuple(explain(derive(objective, x), scope, Name(name)) for x in variables),
    )
    figures = [
        Figure(
            say("figure.loss", f=Name(name)),
            (say("descent.step"), sp.Symbol(name)),
            (Series(list(enumerate(losses)), style="path"),),
        )
    ]
    if len(features := prediction.free_symbols & columns.keys()) == 1 and target in columns:
        x = features.pop()
        grid, curve = (
            np.linspace(columns[x].min(), columns[x].max(), 60),
            sp.lambdify([variables, x], prediction, "numpy"),
        )
        lines = [
            Series(np.c_[grid, curve(w, grid)].tolist(), say("figure.after", k=k), "line")
            for k, w in enumerate(iterates[:4])
            if k
        ]
        figures.insert(
            0,
            Figure(
                say("figure.fit"),
                (x, target),
                (Series(np.c_[columns[x], columns[target]].tolist(), say("figure.data")), *lines),
            ),
        )
    rows = tuple(
        (k, *map(parse_tree, row)) for k, row in enumerate(zip(*cells.values(), strict=True), 1) if k <= MOST_ROWS
    )
    answer = dict(zip(start or [x.name for x in variables], iterates[-1].tolist(), strict=True))
    worked = Worked(
        scope,
        Step(
            say("fit.ask", model=formula.tree, steps=len(chosen), start=point(variables, first)),
            table=Table((say("fit.row"), *cells), rows),
        ),
        (derived, working.rule(method), *working.steps(iterations), working.table(iterates, losses)),
        (Step(reason=say(f"descent.{status}", steps=len(iterations), point=point(variables, iterates[-1], decimals))),),
        tuple(figures),
        {"status": status, "answer": answer},
    )
    return Run(answer=answer, worked=worked, status=status, iterates=iterates)
