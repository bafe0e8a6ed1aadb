"""`gradient` and `hessian`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symgd.calculus.derive import derive, evaluated, explain, kinks
from symgd.calculus.expand import expansion, multiplied_out
from symgd.errors import InputError, within
from symgd.notation.reading import (
    Formula,
    Source,
    Sources,
    declare,
    in_natural_order,
    open_scope,
    read_function,
    split_names,
)
from symgd.notation.scope import Scope
from symgd.notation.tree import Diff, Grad, Name, Node, equation
from symgd.notation.written import written
from symgd.steps import Step, Worked, say
from symgd.steps.claims import Equal
from symgd.tasks.options import checked
from symgd.tasks.solution import Solution
from symgd.verify.sizes import differentiated


@dataclass(kw_only=True, repr=False, eq=False)
class Derivatives(Solution):
    """A gradient or a Hessian. `name`, `f`, `wrt` and `matrix` are in symgd's own symbols."""

    name: str
    f: Formula
    wrt: tuple[sp.Symbol, ...]
    matrix: sp.ImmutableMatrix
    order: int

    def lambdify(self) -> Callable[..., Any]:
        """A NumPy function of keyword arguments, named in ASCII."""
        from symgd.numeric.code import keyword_function

        entries = list(self.matrix) if self.order == 1 else self.matrix.tolist()
        return keyword_function(entries, [self.f.value, *self.wrt])


@checked
def gradient(f: Source, wrt: Sources | None = None, where: Sources = (), expand: bool = False) -> Derivatives:
    """Derive the gradient of f by the names in `wrt`: by named rules, or with `expand` by multiplying out first."""
    name, formula, scope = _problem(f, wrt, where)
    slopes, steps = _first(name, formula, scope, expand)
    matrix = sp.ImmutableMatrix(slopes)
    result = Equal(
        (Grad(Name(name)), matrix) if len(slopes) > 1 else (Diff(Name(name), _names(scope.variables), False), slopes[0])
    )
    return _solution("gradient", name, formula, scope, steps, result, matrix)


@checked
def hessian(f: Source, wrt: Sources | None = None, where: Sources = (), expand: bool = False) -> Derivatives:
    """Derive the matrix of second derivatives of f by the names in `wrt`."""
    name, formula, scope = _problem(f, wrt, where)
    slopes, steps = _first(name, formula, scope, expand)
    variables, entries, seconds = scope.variables, {}, []
    for i, x in enumerate(variables):
        for j, y in enumerate(variables[i:], i):
            second = derive(slopes[i], y)
            entries[i, j] = entries[j, i] = value = multiplied_out(second.value) if expand else second.value
            label = Diff(Name(name), _names((x, y)), len(variables) > 1)
            working = () if second.is_trivial else (explain(second, scope),)
            if value != 0 or len(variables) < 4:
                seconds.append(
                    Step(claim=Equal((label, Diff(written(slopes[i], scope), _names((y,))), value)), steps=working)
                )
    matrix = sp.ImmutableMatrix(len(variables), len(variables), lambda i, j: entries[i, j])
    steps += (
        Step(say("gradient.second"), say("gradient.symmetric") if len(variables) > 1 else None, steps=tuple(seconds)),
    )
    wanted = sp.ImmutableMatrix([[sp.Derivative(slope, y) for y in variables] for slope in slopes])
    return _solution(
        "hessian", name, formula, scope, steps, Equal((matrix,), Name(scope.fresh("H", "M")), unseen=wanted), matrix
    )


def _problem(f: Source, wrt: Sources | None, where: Sources) -> tuple[str, Formula, Scope]:
    scope = open_scope(where, [f], names := split_names(wrt))
    with within("f"):
        name, formula = read_function(f, scope)
    limits = {s for total in formula.value.atoms(sp.Sum) for limit in total.limits for s in limit.free_symbols}
    data = {base.label for base in formula.value.atoms(sp.IndexedBase)}
    free = in_natural_order(s for s in formula.value.free_symbols - limits - data if not s.is_Indexed)
    scope.variables = tuple(dict.fromkeys(declare(n, scope) for n in names)) or free
    if not scope.variables:
        raise InputError("there is no variable to differentiate by", "Name one with wrt.")
    return name, formula, scope


def _names(symbols: tuple[sp.Symbol, ...]) -> tuple[Node, ...]:
    return tuple(Name(s.name) for s in symbols)


def _first(name: str, formula: Formula, scope: Scope, expand: bool) -> tuple[list[sp.Expr], tuple[Step, ...]]:
    f = differentiated(formula.value)
    f, steps = expansion(name, f, scope) if expand else (f, ())
    slopes = []
    for x in scope.variables:
        derivative = derive(f, x)
        working = explain(derivative, scope, Name(name))
        steps += (Step(say("gradient.by", x=x), working.reason, working.claim, working.steps),)
        slopes.append(derivative.value)
    return slopes, steps


def _solution(
    task: str,
    name: str,
    formula: Formula,
    scope: Scope,
    steps: tuple[Step, ...],
    result: Equal,
    matrix: sp.ImmutableMatrix,
) -> Derivatives:
    question = Step(say(f"gradient.ask_{task}", f=equation(Name(name), formula.tree), wrt=scope.variables))
    edges = tuple(sp.Eq(edge, 0, evaluate=False) for edge in dict.fromkeys(kinks(formula.value, scope.variables)))
    notes = (Step(reason=say("gradient.kinks", edges=edges)),) if edges else ()
    answer = evaluated(matrix)
    worked = Worked(scope, question, steps, (Step(claim=result), *notes), summary={"answer": answer})
    return Derivatives(
        answer=scope.restore(answer),
        worked=worked,
        name=name,
        f=formula,
        wrt=scope.variables,
        matrix=answer,
        order=1 if task == "gradient" else 2,
    )
