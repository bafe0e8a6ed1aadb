"""Figures as data: what to draw, never how."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symgd.language import Phrase

Pairs = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Series:
    """Points in the plane. `style` is "points", "best" (marked points), "path" (joined points) or "line"."""

    pairs: Pairs
    label: Phrase | str = ""
    style: str = "points"


@dataclass(frozen=True)
class Figure:
    """A plot. With a `function` of one variable it shows its graph, and of two its contours, under the series."""

    caption: Phrase
    axes: tuple[Phrase | sp.Basic | str, Phrase | sp.Basic | str]
    series: tuple[Series, ...] = ()
    function: sp.Expr | None = None  # of the symbols in `axes`
    constraints: tuple[sp.Basic, ...] = ()
    logarithmic: bool = False
