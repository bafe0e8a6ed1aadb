"""`check`: whether an answer is the same as the key."""

from __future__ import annotations

import sympy as sp

from symgd.errors import InputError, within
from symgd.language import say
from symgd.marking.verdict import Verdict
from symgd.notation.reading import Source, Sources, open_scope, read
from symgd.notation.text import to_text
from symgd.verify.equivalence import equivalent
from symgd.verify.finding import REFUTED, STRENGTH, UNDECIDED, Finding, weakest


def check(answer: Source, expected: Source, where: Sources = ()) -> Verdict:
    """Mark an expression, a tuple or a set of points against the key."""
    scope = open_scope(where, [expected])
    with within("expected"):
        key = read(expected, scope)
    try:
        given = read(answer, scope)
    except InputError as error:
        return Verdict("unreadable", say("verdict.unreadable", cause=str(error)))
    found = _same(given.value, key.value, [*scope.conditions, *key.domain, *given.domain])
    if found.status == "refuted":
        return Verdict("incorrect", say("verdict.incorrect", why=""), to_text(given.tree), found.witness)
    return Verdict("correct" if found else "review", say(f"verdict.{found.status}"), to_text(given.tree))


def _same(a: sp.Basic, b: sp.Basic, given: list[sp.Basic]) -> Finding:
    if isinstance(a, sp.FiniteSet) or isinstance(b, sp.FiniteSet):
        left, right = (side.args if isinstance(side, sp.FiniteSet) else (side,) for side in (a, b))
        table = [[_same(p, q, given) for q in right] for p in left]
        best = (
            max(row, key=lambda f: STRENGTH.index(f.status), default=REFUTED)
            for row in (*table, *zip(*table, strict=True))
        )
        return weakest(best)
    comparable = all(isinstance(side, sp.Expr | sp.Tuple) for side in (a, b))
    return equivalent(a, b, given) if comparable else UNDECIDED
