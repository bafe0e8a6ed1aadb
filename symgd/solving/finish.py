"""The end of a route: the points or families that the remaining equations and the values found describe."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from flint import fmpq_poly

from symgd.algebra.decide import Conditions, Point, example, fewest, gap, having, holds, is_true_at, opposite, put
from symgd.algebra.ring import Overflow
from symgd.algebra.systems import Root, real_solutions
from symgd.algebra.tidy import tidied
from symgd.notation.meaning import relation
from symgd.notation.scope import Scope
from symgd.notation.written import has_no_closed_form, written
from symgd.solving.found import Depends, Family, Found, Solved
from symgd.solving.narrate import Page
from symgd.solving.search import is_linear, is_triangular
from symgd.solving.state import State
from symgd.steps import FULL, Step, say
from symgd.steps.real import Holds, Impossible, Roots, Satisfies, located

MOST_VALUES = 5  # of f on one set of solutions, past which f is taken to vary along it
MOST_POINTS = 16  # found one by one in a set that is not known to be finite
LISTED = 4  # points written out in a sentence


def finish(state: State, page: Page, f: sp.Expr, system: Conditions) -> Solved:
    """`system` is the original equations, against which every solution is checked."""
    space, solved = state.space, Solved()
    polys = [e.poly for e in state.equations]
    if not all(space.is_plain(p) for p in polys) and len(polys) >= len(
        frozenset().union(*map(space.unknowns_in, polys))
    ):
        for equation in state.equations:
            page, steps = page.brought_up_to_date(equation)
            solved.steps += steps
        return _stuck(solved)
    linear = len(polys) > 3 and is_linear(state)
    for equation in state.equations:
        page, steps = page.brought_up_to_date(equation, tagged=len(polys) > 1)
        solved.steps += [replace(step, detail=FULL) for step in steps] if linear else steps
    equations = tuple(page.shown[e.key][0] for e in state.equations)
    left = sorted(frozenset().union(*map(space.unknowns_in, polys)))
    try:
        roots = None
        if len(left) + len(state.values) == len(space.unknowns) and all(map(space.is_plain, polys)):
            roots = real_solutions(polys) if polys else [Root(fmpq_poly([0, 1]), 0, {})]
    except Overflow:
        return _stuck(solved)
    if roots is None:
        return _infinite(solved, state, page, equations, f, system)
    ring, points = space.ring, []
    for root in roots:
        points.append({space.unknowns[k]: root.value(ring.gens[k], ring.one) for k in left})
    if polys:
        solved.by_hand = linear or is_triangular(state)
        names = tuple(page.name(e) for e in state.equations)
        kind = "linear" if linear else "one" if len(polys) == 1 else "turn" if solved.by_hand else "engine"
        claim = Roots(equations, tuple(space.unknowns[k] for k in left), tuple(points), listed=len(points) <= LISTED)
        reason = say(
            f"finish.{kind}" + ("" if roots else "_none"),
            names=names,
            polynomial=_eliminant(roots, left, state),
            count=len(points),
        )
        solved.steps.append(
            Step(
                reason=reason
                if claim.listed
                else say(
                    "finish.many",
                    how=say(f"finish.{kind}_many", names=names, polynomial=_eliminant(roots, left, state)),
                    count=len(points),
                ),
                claim=claim,
            )
        )
        solved.failures += [] if roots else [say("case.none")]
    for root, partial in zip(roots, points, strict=True):
        _accept(solved, page, partial, _exact(state, root, f), f, system)
    return _summed_up(solved, page, system, quiet=not state.values)


def _stuck(solved: Solved) -> Solved:
    solved.steps.append(Step(reason=say("finish.stuck")))
    solved.complete = False
    return solved


def _eliminant(roots: list[Root], unknowns: list[int], state: State) -> sp.Basic:
    """The polynomial whose real roots include every value of the first unknown."""
    ring, x = state.space.ring, state.space.unknowns[unknowns[0]]
    minimal = {tuple(root.minimal_of(root.element(ring.gens[unknowns[0]])).numer().coeffs()) for root in roots}
    return relation("=", sp.Mul(*(sp.Add(*(int(c) * x**n for n, c in enumerate(m))) for m in sorted(minimal))))


def _exact(state: State, root: Root, f: sp.Expr) -> dict[sp.Basic, sp.Expr | bool]:
    """What can be worked out in the root's own number field: unknowns, f, and the truth of each condition."""
    space, ring = state.space, state.space.ring
    for value in reversed(state.values):
        if not (space.is_plain(value.top) and space.is_plain(value.bottom)) or not root.sign(value.bottom):
            return {}
        root = replace(root, coordinates={**root.coordinates, value.k: root.quotient(value.top, value.bottom)})
    known: dict[sp.Basic, sp.Expr | bool] = {
        x: root.value(ring.gens[k], ring.one) for k, x in enumerate(space.unknowns)
    }
    for item in (f, *space.given) if root.minimal.degree() > 1 else ():
        top, bottom = ring.quotient(gap(item) if item.is_Relational else item)
        if space.is_plain(top) and space.is_plain(bottom) and root.sign(bottom):
            known[item] = bool(item.func(root.sign(top * bottom), 0)) if item.is_Relational else root.value(top, bottom)
    return known


def _completed(page: Page, partial: Point) -> Point:
    point = dict(partial)
    for unknown, value in reversed(page.put):
        point[unknown] = tidied(value.xreplace(point), page.space.given)
    return {x: point.get(x, x) for x in page.space.unknowns}


def _accept(
    solved: Solved, page: Page, partial: Point, known: dict[sp.Basic, sp.Expr | bool], f: sp.Expr, system: Conditions
) -> None:
    """Keep one solution of the remaining equations, or reject it with the condition that it breaks."""
    space = page.space
    for condition in page.given[len(space.given) :]:  # what the cases assumed
        if (
            _truth(
                condition.func(page.placed(condition.lhs), page.placed(condition.rhs), evaluate=False), partial, page
            )
            is False
        ):
            solved.steps.append(Step(reason=say("finish.seen", point=_shown(partial))))
            return
    point = {x: known[x] for x in space.unknowns} if known else _completed(page, partial)
    for condition in (*space.given, *(() if known else system)):
        truth = known[condition] if condition in known else _truth(condition, point, page)
        if truth is False:
            at = {x: value for x, value in point.items() if x in condition.free_symbols} or point
            real = not any(value.has(sp.nan, sp.zoo, sp.I) for value in (*at.values(), gap(condition).xreplace(at)))
            claim = Holds((put(opposite(condition), at),), _assumptions(page)) if real else None
            solved.steps.append(
                Step(
                    reason=say("finish.breaks", point=_shown(at if real else partial or at), condition=condition),
                    claim=claim,
                )
            )
            solved.failures.append(say("case.breaks", condition=condition))
            return
        if truth is None and not isinstance(condition, sp.Eq):
            _stuck(solved)
            return
    solved.found.append(Found(point, known[f] if f in known else tidied(f.xreplace(point), space.given)))


def _assumptions(page: Page) -> Conditions:
    return tuple(c for c in page.space.given if not c.has(*page.space.unknowns))


def _truth(condition: sp.Basic, point: Point, page: Page) -> bool | None:
    placed = put(condition, point)
    if placed.has(sp.nan, sp.zoo, sp.I):
        return False
    if not placed.free_symbols:
        return is_true_at(placed, {})
    if isinstance(placed, sp.Eq):
        return None
    if (always := holds(placed, _assumptions(page))) or holds(opposite(placed), _assumptions(page)):
        return bool(always)
    raise Depends(gap(placed))


def _shown(point: Point) -> tuple[sp.Basic, ...]:
    return (located((point,), lambda item: written(item, Scope())),)


def _summed_up(solved: Solved, page: Page, system: Conditions, quiet: bool) -> Solved:
    points = tuple(found.point for found in solved.found if not found.family)
    if points:
        claim = Satisfies(points, (*system, *page.space.given), _assumptions(page))
        hidden = (
            quiet
            or len(points) > LISTED
            or any(has_no_closed_form(v) for p in points for v in p.values())
            and len(points) > 2
        )
        solved.steps.append(Step(reason=say("finish.so"), claim=claim, detail=FULL if hidden else 0))
    return solved


def _infinite(
    solved: Solved, state: State, page: Page, equations: Conditions, f: sp.Expr, system: Conditions
) -> Solved:
    """A set with infinitely many complex points. Its real part may still be empty or finite."""
    space = state.space
    variables = space.unknowns[: space.variables]
    general = _completed(page, {})
    limits = tuple(c for c in dict.fromkeys(put(c, general) for c in page.given) if c.free_symbols)
    conditions, height = (*equations, *limits), tidied(f.xreplace(general), space.given)
    exists, sample = example(conditions)
    if exists is False:
        solved.steps.append(
            Step(reason=say("finish.empty", conditions=fewest(conditions)), claim=Impossible(conditions))
        )
        solved.failures.append(say("case.none"))
        return solved
    if exists is None or any(
        not c.free_symbols <= set(space.unknowns) for c in (*conditions, height, *general.values())
    ):
        return _stuck(solved)
    levels, finite = _distinct(conditions, [height], MOST_VALUES)
    for level in levels if finite else levels[:1]:
        value = tidied(height.xreplace(level)) if finite else None
        here = (*conditions, *([having(height - value, [0])] if finite and len(levels) > 1 else []))
        samples, few = _distinct(here, [general[x] for x in variables], MOST_POINTS if equations else 3)
        points = tuple(
            {x: tidied(e.xreplace(sample)) for x, e in general.items()}
            for sample in (_filled(s, space.unknowns) for s in samples or [level])
        )
        if few:
            solved.found += [Found(point, value) for point in points]
            continue
        where = {x: general[x] for x in variables}
        shown = (
            tuple(c for c in here if not holds(c) and c.has(*variables))
            if not any(c.has(*space.unknowns[space.variables :]) and c.has(*variables) for c in here)
            else here
        )
        family = Family(where, shown, tuple({x: p[x] for x in variables} for p in points[:3]))
        solved.found.append(Found(points[0], value, family))
        reason = say("finish.family" + ("_where" if shown else ""), point=_shown(where), conditions=shown)
        solved.steps.append(Step(reason=reason, claim=Holds((having(height - value, [0]),), here) if finite else None))
    return _summed_up(solved, page, system, quiet=False)


def _filled(sample: Point, unknowns: tuple[sp.Symbol, ...]) -> Point:
    return {x: sample.get(x, sp.S.Zero) for x in unknowns}


def _distinct(conditions: Conditions, expressions: list[sp.Expr], most: int) -> tuple[list[Point], bool]:
    """Points of a set at which the expressions take different values, and whether those are all the values."""
    free = set().union(*(e.free_symbols for e in expressions))
    found: list[Point] = []
    while len(found) <= most:
        exists, sample = example(conditions)
        if not exists:
            return found, exists is False
        found.append(sample := dict.fromkeys(free, sp.S.Zero) | sample)
        if not free:
            return found, True
        conditions += (sp.Or(*(having(e - e.xreplace(sample), [-1, 1]) for e in expressions if e.free_symbols)),)
    return found, False
