"""The loop that every method shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
from numpy.typing import NDArray

from symgd.numeric.methods import Method

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Iteration:
    before: dict[str, Array]  # the method's state, with the parameters under "w"
    slope: Array
    after: dict[str, Array]  # before any rounding
    w: Array


def half_up(value: float, decimals: int) -> float:
    """Round as a person does, ignoring the noise in a float's last digits."""
    return (
        float(Decimal(f"{value:.13g}").quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP))
        if abs(value) < 1e12
        else value
    )


def run(
    method: Method,
    slope: Callable[[Array, int], Array],
    start: Array,
    rate: float,
    momentum: float,
    steps: int,
    decimals: int | None,
) -> tuple[list[Iteration], str]:
    """The iterations, and why they stopped."""
    state = {name: np.zeros_like(start) for name in method.trees} | {"w": start}
    iterations = []
    with np.errstate(all="ignore"):
        for k in range(steps):
            g = slope(state["w"], k)
            after = dict(zip(state, method.update(g, rate, momentum, *state.values()), strict=True))
            if not np.all(np.abs(after["w"]) < 1e100):
                return iterations, "diverged"
            w = after["w"] if decimals is None else np.array([half_up(v, decimals) for v in after["w"]])
            iterations.append(Iteration(state, g, after, w))
            state = after | {"w": w}
    return iterations, "step_limit"
