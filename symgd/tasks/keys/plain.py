"""The key of any task that has none of its own: the end of the last line must be the solution's answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symgd.tasks.keys.marked import Marked, by_part
from symgd.tasks.keys.marker import Marker, own_symbols
from symgd.tasks.keys.reading.lines import formulas, sides
from symgd.tasks.solution import Solution


def parts(solution: Solution) -> tuple[str, ...]:
    return ("formula",)


def judge(solution: Solution, answer: Any, ask: Sequence[str], marker: Marker) -> Marked:
    key, lines = solution.answer.xreplace(own_symbols(marker.scope)), formulas(answer, marker)
    return by_part({"formula": marker.same(sides(lines[-1])[-1], key)} if lines else {}, ["formula"])
