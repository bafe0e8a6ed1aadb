"""How each kind of solution marks an answer, with no key typed by hand."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

from symgd.marking.answers import check
from symgd.marking.verdict import Verdict
from symgd.tasks.solution import Solution


@singledispatch
def mark(solution: Solution, answer: Any) -> Verdict:
    return check(answer, solution.answer)
