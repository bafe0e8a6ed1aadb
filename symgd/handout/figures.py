"""Figures, drawn as SVG."""

from __future__ import annotations

from io import BytesIO
from typing import Any

import numpy as np
import sympy as sp
from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from symgd.handout.document import Picture
from symgd.language.wording import plain
from symgd.steps.figures import Figure

STYLES: dict[str, dict[str, Any]] = {
    "points": {"marker": "o", "linestyle": "", "color": "black", "markerfacecolor": "white"},
    "best": {"marker": "o", "linestyle": "", "color": "black"},
    "path": {"marker": "o", "markersize": 3},
    "line": {},
}


def draw(picture: Picture) -> bytes:
    figure = picture.figure
    with rc_context({"svg.hashsalt": "symgd", "text.parse_math": False}), np.errstate(all="ignore"):
        canvas = Canvas(figsize=(4.8, 3.6), layout="constrained")
        axes = canvas.subplots()
        if figure.function is not None:
            _landscape(axes, figure)
        for series in figure.series:
            axes.plot(
                *np.transpose(series.pairs),
                label=plain(series.label, picture.scope, picture.language),
                **STYLES[series.style],
            )
        across, up = (plain(label, picture.scope, picture.language) for label in figure.axes)
        axes.set(xlabel=across, ylabel=up, yscale="log" if figure.logarithmic else "linear")
        if any(series.label for series in figure.series):
            axes.legend(fontsize="small")
        canvas.savefig(svg := BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _landscape(axes: Any, figure: Figure) -> None:
    """The graph or the contours of the function, with the constraints, in a view that holds every point."""
    points = np.array([pair for series in figure.series for pair in series.pairs] or [(0, 0)], float)
    centre, reach = (points.max(0) + points.min(0)) / 2, max(float(np.ptp(points, axis=0).max()), 1.0)
    x, y = (np.linspace(c - reach, c + reach, 160) for c in centre)
    if not figure.function.has(figure.axes[1]):  # type: ignore[union-attr]
        axes.plot(x, sp.lambdify(figure.axes[0], figure.function, "numpy")(x) + 0 * x, color="black")
        return
    grid = np.meshgrid(x, y)

    def heights(e: sp.Expr) -> Any:
        return sp.lambdify(figure.axes, e, "numpy", dummify=True)(*grid) + 0 * grid[0]

    axes.contour(x, y, heights(figure.function), 14, colors="0.65", linewidths=0.7)
    for constraint in figure.constraints:
        axes.contour(x, y, heights(constraint.lhs - constraint.rhs), [0], colors="black", linewidths=1.6)
