"""`minimize`, `maximize`, `extrema` and `critical_points`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import sympy as sp

from symgd import deadline
from symgd.algebra.decide import Point
from symgd.errors import InputError, within
from symgd.notation.reading import (
    Source,
    Sources,
    canonical,
    declare,
    in_natural_order,
    listed,
    open_scope,
    read_function,
    read_relations,
    split_names,
)
from symgd.notation.tree import Name, equation
from symgd.solving.candidates import Contender
from symgd.solving.classify import Kind
from symgd.solving.conclude import Conclusion, Status
from symgd.solving.figures import figures
from symgd.solving.found import Family
from symgd.solving.parameters import solve_by_cases
from symgd.solving.problem import BOTH, MAXIMUM, MINIMUM, Convention, Problem
from symgd.solving.report import Report, critical_result, in_sense, result
from symgd.steps import Step, Worked, say
from symgd.tasks.options import checked
from symgd.tasks.solution import Solution
from symgd.verify.sizes import differentiated

TIME_LIMIT = 30.0  # seconds for one problem
ALWAYS_VARIABLES = "xyz"  # a condition in `where` makes any other letter a parameter


@dataclass(frozen=True)
class Candidate:
    """A point at which an optimum could lie. If it is a sample of infinitely many, `family` describes them."""

    point: Point
    value: sp.Expr
    multipliers: Point
    family: Family | None
    classify: Callable[[], Kind] = field(repr=False, compare=False)

    @cached_property
    def kind(self) -> Kind:
        return self.classify()


@dataclass(kw_only=True, repr=False, eq=False)
class Stationary(Solution):
    """The candidates of a problem, and its Lagrange or KKT system. `problem` is in symgd's own symbols."""

    problem: Problem
    candidates: list[Candidate]
    complete: bool  # whether the candidates are proved to be all that there are
    by_hand: bool  # whether they were found without the algebraic engine

    @property
    def lagrangian(self) -> sp.Expr:
        return self.problem.scope.restore(self.problem.lagrangian())

    @property
    def conditions(self) -> list[sp.Basic]:
        return self.problem.scope.restore([c for group in self.problem.kkt() for c in group])

    @property
    def decided(self) -> bool:
        return super().decided and self.complete and all(c.kind != "undecided" for c in self.candidates)


@dataclass(kw_only=True, repr=False, eq=False)
class Optimum(Stationary):
    """A global minimum or maximum. Where there is none, `value` is the infimum or supremum if that is known."""

    status: Status
    value: sp.Expr | None
    points: list[Point]
    families: list[Family]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.checked == "undecided":
            self.status, self.value, self.points, self.families, self.answer = "undecided", None, [], [], None

    @property
    def decided(self) -> bool:
        return self.status != "undecided"

    def __repr__(self) -> str:
        return f"<Optimum {self.status}" + (f": {self.value} at {self.points}>" if self.status == "optimal" else ">")


@dataclass(kw_only=True, repr=False, eq=False)
class Extrema(Stationary):
    minimum: Optimum
    maximum: Optimum

    @property
    def decided(self) -> bool:
        return self.minimum.decided and self.maximum.decided


def pose(
    f: Source,
    subject_to: Sources,
    variables: Sources | None,
    where: Sources,
    sense: int,
    convention: Convention = Convention(),  # noqa: B008
) -> tuple[Problem, Step]:
    """Read a problem. Gives it with the statement of its constraints, as they were typed."""
    scope = open_scope(where, [f, *listed(subject_to)], names := split_names(variables))
    with within("f"):
        name, formula = read_function(f, scope)
    relations = []
    for k, source in enumerate(listed(subject_to), 1):
        with within(f"constraint {k}"):
            relations += read_relations(source, scope)
    formulas = (formula, *relations)
    used = set().union(*(part.value.free_symbols for part in formulas))
    described = {
        s for c in scope.conditions for s in c.free_symbols if s.name.rstrip("0123456789") not in ALWAYS_VARIABLES
    }
    scope.variables = tuple(dict.fromkeys(declare(n, scope) for n in names)) or in_natural_order(
        used - described or used
    )
    if not scope.variables:
        raise InputError("the problem has no variable", "Give a function of one or more letters.")
    domain = (c for part in formulas for c in part.domain)
    limits = [c for c in (*scope.conditions, *domain) if c.has(*scope.variables)]
    assumptions = tuple(
        c
        for c in (*scope.conditions, *(c for part in formulas for c in part.domain))
        if c.free_symbols and c not in limits
    )
    problem = Problem(
        scope,
        name,
        differentiated(formula.value).doit(),
        scope.variables,
        assumptions=assumptions,
        sense=sense,
        convention=convention,
    )
    problem = problem.subject_to([*(r.value for r in relations), *(c for c in scope.conditions if c in limits)])
    problem = problem.within([c for c in limits if c not in scope.conditions])
    shown = (*(r.tree for r in relations), *(c for c in scope.conditions if c in limits))
    slots = {
        "f": equation(Name(name), formula.tree),
        "over": say("optimum.over", variables=scope.variables) if problem.parameters else "",
        "subject_to": say("optimum.subject_to", constraints=shown) if shown else "",
        "where": say("optimum.where", conditions=stated)
        if (stated := tuple(c for c in scope.conditions if c not in limits))
        else "",
    }
    return problem, Step(say("optimum.ask", **slots))


def _task(name: str, senses: tuple[int, ...], doc: str) -> Callable[..., Any]:
    """The four tasks take the same options, and differ in what they look for."""

    def task(
        f: Source,
        subject_to: Sources = (),
        variables: Sources | None = None,
        where: Sources = (),
        lagrangian: Literal["minus", "plus"] = "minus",
        inequalities: Literal["<=", ">="] = "<=",
        multipliers: Sequence[str] = ("lambda", "mu"),
        time_limit: float = TIME_LIMIT,
    ) -> Stationary:
        if len(letters := [canonical(str(n)) for n in split_names(multipliers)]) not in (1, 2) or not time_limit > 0:
            raise InputError(
                "time_limit must be above zero" if time_limit <= 0 else "multipliers takes one or two letters"
            )
        convention = Convention(1 if lagrangian == "plus" else -1, inequalities == ">=", (letters[0], letters[-1]))
        problem, asked = pose(f, subject_to, variables, where, senses[0] if len(senses) == 1 else BOTH, convention)
        with deadline.limit(time_limit):
            report = solve_by_cases(problem, senses)
        return _solution(name, report, asked, time_limit)

    task.__name__, task.__qualname__, task.__doc__ = name, name, doc
    return checked(task)


minimize: Callable[..., Optimum] = _task("minimize", (MINIMUM,), "Find the global minimum of f, with its proof.")
maximize: Callable[..., Optimum] = _task("maximize", (MAXIMUM,), "Find the global maximum of f, with its proof.")
extrema: Callable[..., Extrema] = _task("extrema", (MINIMUM, MAXIMUM), "Find the global minimum and maximum of f.")
critical_points: Callable[..., Stationary] = _task(
    "critical_points", (), "Find the critical points of f, and classify them."
)


def _solution(task: str, report: Report, asked: Step, time_limit: float) -> Stationary:
    problem, scope, gathering = report.problem, report.problem.scope, report.gathering
    assert asked.title

    def kind(k: int) -> Kind:
        try:
            with deadline.limit(time_limit):
                return report.kind(k)
        except deadline.OutOfTime:
            return "undecided"

    def shared(task: str, sense: int, results: tuple[Step, ...], summary: dict[str, Any]) -> dict[str, Any]:
        points = [in_sense(p, problem, sense) for p in gathering.points]
        candidates = [
            Candidate(*scope.restore([p.point, p.value, p.multipliers]), _family(p, problem), partial(kind, k))
            for k, p in enumerate(points)
        ]
        question = Step(say(f"optimum.ask_{task}", **asked.title.slots))  # type: ignore[union-attr]
        worked = Worked(scope, question, tuple(report.steps), results, figures(report), summary)
        return {
            "worked": worked,
            "problem": replace(problem, sense=sense),
            "candidates": candidates,
            "complete": gathering.complete,
            "by_hand": gathering.by_hand,
        }

    def optimum(sense: int, conclusion: Conclusion) -> Optimum:
        points = [point for w in conclusion.winners for point in (w.family.samples if w.family else [w.point])]
        points = [point for k, point in enumerate(points) if point not in points[:k]]
        summary = {"status": conclusion.status, "value": conclusion.value, "points": points}
        results = report.results.get(sense) or (result(replace(problem, sense=sense), conclusion),)
        return Optimum(
            answer=scope.restore(conclusion.value),
            status=conclusion.status,
            value=scope.restore(conclusion.value),
            points=scope.restore(points),
            families=[family for w in conclusion.winners if (family := _family(w, problem))],
            **shared("minimize" if sense == MINIMUM else "maximize", sense, results, summary),
        )

    optima = [optimum(sense, conclusion) for sense, conclusion in report.conclusions.items()]
    if len(optima) == 1:
        return optima[0]
    if optima:
        low, high = optima
        results = low.worked.result if low.status == "infeasible" else (*high.worked.result, *low.worked.result)
        summary = {"minimum": low.worked.summary, "maximum": high.worked.summary}
        return Extrema(
            answer=(low.value, high.value), minimum=low, maximum=high, **shared(task, BOTH, results, summary)
        )
    listing = [
        {"point": p.point, "value": p.value, "kind": report.kinds.get(k, "undecided")}
        for k, p in enumerate(gathering.points)
    ]
    answer = scope.restore([p.point for p in gathering.points])
    return Stationary(
        answer=answer,
        **shared(
            task,
            BOTH,
            report.results.get(BOTH) or critical_result(report),
            {"complete": gathering.complete, "candidates": listing},
        ),
    )


def _family(candidate: Contender, problem: Problem) -> Family | None:
    family = candidate.family
    return family and Family(*problem.scope.restore([family.point, family.conditions, family.samples]))
