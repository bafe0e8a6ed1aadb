"""A problem with one free variable. Its optimum is a candidate, unless f does better towards an open end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symgd.algebra.asymptotic import limit, open_ends
from symgd.algebra.decide import having, put
from symgd.algebra.isolate import Unsolved
from symgd.algebra.tidy import tidied
from symgd.notation.scope import symbol
from symgd.solving.paths import shapes
from symgd.solving.problem import Problem
from symgd.steps.real import Ends, Path
from symgd.verify import judge


def ends_of(problem: Problem) -> tuple[Ends, list[Path]] | None:
    """All of the open ends, and the limit of f at each, if those can be found."""
    if len(problem.variables) - len(problem.equalities) != 1 or problem.f.has(sp.sign):
        return None
    for claim in _tries(problem):
        x, t, given, found = claim.x, claim.t, claim.given, []
        for end in claim.ends:
            point = {v: tidied(claim.shape.get(v, v).xreplace({x: end})) for v in problem.variables}
            along = tidied(problem.f.xreplace(point))
            if (height := limit(along, t, given)) is None:
                return None
            found.append(Path(point, t, problem.feasible, problem.name, problem.f, along, height, given))
        if all(judge(part, problem.scope) for part in (claim, *found)):
            return claim, found
    return None


def _tries(problem: Problem) -> Iterator[Ends]:
    t, given = symbol(problem.scope.fresh("t", "s", "tau")), problem.assumptions
    for shape in shapes([c.g for c in problem.equalities], problem.variables):
        free = [x for x in problem.variables if x not in shape]
        if len(free) == 1 and all(e.is_rational_function(*free) for e in shape.values()):
            poles = [having(bottom, [-1, 1]) for e in shape.values() if (bottom := e.as_numer_denom()[1]).has(*free)]
            with suppress(Unsolved):
                ends = open_ends((*poles, *(put(c, shape) for c in problem.feasible)), free[0], t, given)
                yield Ends(problem.feasible, free[0], shape, t, ends, given)
