"""How each kind of solution marks an answer, with no key typed by hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symgd.marking.answers import check
from symgd.tasks.keys.marked import Marked, marked
from symgd.tasks.solution import Solution


def mark(solution: Solution, answer: Any, ask: str | Sequence[str] = (), tolerance: Any = None) -> Marked:
    verdict = marked(check(answer, solution.answer))
    return replace(verdict, parts=dict.fromkeys(parts_of(solution, ask), verdict))


def parts_of(solution: Solution, ask: str | Sequence[str] = ()) -> tuple[str, ...]:
    return (ask,) if isinstance(ask, str) else tuple(ask) or ("formula",)
