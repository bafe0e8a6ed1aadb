"""The steps that lead to the candidates: the Lagrangian, the conditions, and the cases."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symgd.algebra.decide import Conditions
from symgd.notation.alphabet import subscripted
from symgd.notation.meaning import relation
from symgd.notation.tree import Grad, Name, Node, equation, negative, product, total
from symgd.notation.written import written
from symgd.solving.candidates import Face, Gathering, irregular_faces, kkt_faces
from symgd.solving.found import Found
from symgd.solving.pieces import pieces
from symgd.solving.problem import MAXIMUM, Constraint, Problem, slope
from symgd.steps import FULL, Phrase, Step, Table, say
from symgd.steps.claims import Equal
from symgd.steps.real import System, located

WORKED = 8  # active sets that are all worked on the page
ROWS = 16  # of the table of active sets


def find_candidates(problem: Problem, gathering: Gathering, steps: list[Step]) -> None:
    """Fill `gathering` with every candidate, and `steps` with the working."""
    parts = list(pieces(problem))
    if len(parts) == 1 and not parts[0][0]:
        _smooth(parts[0][1], gathering, steps)
        return
    cases = []
    for case, piece in parts:
        before, inner = len(gathering.points), list[Step]()
        _smooth(piece, gathering, inner)
        edge = any(isinstance(c, sp.Eq) for c in case)
        gathering.points[before:] = [
            replace(p, multipliers={}, remark=say("candidate.kink")) if edge else p for p in gathering.points[before:]
        ]
        fruitless = len(parts) > WORKED and len(gathering.points) == before
        cases.append(Step(say("move.case", case=case), steps=tuple(inner), detail=FULL if fruitless else 0))
    steps.append(Step(say("optimum.pieces"), say("optimum.pieces_why"), steps=tuple(cases)))


def _smooth(problem: Problem, gathering: Gathering, steps: list[Step]) -> None:
    if not problem.inequalities:
        steps += form_lagrangian(problem)
        (face,) = kkt_faces(problem, gathering, [], {})
        title = say("optimum.lagrange" if problem.constraints else "optimum.stationary", condition=_stationary(problem))
        steps.append(Step(title, _gradients(problem), face.system.claim if face.system else None))
        steps.append(Step(say("optimum.solve"), steps=tuple(face.solved.steps)))
    else:
        steps += [*form_lagrangian(problem), _kkt(problem)]
        pruned: list[Step] = []
        steps.append(_cases(problem, list(kkt_faces(problem, gathering, pruned, {})), pruned))
    steps += _regularity(problem, list(irregular_faces(problem, gathering)))


def constraint_names(problem: Problem) -> dict[Constraint, Node]:
    letter = (
        next(name for name in "ghc" if name not in problem.scope.order and name != problem.name)
        if not set("ghc") <= {*problem.scope.order, problem.name}
        else "G"
    )
    return {
        c: Name(letter if len(problem.constraints) == 1 else subscripted(letter, str(k)))
        for k, c in enumerate(problem.constraints, 1)
    }


def _side(problem: Problem, constraint: Constraint) -> int:
    return -1 if problem.convention.at_least and not constraint.is_equality else 1


def form_lagrangian(problem: Problem) -> list[Step]:
    if not problem.constraints:
        return []
    scope, names = problem.scope, constraint_names(problem)

    def form(f: Node, parts: list[Node]) -> Node:
        terms = [product(Name(c.multiplier.name), part) for c, part in zip(problem.constraints, parts, strict=True)]
        plus = [problem.weight(c) * _side(problem, c) == c.multiplier for c in problem.constraints]
        return total([f, *(term if up else negative(term) for term, up in zip(terms, plus, strict=True))])

    sides = [written(_side(problem, c) * c.g, scope) for c in problem.constraints]
    ops = ["=" if c.is_equality else "≥" if problem.convention.at_least else "≤" for c in problem.constraints]
    defined = tuple(equation(names[c], side) for c, side in zip(problem.constraints, sides, strict=True))
    standard = tuple(
        dict.fromkeys(
            equation(Name(str(getattr(names[c], "name", "g"))[0]), written(sp.S.Zero, scope), op=op)
            for c, op in zip(problem.constraints, ops, strict=True)
        )
    )
    name = Name(scope.fresh("L", "Lambda", "M"))
    convention = equation(name, form(Name(problem.name), list(names.values()))) if len(names) < 4 else None
    reason = (
        say("optimum.with", forms=standard, defined=defined, convention=convention)
        if convention
        else say("optimum.with_many", forms=standard)
    )
    return [
        Step(
            say("optimum.lagrangian"),
            reason,
            Equal((form(written(problem.f, scope), sides),), name, unseen=problem.lagrangian()),
        )
    ]


def _stationary(problem: Problem) -> Node:
    names, zero = constraint_names(problem), written(sp.S.Zero, problem.scope)
    pulls = [product(Name(c.multiplier.name), Grad(names[c])) for c in problem.constraints]
    if not pulls:
        return equation(Grad(Name(problem.name)), zero)
    if problem.convention.sign < 0 and len(pulls) < 4:
        return equation(Grad(Name(problem.name)), total(pulls))
    return equation(Grad(Name(problem.scope.fresh("L", "Lambda", "M"))), zero)


def _gradients(problem: Problem) -> Phrase | None:
    """The sentence that gives each gradient. They are checked as the sides of the system that follows."""
    named = [(Name(problem.name), problem.f), *((name, c.g) for c, name in constraint_names(problem).items())]
    shown = tuple(
        equation(Grad(name), written(sp.Tuple(*(slope(e, x) for x in problem.variables)), problem.scope))
        for name, e in named
    )
    return say("optimum.gradients", gradients=shown) if 1 < len(shown) < 4 and len(problem.variables) > 1 else None


def _kkt(problem: Problem) -> Step:
    stationarity, feasible, nonnegative, slack = problem.kkt()
    derivatives = tuple(relation("=", sp.Derivative(problem.lagrangian(), x)) for x in problem.variables)
    signs = say("kkt.signs", conditions=nonnegative) if nonnegative else say("kkt.signs_both")
    return Step(
        say("kkt.state"),
        steps=(
            Step(say("kkt.stationarity"), claim=System(derivatives, stationarity)),
            Step(say("kkt.feasibility"), say("kkt.list", conditions=feasible)),
            Step(say("kkt.dual"), signs),
            Step(say("kkt.slackness"), say("kkt.slack", conditions=slack)),
        ),
    )


def _active(face: Face) -> Phrase | Conditions:
    return tuple(c.tight for c in face.active) or say("kkt.none")


def _where(found: list[Found], problem: Problem) -> Node:
    points = tuple(f.family.point if f.family else {x: f.point[x] for x in problem.variables} for f in found)
    return located(points, lambda item: written(item, problem.scope))


def _cases(problem: Problem, faces: list[Face], pruned: list[Step]) -> Step:
    fruitful = [face for face in faces if face.solved.found or not face.solved.complete]
    values = {
        id(face): [f.value for f in face.solved.found if f.value is not None and f.value.is_number] for face in fruitful
    }
    best = [pick(v for found in values.values() for v in found) for pick in (min, max)] if any(values.values()) else []
    best = best if not problem.sense else best[problem.sense == MAXIMUM :][:1]
    worked = (
        faces
        if len(faces) <= WORKED
        else fruitful
        if len(fruitful) <= WORKED // 2
        else [f for f in fruitful if set(best) & set(values[id(f)])][:WORKED]
    )
    cases = [
        Step(
            say("kkt.case" if face.active else "kkt.case_none", active=_active(face)),
            say("kkt.others")
            if 0 < len(face.active) < len(problem.inequalities) and face is faces[min(1, len(faces) - 1)]
            else None,
            face.system.claim if face.system else None,
            tuple(face.solved.steps),
            detail=0 if any(face is w for w in worked) else FULL,
        )
        for face in faces
    ]
    listed = (
        faces
        if len(faces) <= ROWS
        else (fruitful + [face for face in faces if all(face is not f for f in fruitful)])[:ROWS]
    )
    rows = tuple(
        (
            _active(face),
            _where(face.solved.found, problem)
            if face.solved.found
            else face.solved.failures[0]
            if face.solved.complete and face.solved.failures
            else say("case.none" if face.solved.complete else "case.stuck"),
        )
        for face in listed
    )
    left_out = 2 ** len(problem.inequalities) - len(faces)
    notes = [say("kkt.left_out", count=left_out)] * bool(left_out and len(faces) > 1) + [
        say("kkt.unlisted", count=len(faces) - ROWS)
    ] * (len(faces) > ROWS)
    summary = [
        Step(reason=say("kkt.summary", notes=notes), table=Table((say("kkt.active"), say("kkt.outcome")), rows))
    ] * (len(faces) > 2)
    return Step(
        say("kkt.cases"),
        say("kkt.one_case" if len(faces) <= 1 and left_out else "kkt.cases_why"),
        steps=(*cases, *pruned, *summary),
    )


def _regularity(problem: Problem, faces: list[Face]) -> list[Step]:
    if not faces:
        return []
    single = len(problem.constraints) == 1
    troubled = [face for face in faces if face.solved.found or not face.solved.complete]
    names = {"gradient": Grad(constraint_names(problem)[problem.constraints[0]])}
    cases = tuple(
        step
        for face in faces
        for step in (
            [
                Step(
                    say("kkt.case" if face.active else "kkt.case_none", active=_active(face)),
                    steps=tuple(face.solved.steps),
                    detail=0 if any(face is t for t in troubled) else FULL,
                )
            ]
            if len(faces) > 1
            else [s if troubled else replace(s, detail=FULL) for s in face.solved.steps]
        )
    )
    key = ("optimum.irregular" if troubled else "optimum.regular") + ("_one" if single else "")
    return [Step(say("optimum.missed"), say(key, **names), steps=cases)]
