"""Losses with kinks, and points at which the curvature is no guide."""

from itertools import combinations

import numpy as np
import pytest

import symgd

X = np.random.default_rng(3).uniform(0, 9, 15)
Y = 2 + X / 2 + np.random.default_rng(4).standard_t(2, 15)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e7])
@pytest.mark.parametrize(
    ("loss", "cost"),
    [("abs(r)", np.abs), ("max(0.9 (y - yhat), 0.1 (yhat - y))", lambda r: np.maximum(-0.9 * r, 0.1 * r))],
)
def test_the_best_line_is_the_best_through_two_rows(loss, cost, unit):
    y = unit * Y
    lines = [np.polyfit(X[[i, j]], y[[i, j]], 1) for i, j in combinations(range(len(X)), 2)]
    b, a = min(lines, key=lambda line: cost(np.polyval(line, X) - y).mean())
    found = symgd.fit("y = a + b x", {"x": X, "y": y}, loss=loss)
    assert (found.status, found.answer) == ("optimal", pytest.approx({"a": a, "b": b}))
    assert "linear program" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("options", "cost"),
    [
        ({"loss": "max(0, abs(r) - 1)"}, lambda r, b: np.maximum(0, abs(r) - 1).mean(1)),
        ({"loss": "max(0, 1 - y yhat)"}, lambda r, b: np.maximum(0, 1 - Y * (r + Y)).mean(1)),
        ({"loss": "abs(r)", "penalty": "2 abs(b)"}, lambda r, b: abs(r).mean(1) + 2 * abs(b)),
    ],
)
def test_no_slope_on_a_grid_is_better(options, cost):
    found, b = symgd.fit("y = b x", {"x": X, "y": Y}, **options), np.linspace(-3, 3, 60_001)
    assert found.status == "optimal"
    assert 0 <= cost(np.outer(b, X) - Y, b).min() - found.loss + 1e-12 < 1e-3


def test_a_kinked_loss_that_is_not_convex_is_not_called_optimal():
    assert symgd.fit("y = a + b x", {"x": X, "y": Y}, loss="min(abs(r), 1)").status == "undecided"


@pytest.mark.parametrize(
    ("f", "start", "is_minimum"),
    [
        ("-abs(x)", [0], False),
        ("x^3", [0], False),
        ("1 + x^2 - y^4", [1, 0], False),
        ("x^2 - abs(y)", [1, 0], False),
        ("x^4", [0], True),
        ("abs(x - 1) + abs(y)", [3, 1], True),
    ],
)
def test_a_level_point_is_a_minimum_only_if_nothing_falls_away(f, start, is_minimum):
    run = symgd.descend(f, start)
    assert run.converged is is_minimum
    assert ("not a minimum" in str(run)) is not is_minimum
