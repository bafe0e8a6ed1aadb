"""The ways in which a run may be done by hand: right ones, which differ in rounding, and known wrong ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symgd.language import Phrase, say
from symgd.marking.verdict import Verdict, correct, review, worst
from symgd.notation.tree import Name, Node, Num, bare, walk
from symgd.numeric.source import Array
from symgd.tasks.keys.marker import Marker, once
from symgd.tasks.runs import Fitted, Run

MOST_WORK = 200_000  # steps times rows, beyond which nobody does a run by hand
MOST_STEPS = 1_000
NOISE = 1e-11  # of floating point, as a share of the largest number in a run
Path = dict[int, Array]  # the parameters after each step
Slope = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Way:
    """A way to do the run, as the arguments of `rerun`. A wrong one has a name."""

    solution: Fitted
    changes: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    why: Phrase | None = None
    done: dict[int | None, Path] = field(default_factory=dict)

    def paths(self, places: int) -> Iterator[Path]:
        """The run as set, at full precision, and rounded at each step to `places` decimals or a few more."""
        run = self.solution
        if not self.changes:
            yield (
                dict(zip(map(int, run.iterate_steps), run.iterates, strict=True))
                if isinstance(run, Run)
                else {0: run.point}
            )
        if isinstance(run, Run) and _is_by_hand(run):
            for decimals in dict.fromkeys((run.plan.decimals, None, *range(max(places, 1), min(places + 4, 9)))):
                if decimals not in self.done:
                    self.done[decimals] = dict(
                        enumerate(run.rerun(**self.changes, decimals=decimals, steps=last_step(run)))
                    )
                yield self.done[decimals]


def last_step(solution: Fitted) -> int:
    return int(solution.iterate_steps[-1]) if isinstance(solution, Run) else 0


def _is_by_hand(run: Run) -> bool:
    return 0 < last_step(run) <= MOST_STEPS and last_step(run) * run.rows * len(run.names) <= MOST_WORK


@once
def ways(solution: Fitted) -> list[Way]:
    """The right way, and then the wrong ones."""
    wrong = _mistakes(solution) if isinstance(solution, Run) and _is_by_hand(solution) else ()
    return [Way(solution), *(Way(solution, changes, name, why) for name, why, changes in wrong)]


def _scaled(factor: float) -> dict[str, Any]:
    return {"slope": lambda slope, w: factor * slope(w)}


def _mistakes(run: Run) -> Iterator[tuple[str, Phrase, dict[str, Any]]]:
    plan, size = run.plan, len(run.names)
    yield "stepped uphill", say("run.uphill"), _scaled(-1)
    if plan.rate and plan.formula is None and plan.schedule == "fixed":
        yield "rate left out", say("run.no_rate"), {"rate": 1.0}
        if plan.method == "gd" and 1 < size <= 20:
            why = say("run.in_turn", first=Name(run.names[0]), second=Name(run.names[1]))
            yield "not simultaneous", why, {"slope": lambda slope, w: _in_turn(slope, w, plan.rate)}
    if "momentum" in plan.method:
        yield "momentum left out", say("run.no_momentum"), {"momentum": 0.0}
    if not run.rows:
        return
    if plan.batch or plan.batches is not None:
        other = "dataset" if plan.average_over == "batch" else "batch"
        yield "wrong divisor", say(f"run.over_{other}", rows=run.rows), {"average_over": other}
    counts = sorted({run.rows, plan.batch or run.rows, *map(len, plan.batches or ())} - {1})
    for factor in dict.fromkeys(
        Fraction(n) ** k * two for n in (1, *counts) for k in (1, -1) for two in (1, 2, Fraction(1, 2))
    ):
        if factor != 1:
            yield "wrong divisor", say("run.divisor", factor=sp.Rational(factor)), _scaled(float(factor))
    for n, short in ((n, round(1 / n, places)) for n in counts for places in (1, 2)):
        if short and short != 1 / n:
            yield "wrong divisor", say("run.short_divisor", exact=sp.Rational(1, n), short=short), _scaled(short * n)
    for k in range(1, min(size, 4)):
        signs = np.where(np.arange(size) == k, -1.0, 1.0)
        yield "sign", say("run.model_sign", name=Name(run.names[k])), {"slope": lambda slope, w, s=signs: slope(s * w)}


def _in_turn(slope: Slope, w: Array, rate: float) -> Array:
    """The slopes that are used when each parameter is updated before the next one's slope is worked out."""
    used = np.zeros_like(w)
    for k in range(len(w)):
        used[k] = slope(w - rate * used)[k]
    return used


def places_in(nodes: Sequence[Node]) -> int:
    """The most decimals that any of the numbers has."""
    return max((_digits(part)[0] for part in walk(tuple(nodes)) if isinstance(part, Num)), default=0)


def _digits(number: Num) -> tuple[int, int]:
    """Its decimal places, and its significant digits."""
    _, digits, exponent = Decimal(number.text).as_tuple()
    return max(0, -int(exponent)), len(digits)


def agreement(typed: Sequence[Node], values: Sequence[float], scale: float, marker: Marker) -> Verdict:
    """Numbers are right as the notation says, or if all are rounded to a fixed number of decimals, two or more."""
    if not np.all(np.isfinite(values)):
        return marker.same(Num("0"), sp.oo)
    return worst(_one(node, value, scale, _is_fine(typed), marker) for node, value in zip(typed, values, strict=True))


def _is_fine(typed: Sequence[Node]) -> bool:
    sizes = [_digits(part) for part in walk(tuple(typed)) if isinstance(part, Num)]
    return any(digits >= 3 or min(places, digits) >= 2 for places, digits in sizes)


def _one(node: Node, value: float, scale: float, is_fine: bool, marker: Marker) -> Verdict:
    number = marker.scalar(node)
    gap = abs(float(number) - value) if number.is_real and abs(number) < 1e300 else np.inf
    if gap <= NOISE * scale:
        return correct("rounded" if gap else "proved")
    verdict = marker.same(node, sp.Rational(Fraction(f"{value:.15g}")))
    is_plain = sum(isinstance(part, Num) for part in walk(bare(node))) == 1
    if verdict or not is_plain or gap > 0.5 * 10.0 ** -max(places_in([node]), 2) + NOISE * scale:
        return verdict
    return correct("rounded") if is_fine else review(say("doubt.few_digits", digits=3))
