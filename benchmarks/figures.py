"""The time and the size of each kind of figure, and matplotlib's for plain contours if it is installed."""

from importlib.util import find_spec
from io import BytesIO

import numpy as np
from timing import best_of, report

import symgd
from symgd.handout.document import Picture
from symgd.handout.figures import draw


def pictures(solution):
    return [Picture(figure, [], solution.worked.scope, "en") for figure in solution.worked.figures]


def with_matplotlib():
    from matplotlib.figure import Figure

    x, y = np.meshgrid(*[np.linspace(-2, 2, 120)] * 2)
    axes = Figure(figsize=(4.7, 3.9)).subplots()
    axes.clabel(axes.contour(x, y, x * y + 1, 11))
    axes.contour(x, y, x**2 + y**2, [1])
    axes.figure.savefig(svg := BytesIO(), format="svg")
    return svg.getvalue()


def measure(what, run, target=""):
    report(what, f"{best_of(run, 5) * 1000:.0f} ms, {len(run()) / 1000:.0f} kB", target)


def main():
    contours, surface = pictures(symgd.extrema("x y + 1", subject_to=["x^2 + y^2 = 1"]))
    kinds = {
        "contours touching a circle": contours,
        "a surface": surface,
        "a feasible region": pictures(symgd.maximize("3x + 2y", subject_to=["x + y <= 4", "x >= 0", "y >= 0"]))[0],
        "a graph": pictures(symgd.critical_points("x^3 - 3x"))[0],
        "a descent": pictures(symgd.descend("x^2 + 10 y^2", start={"x": 5, "y": 1}, rate=0.001, steps=5000))[0],
    }
    for what, picture in kinds.items():
        measure(f"SVG of {what}", lambda picture=picture: draw(picture), "under 50 ms")
    if find_spec("matplotlib"):
        measure("matplotlib, SVG of contours and a circle", with_matplotlib)


if __name__ == "__main__":
    main()
