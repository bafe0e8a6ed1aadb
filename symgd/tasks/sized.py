"""`minimize` and `maximize` at symbolic size: over vectors, matrices and sums of data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symgd.calculus.optimality import Outcome, optimise
from symgd.calculus.posed import Posed, Values
from symgd.errors import InputError
from symgd.notation.arrays import shape
from symgd.notation.reading import Source, Sources, split_names
from symgd.notation.tree import Name, equation
from symgd.notation.unknowns import Stated, for_all_entries, free_names, read_problem, whole_of
from symgd.solving.problem import Convention
from symgd.steps import Step, Worked, say
from symgd.tasks.gradient import declared
from symgd.tasks.solution import Solution
from symgd.verify.sizes import differentiated


@dataclass(frozen=True)
class SizedCandidate:
    point: Values
    value: sp.Basic
    multipliers: Values
    kind: str


@dataclass(kw_only=True, repr=False, eq=False)
class SizedOptimum(Solution):
    """An optimum as a formula, which holds under `assumptions`.

    `point`, `best` and `multipliers` are in symgd's own symbols, and the other results in the caller's.
    """

    posed: Posed
    outcome: Outcome
    families: list[Any] = field(default_factory=list)  # the assumptions leave one optimum

    def __post_init__(self) -> None:
        super().__post_init__()
        restore = self.worked.scope.restore
        found = Outcome("undecided") if self.checked == "undecided" else self.outcome
        self.status, self.best, self.point, self.multipliers = found.status, found.value, found.point, found.multipliers
        self.answer = self.value = restore(found.value)
        self.lagrangian, self.conditions = restore([self.outcome.lagrangian, list(self.outcome.conditions)])
        self.assumptions = [str(phrase) for phrase in found.assumptions]
        self.points = [self._restored(found.point)] if found.point else []
        kind = "min" if self.posed.sense > 0 else "max"
        self.candidates = [SizedCandidate(p, self.value, self._restored(found.multipliers), kind) for p in self.points]

    def _restored(self, values: Values) -> Values:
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
    senses: Sequence[int], f: Source, subject_to: Sources, names: Sources | None, where: Sources, convention: Convention
) -> SizedOptimum:
    """Solve a problem that holds arrays or sums over data."""
    if len(senses) != 1:
        raise InputError("only minimize and maximize take vectors, matrices and sums over data", "Use one of those.")
    stated = read_problem(f, subject_to, split_names(names), where, _likely_variables)
    scope, constraints = stated.scope, tuple(c.tree for c in stated.constraints)
    scope.variables = _whole_variables(scope.variables)
    question = say(
        "sized.ask_min" if senses[0] > 0 else "sized.ask_max",
        f=equation(Name(stated.name), stated.f.tree),
        variables=scope.variables,
        subject_to=say("sized.subject_to", constraints=constraints) if constraints else "",
        where=declared(scope),
    )
    relations = [for_all_entries(r) for r in (*stated.whole[1:], *scope.conditions)]
    objective = differentiated(stated.f.value)
    posed = Posed.of(stated.name, objective, senses[0], scope, relations, convention.sign, convention.letters[0])
    outcome = optimise(posed)
    summary = {"status": outcome.status, "value": outcome.value, "points": [outcome.point] if outcome.point else []}
    worked = Worked(scope, Step(question), outcome.steps, outcome.result, summary=summary)
    return SizedOptimum(answer=None, worked=worked, posed=posed, outcome=outcome)


def _likely_variables(stated: Stated) -> Sequence[sp.Expr]:
    """The problem's only array, or else its letters, less those that `where` describes."""
    names, data = free_names(stated), {base.label for base in stated.whole.atoms(sp.IndexedBase)}
    if len(names) != 1 and (not names or any(shape(x) or x in data for x in names)):
        listing = ", ".join(x.name for x in names)
        raise InputError("it is not clear which names are the variables", f"Give variables. The names are: {listing}.")
    return [x for x in names if not any(c.has(x) for c in stated.scope.conditions)] or names


def _whole_variables(variables: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    """p_i stands for all of p, and so do p_1, p_2 and p_3 if it has no more."""
    wholes = tuple(dict.fromkeys(map(whole_of, variables)))
    for array in wholes:
        numbered = [x for x in variables if x != array == whole_of(x) and x.args[1].is_Integer]
        if numbered and len(numbered) != shape(array)[0]:
            raise InputError(f"only some entries of {array.name} are variables", f"Name all of {array.name}.")
    return wholes
