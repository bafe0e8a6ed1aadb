"""How each kind of solution marks an answer, with no key typed by hand.

A key is a module with `parts(solution)`, whose first is the default, and `judge(solution, answer, ask, marker)`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from symgd.errors import unknown
from symgd.marking.attempt import Read, attempt
from symgd.marking.rounding import read_tolerance
from symgd.tasks.keys.marked import Marked, marked
from symgd.tasks.keys.marker import Marker
from symgd.tasks.solution import Solution

Ask = str | Sequence[str]

# The module for each class of solution. It loads on first use, as the tasks do.
KEYS = {
    "Derivatives": "derivatives",
    "Stationary": "optimisation",
    "SizedOptimum": "sized",
    "Dual": "duality",
    "Fitted": "iterations",
    "Unrolled": "formula",
}


def mark(solution: Solution, answer: Any, ask: Ask = (), tolerance: float | str | None = None) -> Marked:
    """With nothing asked, the answer is marked as the part that it is about."""
    key, scope, allowed = _key(solution), solution.worked.scope, read_tolerance(tolerance)
    names = parts_of(solution, ask)

    def judge(read: Read) -> Marked:
        if isinstance(answer, str) and not answer.strip():
            read(answer)  # which refuses it
        return key.judge(solution, answer, names if ask else (), Marker(scope, _remembering(read), allowed))

    verdict = marked(attempt(judge, scope))
    return verdict if verdict.parts else replace(verdict, parts=dict.fromkeys(names, verdict))


def parts_of(solution: Solution, ask: Ask = ()) -> tuple[str, ...]:
    """The names of the parts that are marked, given as a list or with commas."""
    parts = _key(solution).parts(solution)
    names = [name.strip().lower() for name in (ask.split(",") if isinstance(ask, str) else ask) if name.strip()]
    for name in names:
        if name not in parts:
            raise unknown("part", name, parts)
    return tuple(dict.fromkeys(names)) or parts[:1]


def _remembering(read: Read) -> Read:
    """A key may go over an answer several times, but each piece has one reading."""
    read_text = cache(read)
    return lambda source: read_text(source) if isinstance(source, str) else read(source)


def _key(solution: Solution) -> ModuleType:
    name = next(KEYS[kind.__name__] for kind in type(solution).__mro__ if kind.__name__ in KEYS)
    return import_module(f"{__name__}.{name}")
