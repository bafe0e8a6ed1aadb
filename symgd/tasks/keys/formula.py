"""The key to a solution whose answer is one formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symgd.tasks.keys.marked import Marked, by_part
from symgd.tasks.keys.marker import Marker
from symgd.tasks.solution import Solution


def parts(solution: Solution) -> tuple[str, ...]:
    return ("formula",)


def judge(solution: Solution, answer: Any, ask: Sequence[str], marker: Marker) -> Marked:
    return by_part({"formula": marker.same(marker.read(answer), solution.answer)}, ["formula"])
