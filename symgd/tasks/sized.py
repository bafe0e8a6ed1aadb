"""`minimize` and `maximize` at symbolic size: over vectors, matrices and sums of data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symgd.calculus.optimality import Outcome, optimise
from symgd.calculus.posed import Posed
from symgd.errors import InputError, within
from symgd.notation.arrays import shape
from symgd.notation.reading import (
    Formula,
    Source,
    Sources,
    declare,
    listed,
    open_scope,
    read_function,
    read_relations,
    split_names,
)
from symgd.notation.scope import Scope
from symgd.notation.tree import Name, equation
from symgd.notation.unknowns import data_as_arrays, for_all_entries, free_names, variable_named, whole_of
from symgd.solving.problem import Convention
from symgd.steps import Step, Worked, say
from symgd.tasks.gradient import stated
from symgd.tasks.solution import Solution
from symgd.verify.sizes import differentiated


@dataclass(frozen=True)
class SizedCandidate:
    point: dict[sp.Basic, sp.Basic]
    value: sp.Basic
    multipliers: dict[sp.Basic, sp.Basic]
    kind: str


@dataclass(kw_only=True, repr=False, eq=False)
class SizedOptimum(Solution):
    """An optimum as a formula, valid under `assumptions`. `point`, `best` and `multipliers` are in symgd's own symbols."""

    posed: Posed
    outcome: Outcome

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.checked == "undecided":
            self.outcome, self.answer = (
                Outcome("undecided", lagrangian=self.outcome.lagrangian, conditions=self.outcome.conditions),
                None,
            )
        found, restore = self.outcome, self.worked.scope.restore
        self.status, self.best, self.point, self.multipliers = found.status, found.value, found.point, found.multipliers
        self.value, self.lagrangian, self.conditions = restore([found.value, found.lagrangian, list(found.conditions)])
        self.assumptions = [str(phrase) for phrase in found.assumptions]
        self.points, self.families = [self._restored(found.point)] if found.point else [], []
        kind = "min" if self.posed.sense > 0 else "max"
        self.candidates = [SizedCandidate(p, self.value, self._restored(found.multipliers), kind) for p in self.points]

    def _restored(self, values: dict[sp.Expr, sp.Expr]) -> dict[sp.Basic, sp.Basic]:
        filled = {x: sp.ZeroMatrix(*shape(x)) if shape(x) and value == 0 else value for x, value in values.items()}
        return self.worked.scope.restore(filled)

    @property
    def decided(self) -> bool:
        return self.status != "undecided"

    def lambdify(self) -> Callable[..., Any]:
        """A NumPy function of the parameters, which gives the best value of each variable."""
        from symgd.numeric.code import program

        if not self.point:
            raise InputError(f"the result is {self.status}, so there is no formula to compile")
        problem = sp.Tuple(self.posed.f, *self.posed.constraints)
        return program("optimum", list(self.point.values()), list(self.point), problem, self.worked.scope).function()

    def __repr__(self) -> str:
        return f"<Optimum {self.status}" + (f" at {self.points}>" if self.points else ">")


def optimum(
    senses: Sequence[int],
    f: Source,
    subject_to: Sources,
    variables: Sources | None,
    where: Sources,
    convention: Convention,
) -> SizedOptimum:
    """Solve a problem that holds arrays or sums over data."""
    if len(senses) != 1:
        raise InputError("only minimize and maximize take vectors, matrices and sums over data", "Use one of those.")
    scope = open_scope(where, [f, *listed(subject_to)], names := split_names(variables))
    name, formula, relations = _read(f, subject_to, scope)
    whole = sp.Tuple(formula.value, *(r.value for r in relations))
    chosen = [declare(n, scope) for n in names] or _likely_variables(whole, scope)
    if data_as_arrays(whole, chosen, scope):
        del scope.definitions[name]
        scope.known.discard(name)
        name, formula, relations = _read(f, subject_to, scope)
        whole = sp.Tuple(formula.value, *(r.value for r in relations))
    with within("variables"):
        scope.variables = tuple(dict.fromkeys(whole_of(variable_named(x.name, whole, scope)) for x in chosen))
    everything = [c for c in (*(r.value for r in relations), *scope.conditions) if c.is_Relational]
    everything = [for_all_entries(c) for c in everything]
    declared = stated(scope)
    objective = differentiated(formula.value)
    posed = Posed.of(name, objective, senses[0], scope, everything, convention.sign, convention.letters[0])
    outcome = optimise(posed)
    question = say(
        "sized.ask_min" if posed.sense > 0 else "sized.ask_max",
        f=equation(Name(name), formula.tree),
        variables=scope.variables,
        subject_to=say("sized.subject_to", constraints=tuple(r.tree for r in relations)) if relations else "",
        where=declared,
    )
    summary = {"status": outcome.status, "value": outcome.value, "points": [outcome.point] if outcome.point else []}
    worked = Worked(scope, Step(question), outcome.steps, outcome.result, summary=summary)
    return SizedOptimum(answer=scope.restore(outcome.value), worked=worked, posed=posed, outcome=outcome)


def _read(f: Source, subject_to: Sources, scope: Scope) -> tuple[str, Formula, list[Formula]]:
    with within("f"):
        name, formula = read_function(f, scope)
    relations = []
    for k, source in enumerate(listed(subject_to), 1):
        with within(f"constraint {k}"):
            relations += read_relations(source, scope)
    return name, formula, relations


def _likely_variables(whole: sp.Basic, scope: Scope) -> list[sp.Expr]:
    """The variables where none are named, if the problem leaves no doubt: its only array, or else its plain letters."""
    names = list(free_names(whole)) or [declare(base.name, scope) for base in whole.atoms(sp.IndexedBase)]
    described = {s for condition in scope.conditions for s in condition.free_symbols}
    if len(names) > 1 and (any(map(shape, names)) or not free_names(whole)):
        listing = ", ".join(sorted(x.name for x in names))
        raise InputError("it is not clear which names are the variables", f"Choose among {listing} with variables.")
    return [x for x in names if x not in described] or names
