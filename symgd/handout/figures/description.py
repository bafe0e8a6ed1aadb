"""A figure in words: its axes, its constraints, and where its points lie and its lines run."""

from __future__ import annotations

from collections.abc import Iterator

from symgd.handout.figures.values import Array, finite, points
from symgd.handout.figures.view import has_contours, view_of
from symgd.language import Phrase, say
from symgd.notation.tree import Node, Seq
from symgd.notation.written import decimal
from symgd.steps.figures import Figure, Series

MOST_LISTED = 8  # points of a series


def _number(value: float, digits: int = 4) -> Node:
    return decimal(float(value), digits)


def _point(pair: Array) -> Node:
    return Seq("(", tuple(map(_number, pair)))


def _series(series: Series) -> Iterator[Phrase]:
    pairs = finite(points(series.pairs))
    if not len(pairs):
        return
    if series.style in ("path", "line"):
        name = series.label or say(f"drawing.{series.style}")
        yield say("description.joined", name=name, first=_point(pairs[0]), last=_point(pairs[-1]))
    elif len(pairs) <= MOST_LISTED:
        yield say("description.listed", name=series.label or say("drawing.points"), points=tuple(map(_point, pairs)))
    else:
        low, high = _point(pairs.min(axis=0)), _point(pairs.max(axis=0))
        yield say("description.cloud", name=series.label or say("drawing.points"), count=len(pairs), low=low, high=high)


def description(figure: Figure) -> list[Phrase]:
    view = view_of(figure)
    kind = "surface" if figure.height is not None else "contours" if has_contours(figure) else "graph"
    axes = {"across": figure.axes[0], "left": _number(view.low[0], 3), "right": _number(view.high[0], 3)}
    arrows = tuple(dict.fromkeys(arrow.label for arrow in figure.arrows))
    sentences = [
        figure.function is not None and say(f"description.{kind}", function=figure.function),
        say("description.logarithmic" if view.logarithmic else "description.axes", up=figure.axes[1], **axes),
        figure.constraints and say("description.constraints", constraints=figure.constraints),
        figure.active and say("description.active", constraints=figure.active),
        *(sentence for series in figure.series for sentence in _series(series)),
        *(say("description.curve", name=c.label or say("drawing.line"), function=c.function) for c in figure.curves),
        arrows and say("description.arrows", arrows=arrows),
    ]
    return [sentence for sentence in sentences if isinstance(sentence, Phrase)]
