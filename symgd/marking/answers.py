"""`check`: whether an answer is the same as the key."""

from __future__ import annotations

from dataclasses import replace

from symgd.errors import within
from symgd.marking.attempt import Read, attempt
from symgd.marking.compare import compare, slips, usable
from symgd.marking.rounding import read_tolerance
from symgd.marking.sources import Answer, learn, tree_of
from symgd.marking.verdict import Verdict
from symgd.notation.reading import Sources, open_scope


def check(answer: Answer, expected: Answer, where: Sources = (), tolerance: float | str | None = None) -> Verdict:
    """Mark an answer against the key: an expression, a tuple, a matrix, a set, an equation or an inequality.

    `where` declares shapes and conditions. `tolerance`, such as 0.01 or "1%", replaces the rule for decimals.
    A key that cannot be used raises InputError. An answer never does: its verdict is "unreadable".
    """
    scope, allowed = open_scope(where, [expected]), read_tolerance(tolerance)
    with within("expected"):
        key = tree_of(expected, scope)
        learn(key, scope)
        usable(key, scope)

    def judge(read: Read) -> Verdict:
        typed = read(answer)
        return compare(typed, key, scope, allowed, slips(typed, key, scope))

    verdict = attempt(judge, scope)
    return replace(verdict, witness=scope.restore(verdict.witness)) if scope.own else verdict
