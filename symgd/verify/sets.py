"""Checks of the claims on which a proof of optimality rests: boundedness, convexity, and paths to a limit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import sympy as sp

from symgd.algebra.asymptotic import final_sign, limit
from symgd.algebra.balls import SIGNS
from symgd.algebra.decide import example, gap, having, holds, peeled, signs, signs_by_factors
from symgd.algebra.intervals import REALS, bounds, enclose
from symgd.algebra.ring import Overflow, Ring
from symgd.notation.functions import softplus
from symgd.notation.scope import Scope
from symgd.steps.real import Compact, Conditions, Convex, LogConvex, Nearby, Path
from symgd.verify.equivalence import equivalent
from symgd.verify.finding import PROVED, UNDECIDED, Finding, finding, judge, weakest

Variables = tuple[sp.Symbol, ...]
QUICK = 0.3  # seconds for a question whose failure only rules out one line of argument


@judge.register
def _compact(claim: Compact, scope: Scope) -> Finding:
    return (
        PROVED
        if is_bounded(claim.conditions, claim.variables) and is_closed(claim.conditions, claim.variables)
        else UNDECIDED
    )


@lru_cache(maxsize=256)
def is_closed(conditions: Conditions, variables: Variables) -> bool:
    """Whether a bounded set stays clear of the edge of each of its strict conditions, which include its natural domain."""
    strict = [c for c in conditions if 0 not in SIGNS[c.rel_op] and c.has(*variables)]
    if any(c.has(sp.sign) for c in conditions):
        return False
    closure = tuple(r for c in conditions if (r := _weakened(c, conditions, variables)) is not None) if strict else ()
    return all(_stays_clear(gap(c), conditions, closure, variables) for c in strict)


def _weakened(condition: sp.Basic, conditions: Conditions, variables: Variables) -> sp.Basic | None:
    """A relation that also holds at the limit points of the set, if this one gives any."""
    if not condition.has(*variables):
        return condition
    top, bottom = gap(condition).as_numer_denom() if _may_blow_up(gap(condition)) else (gap(condition), sp.S.One)
    below = signs_by_factors(bottom, conditions) - {0}
    if condition.rel_op == "!=" or _may_blow_up(top) or (len(below) != 1 and condition.rel_op != "=="):
        return None
    return having(top * max(below), SIGNS[condition.rel_op] | {0})


def _stays_clear(e: sp.Expr, conditions: Conditions, closure: Conditions, variables: Variables) -> bool:
    box = bounds(conditions)
    if box is None or not (reach := enclose(e, box)).low <= 0 <= reach.high:
        return True
    if e.is_Mul or (e.is_Pow and e.exp.is_positive):
        return all(
            _stays_clear(part, conditions, closure, variables)
            for part in (e.args if e.is_Mul else e.args[:1])
            if part.has(*variables)
        )
    solved = [
        sp.Eq(x, -rest / scale, evaluate=False)
        for x in e.free_symbols & set(variables)
        if len(e.free_symbols) == 1 and is_affine(e, (x,))
        for rest, scale in [(e.xreplace({x: sp.S.Zero}), e.diff(x))]
    ]
    if not _may_blow_up(e) and example((*closure, *solved, having(e, [0])), QUICK)[0] is False:
        return True
    return example((*conditions, having(e**2 - sp.Rational(1, 10**12), [-1])), QUICK)[0] is False


@lru_cache(maxsize=256)
def is_bounded(conditions: Conditions, variables: Variables) -> bool:
    """By intervals, or because no direction can run off to infinity: along one, each leading form keeps its relation."""
    box = bounds(conditions)
    loose = () if box is None else tuple(x for x in variables if not box.get(x, REALS).is_bounded())
    if not loose:
        return True
    relations = [r for c in conditions for r in sp.And.make_args(peeled(c)) if r.is_Relational]
    if any(_decays(r, loose, conditions) for r in relations):
        return True
    limits = [c for c in relations if not c.free_symbols & set(variables)]
    limits += [
        having(x - sp.Rational(end), side)
        for x in variables
        if x not in loose and box
        for end, side in zip(box[x], ([0, 1], [-1, 0]), strict=True)
    ]
    forms = [form for r in relations if r.rel_op != "!=" and (form := _leading(r, loose, conditions)) is not None]
    on_cube = [
        *(having(x * side - 1, [-1, 0]) for x in loose for side in (1, -1)),
        sp.Or(*(having(x - side, [0]) for x in loose for side in (1, -1))),
    ]
    return bool(forms) and example((*limits, *forms, *on_cube), QUICK)[0] is False


def _leading(relation: sp.Basic, variables: Variables, given: Conditions) -> sp.Basic | None:
    """What a polynomial or rational relation says of its terms of highest degree, far from the origin."""
    try:
        ring = Ring.of([gap(relation)], variables)
        top, bottom = ring.quotient(gap(relation))
    except Overflow:
        return None
    size = len(variables)
    if top.is_zero() or any(
        atom.free_symbols & set(variables) or atom.free_symbols and not atom.is_Symbol and _may_blow_up(atom)
        for atom in ring.atoms[size:]
    ):
        return None
    below = signs_by_factors(ring.expr(bottom), given) - {0}
    if relation.rel_op != "==" and len(below) != 1:
        return None
    degree = max(sum(powers[:size]) for powers in top.monoms())
    form = ring.context.from_dict({powers: c for powers, c in top.terms() if sum(powers[:size]) == degree})
    side = 1 if relation.rel_op == "==" else next(iter(below))
    return having(ring.expr(form * side), SIGNS[relation.rel_op] | {0}) if degree else None


def _may_blow_up(atom: sp.Expr) -> bool:
    poles = (sp.log, sp.tan, sp.cot, sp.sec, sp.csc, sp.coth, sp.csch, sp.atanh)
    return any(
        part.args[0].free_symbols and (isinstance(part, poles) or not part.exp.is_positive)
        for part in atom.atoms(sp.Pow, *poles)
    )


def _decays(relation: sp.Basic, variables: Variables, given: Conditions) -> bool:
    """Whether the relation keeps P·e^(−Q) away from 0, for a polynomial P and a Q that grows like a power of ‖x‖."""
    level, rest = gap(relation).as_independent(*variables, as_Add=True)
    growth = -sp.Add(*(f.exp for f in sp.Mul.make_args(rest) if isinstance(f, sp.exp)))
    others = sp.Mul(*(f for f in sp.Mul.make_args(rest) if not isinstance(f, sp.exp)))
    if growth == 0 or signs(level, given) & (SIGNS[relation.rel_op] | {0}) or not others.is_polynomial(*variables):
        return False
    linear = [c for c in given if c.is_Relational and gap(c).is_polynomial(*variables)]
    return (
        bool(growth.is_polynomial(*variables))
        and is_bounded((*linear, having(growth - 10**9, [-1, 0])), variables)
        and _grows(growth, linear, variables)
    )


def _grows(q: sp.Expr, given: Sequence[sp.Basic], variables: Variables) -> bool:
    """Whether the leading form of `q` is positive in every direction that the set allows."""
    forms = [
        form
        for r in (*given, having(q, [-1, 0]))
        if r.rel_op != "!=" and (form := _leading(r, variables, ())) is not None
    ]
    limits = [c for c in given if not c.free_symbols & set(variables)]
    return example((*limits, *forms, sp.Or(*(having(x, [-1, 1]) for x in variables))), QUICK)[0] is False


@judge.register
def _convex(claim: Convex, scope: Scope) -> Finding:
    return PROVED if is_convex(claim.f, claim.variables, claim.given, claim.strictly) else UNDECIDED


def is_affine(e: sp.Expr, variables: Variables) -> bool:
    if not e.free_symbols & set(variables) or e.is_Symbol:
        return True
    if e.is_Mul:
        varying = [factor for factor in e.args if factor.free_symbols & set(variables)]
        return len(varying) == 1 and is_affine(varying[0], variables)
    return e.is_Add and all(is_affine(term, variables) for term in e.args)


@lru_cache(maxsize=1024)
def is_convex(f: sp.Expr, variables: Variables, given: Conditions, strictly: bool = False) -> bool:
    """By the rules for sums and compositions, or else because the Hessian is positive semidefinite on the set."""
    if not strictly and _convex_by_form(f, variables, given):
        return True
    if f.has(sp.Abs, sp.Max, sp.Min, sp.sign) or not _is_smooth(f, given):
        return False
    used = [x for x in variables if strictly or x in f.free_symbols]
    slopes = [f.diff(x) for x in used]
    return _is_semidefinite([[slope.diff(x) for x in used] for slope in slopes], given, strictly)


def _is_smooth(f: sp.Expr, given: Conditions) -> bool:
    """Whether `f` is defined and continuous on the whole set, and twice differentiable inside it."""
    for part in f.atoms(sp.Pow, sp.Function):
        if not part.free_symbols or isinstance(
            part, sp.exp | sp.sin | sp.cos | sp.cosh | sp.sinh | sp.tanh | sp.atan | softplus
        ):
            continue
        base = signs_by_factors(part.args[0], given)
        if part.is_Pow and part.exp.is_Integer:
            smooth = part.exp > 0 or 0 not in base
        else:
            edge = part.is_Pow and part.exp.is_positive and part.base.is_Symbol and -1 not in base
            smooth = (part.is_Pow or isinstance(part, sp.log)) and (base == {1} or edge)
        if not smooth:
            return False
    return True


def _is_semidefinite(rows: list[list[sp.Expr]], given: Conditions, strictly: bool) -> bool:
    size = len(rows)
    if all(entry.is_Rational for row in rows for entry in row):
        from flint import fmpq, fmpq_mat

        coefficients = (-fmpq_mat([[fmpq(e.p, e.q) for e in row] for row in rows])).charpoly().coeffs()
        return all(c > 0 if strictly else c >= 0 for c in coefficients)
    diagonal = all(rows[i][j] == 0 for i, j in combinations(range(size), 2))
    if size > 4 and not diagonal:
        return False
    subsets = [c for k in range(1, 2 if diagonal else size + 1) for c in combinations(range(size), k)]
    minors = (sp.Matrix([[rows[i][j] for j in c] for i in c]).det("berkowitz") for c in subsets)
    return all(holds(having(minor, [1] if strictly else [0, 1]), given, QUICK) for minor in minors)


def _convex_by_form(f: sp.Expr, variables: Variables, given: Conditions) -> bool:
    if is_affine(f, variables):
        return True
    if f.is_Add:
        return all(_convex_by_form(term, variables, given) for term in f.args)
    scale, part = f.as_independent(*variables, as_Add=False)
    side = signs(scale, given) - {0}
    if len(side) != 1:
        return False
    up, inner = side == {1}, part.args[0] if part.args else part
    if part.is_Add:
        return is_convex(part if up else -part, variables, given)
    if isinstance(part, sp.exp | softplus | sp.Max) and up:
        return all(is_convex(arg, variables, given) for arg in part.args)
    if isinstance(part, sp.Min) or (isinstance(part, sp.log) and signs(inner, given) == {1}):
        return not up and all(is_convex(-arg, variables, given) for arg in part.args)
    if isinstance(part, sp.Abs | sp.cosh) or (part.is_Pow and part.exp.is_even and part.exp > 0):
        return up and (
            is_affine(inner, variables) or (-1 not in signs(inner, given) and is_convex(inner, variables, given))
        )
    if part.is_Pow and part.exp == sp.S.Half and up:  # a norm: the root of a sum of squares of affine terms
        squares = [term.as_independent(*variables, as_Add=False) for term in sp.Add.make_args(inner)]
        return all(
            -1 not in signs(c, given) and (u == 1 or u.is_Pow and u.exp == 2 and is_affine(u.base, variables))
            for c, u in squares
        )
    return False


@judge.register
def _log_convex(claim: LogConvex, scope: Scope) -> Finding:
    """With x = eᵘ, a sum of positive monomials is convex in u, and the logarithm of one monomial is linear."""
    variables = claim.variables
    given = tuple(c for c in claim.given if c.rel_op in "<>" or not c.has(*variables))

    def monomials(e: sp.Expr) -> list[sp.Expr] | None:
        """The coefficients of the varying terms, if each term is a product of powers."""
        terms = [
            t.as_independent(*variables, as_Add=False) for t in sp.Add.make_args(sp.expand_mul(e)) if t.has(*variables)
        ]
        powers = [factor.as_base_exp() for _, monomial in terms for factor in sp.Mul.make_args(monomial)]
        return (
            [c for c, _ in terms]
            if all(base in variables and not power.has(*variables) for base, power in powers)
            else None
        )

    def fits(weight: sp.Expr, e: sp.Expr) -> bool:
        coefficients = monomials(e)
        if coefficients is None:
            return False
        return len(coefficients) == 1 or all(holds(having(weight * c, [0, 1]), given, QUICK) for c in coefficients)

    if not all(signs(x, given) == {1} for x in variables):
        return UNDECIDED
    return (
        PROVED if fits(sp.S(claim.sense), claim.f) and all(w == 0 or fits(w, g) for w, g in claim.terms) else UNDECIDED
    )


@judge.register
def _nearby(claim: Nearby, scope: Scope) -> Finding:
    t, point, given = claim.t, dict(claim.point), claim.given
    wanted = [(claim.change, {claim.side}), *((gap(c).xreplace(point), SIGNS[c.rel_op]) for c in claim.conditions)]
    ends = [(final_sign(e.xreplace({t: 1 / t}), t, given), allowed) for e, allowed in wanted]
    same = equivalent(claim.f.xreplace(point) - claim.value, claim.change, [having(t, [1]), *given])
    return weakest([same, *(finding(None if end is None else end in allowed) for end, allowed in ends)])


@judge.register
def _path(claim: Path, scope: Scope) -> Finding:
    point, given = dict(claim.point), claim.given
    ends = [(final_sign(gap(c).xreplace(point), claim.t, given), SIGNS[c.rel_op]) for c in claim.conditions]
    reached = limit(claim.along, claim.t, given)
    return weakest(
        [
            *(finding(None if end is None else end in allowed) for end, allowed in ends),
            equivalent(claim.f.xreplace(point), claim.along, [having(claim.t - 1, [1]), *given]),
            UNDECIDED
            if reached is None
            else finding(reached == claim.limit)
            if reached.is_infinite or claim.limit.is_infinite
            else equivalent(reached, claim.limit, given),
        ]
    )
