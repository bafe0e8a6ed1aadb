"""An optimum at symbolic size: under flat constraints, a stationary point of a convex function is a global minimum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from symgd.calculus.collect import entry_formula
from symgd.calculus.convexity import Curved, curvature, edges, is_affine, is_smooth, log_curvature
from symgd.calculus.isolate import simplest
from symgd.calculus.posed import Posed, Values, gap
from symgd.calculus.signs import ENTRIES, Premises, Signs
from symgd.calculus.stationary import Elimination, eliminate, put, solution, solving
from symgd.calculus.tidy import size
from symgd.notation import arrays as own
from symgd.notation.meaning import relation
from symgd.notation.products import from_entries, negated, transpose
from symgd.notation.scope import Scope
from symgd.notation.tree import Name
from symgd.notation.unknowns import for_all_entries
from symgd.steps import Phrase, Step, say
from symgd.steps.sized import EqualAtAnySize, SignAtAnySize

LONGEST_VALUE = 60  # nodes in an optimal value that is worth showing


class Stuck(Exception):
    """The argument cannot go on. It carries the key of the sentence that says why."""


@dataclass(frozen=True)
class Outcome:
    status: str
    steps: tuple[Step, ...] = ()
    result: tuple[Step, ...] = ()
    value: sp.Expr | None = None
    point: Values = field(default_factory=dict)
    multipliers: Values = field(default_factory=dict)
    assumptions: tuple[Phrase, ...] = ()
    lagrangian: sp.Expr = sp.S.Zero
    conditions: tuple[sp.Basic, ...] = ()


def optimise(posed: Posed) -> Outcome:
    smooth, squaring = posed.squared()
    lagrangian, gaps, steps = smooth.stationarity()
    equations = (*(relation("=", gaps[x]) for x in posed.scope.variables), *posed.equalities.values())
    try:
        signs = _signs(smooth)
        outcome = _unbounded(smooth, signs) or _optimal(posed, smooth, gaps, signs)
    except Stuck as stuck:
        why = Step(reason=say("sized.undecided", why=smooth.say(str(stuck))))
        outcome = Outcome("undecided", (Step(say("sized.set"), given=equations),) * (not posed.inequalities), (why,))
    steps = (*squaring, *steps, *outcome.steps)
    return replace(outcome, steps=steps, lagrangian=lagrangian, conditions=(*equations, *posed.inequalities))


def _domain(posed: Posed) -> list[sp.Expr]:
    """What must be positive for f to be real."""
    return [edge for edge, is_needed in edges(posed.f) if is_needed and posed.moving.moves(edge)]


def _signs(posed: Posed) -> Signs:
    """What is known of signs wherever f is defined and the inequalities hold. That region must be convex."""
    moving = posed.moving
    signs = Signs(Premises(posed.given), (*moving.variables, *posed.equalities))
    if not all(is_affine(gap(r), moving) and r.rel_op != "!=" for r in posed.constraints):
        raise Stuck("curved_constraint")
    flat = [edge for edge in _domain(posed) if _is_flat(edge, posed)]
    flat += [_without_positive_factors(edge, signs.strictly) for edge in flat]
    signs = signs.knowing(Premises((*posed.inequalities, *(relation(">", edge) for edge in flat))))
    if not is_smooth(posed.f, moving, signs):
        raise Stuck("not_smooth")
    return signs


def _without_positive_factors(e: sp.Expr, signs: Signs) -> sp.Expr:
    return sp.Mul(*(factor for factor in sp.Mul.make_args(e) if signs.positive(factor, strict=True) is None))


def _is_flat(edge: sp.Expr, posed: Posed) -> bool:
    inside = own.elements(edge)
    return is_affine(from_entries(edge, own.shape(inside[0].args[0])) if inside else edge, posed.moving)


def _unbounded(posed: Posed, signs: Signs) -> Outcome | None:
    """A concave function on the whole space has no lower bound, unless it is constant."""
    if posed.constraints or any(posed.moving.moves(edge) for edge, _ in edges(posed.f)):
        return None
    if not (curved := curvature(posed.f, posed.name, -posed.sense, posed.moving, signs.strictly)):
        return None
    step = Step(posed.say("is_concave"), say("sized.curvature"), steps=curved.steps)
    result = Step(reason=posed.say("unbounded"))
    return Outcome("unbounded", (step,), (result,), -posed.sense * sp.oo, assumptions=(posed.say("varies"),))


def _optimal(posed: Posed, smooth: Posed, gaps: Values, signs: Signs) -> Outcome:
    scope = posed.scope
    if (done := eliminate(gaps, signs, scope)) is None:
        raise Stuck("no_formula")
    convex, parameters = _convexity(smooth, done, signs), replace(signs, known=Premises(posed.given))
    values = solution(done, assumed := parameters.knowing(convex.premises), scope)
    inside = _inside(smooth, done, values, assumed, signs)
    premises = convex.premises | inside.premises
    claim = partial(EqualAtAnySize, given=premises.relations, at=tuple(values.items()), definite=premises.definite)
    point = {x: values[x] for x in scope.variables}
    value = simplest(put(posed.f, point), assumed, scope)
    needs = _assumptions(premises, done, values, parameters.strictly, scope)
    assumptions = tuple(say(f"assume.{key}", what=what) for key, what in dict.fromkeys(needs))
    shown = {e.unknown: e.isolated.value for e in done if not e.isolated.value.has(*posed.equalities)}
    lines = (Step(claim=claim((x, min(point[x], shown.get(x, point[x]), key=size)))) for x in point)
    result = [Step(reason=posed.say("attained"), steps=tuple(lines))]
    if size(value) <= LONGEST_VALUE:
        result.append(Step(reason=posed.say("value"), claim=claim((value,), Name(posed.name), unseen=posed.f)))
    if assumptions:
        result.append(Step(reason=say("sized.provided", facts=assumptions)))
    steps = (*solving(smooth, gaps, done, values, claim), *convex.steps, *inside.steps)
    multipliers = {m: values[m] for m in posed.equalities}
    return Outcome("optimal", steps, tuple(result), value, point, multipliers, assumptions)


def _convexity(posed: Posed, done: list[Elimination], signs: Signs) -> Curved:
    """f is convex. Or else it is convex in a positive s on a log scale, and in the rest, whose best values ignore s."""
    if curved := curvature(posed.f, posed.name, posed.sense, posed.moving, signs):
        so = Step(reason=posed.say("so_global_flat" if posed.constraints else "so_global"))
        step = Step(posed.say("is_convex"), say("sized.curvature"), steps=(*curved.steps, so))
        return Curved((step,), curved.premises)
    *others, last = done
    s, rest = last.unknown, tuple(e.unknown for e in others)
    apart = all(e.source == e.unknown and not e.isolated.value.has(s) for e in others)
    if posed.equalities or own.shape(s) or not apart or signs.strictly.positive(s, strict=True) is None:
        raise Stuck("not_convex")
    inner = curvature(posed.f, posed.name, posed.sense, replace(posed.moving, variables=rest), signs) if rest else None
    outer = log_curvature(posed.f, posed.name, s, posed.sense, replace(posed.moving, variables=(s,)), signs)
    if not outer or rest and not inner:
        raise Stuck("not_convex")
    steps = [Step(posed.say("is_convex_in", x=sp.log(s)), posed.say("log_scale", s=s), steps=outer.steps)]
    if inner:
        steps.insert(0, Step(posed.say("is_convex_in", x=rest), posed.say("for_each", x=rest, s=s), steps=inner.steps))
    return Curved(tuple(steps), outer.premises | (inner.premises if inner else Premises()))


def _inside(posed: Posed, done: list[Elimination], values: Values, signs: Signs, everywhere: Signs) -> Curved:
    """The point is real, lies where f is defined, and meets the inequalities, which were set aside."""
    needed = [*_domain(posed), *(r for e in done for r in e.isolated.positive)]
    needed += [edge for value in values.values() for edge, is_needed in edges(value) if is_needed]
    premises = Premises()
    for edge in needed:
        there = simplest(put(for_all_entries(relation(">", edge)).lhs, values), signs, posed.scope)
        if (found := signs.knowing(premises).positive(there, strict=True)) is None:
            raise Stuck("outside")
        premises |= found
    domain = replace(
        everywhere, known=Premises(tuple(r for r in everywhere.known.relations if r not in posed.inequalities))
    )
    lines = []
    for r in posed.inequalities:
        margin, strict = r.gts + negated(r.lts), r.rel_op in "<>"
        there, known = simplest(put(margin, values), signs, posed.scope), signs.knowing(premises).strictly
        if (found := known.positive(there, strict)) is None and domain.strictly.positive(margin, strict) is None:
            raise Stuck("active")
        premises |= found or Premises()
        given = (*signs.known.relations, *premises.relations)
        lines.append(
            Step(
                claim=SignAtAnySize(
                    margin, ">" if strict else "≥", given, signs.known.definite, at=tuple(values.items())
                )
            )
        )
    return Curved((Step(say("sized.inequalities"), say("sized.slack"), steps=tuple(lines)),) * bool(lines), premises)


def _assumptions(
    premises: Premises, done: list[Elimination], values: Values, signs: Signs, scope: Scope
) -> Iterator[tuple[str, sp.Basic]]:
    """What the argument needs of the parameters, beyond what the problem gives."""
    for r in premises.relations:
        if not r.has(*values) and signs.positive(r.lhs, r.rel_op == ">") is None:
            signs = signs.knowing(Premises((r,)))
            yield (
                "every"
                if r.has(*ENTRIES) and (own.elements(r.lhs) or any(s.is_integer for s in r.lhs.free_symbols))
                else "holds",
                r,
            )
    for matrix in premises.definite:
        yield "definite", matrix if transpose(matrix) == matrix else matrix + transpose(matrix)
    signs = signs.knowing(premises)
    divisors = [
        simplest(put(d, values), signs, scope) if d.has(*values) else d for e in done for d in e.isolated.divisors
    ]
    for factor in (f.as_base_exp()[0] if f.is_Pow else f for d in divisors for f in sp.Mul.make_args(d)):
        if all(signs.positive(side, strict=True) is None for side in (factor, negated(factor))):
            yield "every" if own.elements(factor) else "holds", relation("≠", entry_formula(factor))
    for matrix in (put(m, values) for e in done for m in e.isolated.inverted):
        is_declared = isinstance(matrix, own.Array) and matrix.is_declared("invertible")
        if not is_declared and signs.definite(matrix, strict=True) is None:
            yield "invertible", matrix
