"""Flat plots: a function's contours or its graph, the feasible set, and the series over them."""

from __future__ import annotations

from decimal import Decimal
from math import floor, log10

import numpy as np
import sympy as sp

from symgd.handout.figures.axes import Frame, border, frame, numeral, round_numbers
from symgd.handout.figures.lines import clipped, evenly, level_lines, positive_region, runs
from symgd.handout.figures.page import GREY, INK, Key, Page, Pen, beside
from symgd.handout.figures.series import BLUE, draw_arrows, draw_series, line_key
from symgd.handout.figures.values import Array, Grid, finite, is_inequality, points, slack, unbroken, values
from symgd.handout.figures.view import has_contours, view_of
from symgd.language import say
from symgd.steps.figures import Figure, Label

NODES = 120  # along each side of the grid
LEVELS = 11
MOST_TOUCHING = 2  # contours through marked points
SHADE, CONTOUR, TOUCHING = Pen("", fill="#e2ecdf"), Pen("#9aa5b1", 0.5), Pen(BLUE, 1.0, (4, 2))
BOLD, LIGHT, OPEN = Pen(INK, 1.7), Pen(INK, 0.6), Pen(INK, 0.7, (2, 2))
Labelled = list[tuple[Label, list[Array]]]


def plane(page: Page, figure: Figure) -> None:
    box = frame(page, figure, view_of(figure), ruled=not has_contours(figure))
    if has_contours(figure):
        _landscape(page, figure, box)
    else:
        if figure.function is not None:
            _graph(page, figure, box)
        draw_series(page, figure, box)
    border(page, box)
    page.finish(box.corner[1] + 30)


def _landscape(page: Page, figure: Figure, box: Frame) -> None:
    grid = box.view.grid(figure, NODES)
    _region(page, figure, grid, box)
    touching, contours = _contours(page, figure, grid, box)
    edges = _boundaries(page, figure, grid, box)
    draw_arrows(page, figure, box)
    draw_series(page, figure, box)
    for label, lines in edges:
        _name_beside(page, label, lines)
    for label, lines in touching:
        page.place(page.text(label, 8, BLUE), _stops(lines))
        page.keep_off(lines)
    for k, (label, lines) in enumerate(contours):
        stops = _stops(lines)
        page.place(page.text(label, 7, GREY), np.roll(stops, k * len(stops) // 7, axis=0))


def _stops(lines: list[Array]) -> Array:
    """Places for a label along some lines, from the middle of the longest outwards."""
    stops = sorted((evenly(line, 12) for line in lines), key=len, reverse=True)
    ordered = [line[np.abs(np.arange(len(line)) - len(line) / 2).argsort(kind="stable")] for line in stops[:4]]
    return np.concatenate([np.empty((0, 2)), *ordered])


def _name_beside(page: Page, label: Label, lines: list[Array]) -> None:
    text = page.text(label, 8.5)
    stops = max((evenly(line, 9) for line in lines), key=len, default=np.empty((0, 2)))
    if len(stops) > 2 and text.width < 130:
        normals = np.gradient(stops, axis=0)[:, ::-1] * [1, -1]
        page.place(text, np.r_[beside(text, stops, -normals), beside(text, stops, normals)])


def _shade(page: Page, outlines: list[Array]) -> None:
    swatch = np.array([[-9, -4], [9, -4], [9, 4], [-9, 4]])
    page.stroke(outlines, SHADE)
    if outlines:
        page.keys.append(
            Key(say("drawing.feasible"), lambda at: page.stroke([at + swatch], Pen(GREY, 0.3, (), SHADE.fill)))
        )


def room(figure: Figure, grid: Grid) -> Array:
    """About how many cells each node lies inside all the inequalities, which keeps the region's corners sharp."""
    slacks = [slack(relation, grid) for relation in figure.constraints if is_inequality(relation)]
    depths = [s / (np.nan_to_num(np.hypot(*np.gradient(s)), nan=1) + 1e-100) for s in slacks]
    return np.min([np.full(next(iter(grid.values())).shape, 1e9), *depths], axis=0)


def _region(page: Page, figure: Figure, grid: Grid, box: Frame) -> None:
    if any(map(is_inequality, figure.constraints)) and not any(r.rel_op == "==" for r in figure.constraints):
        _shade(page, box.lines(positive_region(room(figure, grid))))


def feasible_parts(lines: list[Array], depths: Array) -> list[Array]:
    """The parts of lines in the unit square that satisfy the inequalities, given their `room` on a grid."""
    nodes = [(line * (len(depths) - 1)).round().astype(int) for line in lines]
    return [
        part for line, at in zip(lines, nodes, strict=True) for part in runs(line, depths[at[:, 1], at[:, 0]] > -0.8)
    ]


def _boundaries(page: Page, figure: Figure, grid: Grid, box: Frame) -> Labelled:
    """Each constraint's boundary, which is bold along the feasible set if it is an equation or is active."""
    depths, edges, pens = room(figure, grid), [], set()
    for relation in figure.constraints:
        (lines,) = level_lines(slack(relation, grid), [0])
        pen = OPEN if relation.rel_op in ("<", ">", "!=") else LIGHT
        page.stroke(box.lines(lines), pen)
        if relation.rel_op == "==" or relation in figure.active:
            page.stroke(box.lines(feasible_parts(lines, depths)), pen := BOLD)
        pens |= {pen} if lines else set()
        page.keep_off(box.lines(lines))
        edges.append((sp.Eq(*relation.args, evaluate=False), box.lines(lines)))
    bold, light = ("active", "inactive") if figure.active else ("constraint", "boundary")
    for pen, name in ((BOLD, bold), (LIGHT, light), (OPEN, "excluded")):
        if pen in pens:
            line_key(page, say(f"drawing.{name}"), pen)
    return edges


def _levels(heights: Array) -> list[Decimal]:
    """Round levels: evenly spaced, unless that would crowd them all into the steepest corner."""
    heights = heights[np.isfinite(heights)][::7]
    if not len(heights) or np.ptp(heights) <= 1e-11 * np.abs(heights).max():
        return []
    low, lower, upper, high = np.quantile(heights, [0, 0.25, 0.75, 1])
    if upper - lower > (high - low) / 5 and lower - low > (high - low) / 6 < high - upper:
        return round_numbers(low, high, LEVELS + 5)
    rough = np.unique(np.quantile(heights, (1 - np.cos(np.linspace(0.2, np.pi - 0.3, LEVELS))) / 2))
    gaps = np.minimum(np.diff(rough, prepend=-np.inf), np.diff(rough, append=np.inf)).clip(max=high - low)
    return sorted(
        {Decimal(f"{round(level, -floor(log10(gap * 0.7))):.12g}") for level, gap in zip(rough, gaps, strict=True)}
    )


def _contours(page: Page, figure: Figure, grid: Grid, box: Frame) -> tuple[Labelled, Labelled]:
    """Draw the contours. Return those through the constrained optima, and the rest, to be labelled last."""
    heights = unbroken(figure.function, grid)
    optima = [finite(points(s.pairs))[:1] for s in figure.series if s.style in ("best", "worst") and figure.arrows]
    exact = [float(v) for at in optima for v in values(figure.function, dict(zip(figure.axes, at.T, strict=True)))]
    exact = [level for level in exact[:MOST_TOUCHING] if np.isfinite(level)]
    levels = _levels(heights)
    for level in exact if levels else ():
        levels = sorted(sorted(levels, key=lambda other: abs(float(other) - level))[1:])
    traced = [box.lines(lines) for lines in level_lines(heights, [*exact, *map(float, levels)])]
    touching, others = traced[: len(exact)], traced[len(exact) :]
    page.stroke([line for lines in others for line in lines], CONTOUR)
    page.stroke([line for lines in touching for line in lines], TOUCHING)
    if any(touching):
        line_key(page, say("drawing.touching"), TOUCHING)
    return (
        [(numeral(Decimal(f"{round(level, 12):.4g}")), lines) for level, lines in zip(exact, touching, strict=True)],
        [(numeral(level), lines) for level, lines in zip(levels, others, strict=True)],
    )


def _graph(page: Page, figure: Figure, box: Frame) -> None:
    """The graph, which is bold over the feasible set. It passes through the marked points, so that cusps are sharp."""
    across = np.concatenate([box.view.across(), *(finite(points(s.pairs))[:30, 0] for s in figure.series)])
    across = np.unique(across.clip(box.view.low[0], box.view.high[0]))
    grid = {figure.axes[0]: across}
    unit = box.view.unit(np.c_[across, unbroken(figure.function, grid)])
    allowed = np.full(len(across), True)
    for relation in figure.constraints:
        if relation.rel_op != "!=":
            allowed &= is_inequality(relation) & (slack(relation, grid) >= 0)
    if not allowed.all():
        bands = [(part[0, 0], part[-1, 0]) for part in runs(unit, allowed)]
        _shade(page, box.lines(np.array([[a, 0], [b, 0], [b, 1], [a, 1]]) for a, b in bands))
        page.stroke(box.lines(clipped(unit)), Pen(GREY, 0.7, (3, 2)))
    page.stroke(box.lines(line for part in runs(unit, allowed) for line in clipped(part)), Pen(INK, 1.4))
