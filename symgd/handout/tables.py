"""How a table's columns are aligned, and how it is made to fit a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from symgd.handout.breaking import ems
from symgd.handout.document import Grid
from symgd.language.wording import Prose, flat

Alignment = Literal["left", "center", "right"]
PADDING = 1.2  # ems between columns
NARROWEST = 8  # ems to which a column may be squeezed before the type shrinks instead


@dataclass(frozen=True)
class Fit:
    scale: float  # of the type
    widths: list[float]  # in ems of that type
    wraps: list[bool]


def alignments(grid: Grid) -> list[Alignment]:
    """Decimals to the right, words to the left, and formulas in the centre."""

    def alignment(cells: list[Prose]) -> Alignment:
        if all(set(flat(cell)) <= set("0123456789.e−-–…⋮≈ ") for cell in cells):
            return "right"
        return "left" if any(isinstance(part, str) for cell in cells for part in cell) else "center"

    return [alignment([row[k] for row in grid.rows]) for k in range(len(grid.header))]


def fit(grid: Grid, room: float) -> Fit:
    natural = [max(1, *map(_ems, column)) for column in zip(grid.header, *grid.rows, strict=True)]
    scale = min(1, room / sum(min(width, NARROWEST) + PADDING for width in natural))
    widths = capped(natural, room / scale - PADDING * len(natural), NARROWEST)
    return Fit(scale, widths, [width < whole for width, whole in zip(widths, natural, strict=True)])


def capped(widths: Sequence[float], room: float, narrowest: float) -> list[float]:
    """The widths, with the largest cut down until all of them fit in `room`."""
    cap = 0.0
    for k, width in enumerate(sorted(widths)):
        cap = min(width, max(narrowest, room / (len(widths) - k)))
        room -= cap
    return [min(width, cap) for width in widths]


def _ems(cell: Prose) -> float:
    return sum(0.54 * len(part) if isinstance(part, str) else ems(part) for part in cell)
