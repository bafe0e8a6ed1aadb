"""The slips in the two lessons, as homework."""

from pathlib import Path

import pytest

import symgd


@pytest.fixture(scope="module")
def first_step():
    data = Path(__file__).parents[2] / "derivations" / "bmi.csv"
    start = {"theta0": 1, "theta1": 1}
    model = "charges = theta0 + theta1 bmi"
    return symgd.fit(model, data, method="gd", loss="half-mse", start=start, rate=0.0015, steps=1, decimals=2)


@pytest.fixture(scope="module")
def circle():
    return symgd.extrema("x y + 1", subject_to=["x^2 + y^2 = 1"])


def assert_says(verdict, words):
    assert not verdict
    assert words in verdict.message


def test_a_fifteenth_shown_as_a_tenth(first_step):
    assert_says(first_step.check("θ₀ = 14.58, θ₁ = 421.71"), "1/15 was taken as 0.1")
    working = "θ₀ = 1 - 0.0015 · 0.1 · (-90555) = 10.06, θ₁ = 281.47"
    assert_says(first_step.check(working), "gives 14.58, not the printed 10.06")


def test_a_minus_in_the_model(first_step):
    assert_says(first_step.check("h = θ₀ − θ₁x"), "The sign differs from the model used")


def test_the_gradient_of_half_the_mean_for_that_of_the_sum():
    solution = symgd.gradient("J = sum_{i=1}^m (θ0 + θ1 x_i - y_i)^2", wrt=["θ0", "θ1"])
    answer = "(1/m) Σ (h - y_i), (1/m) Σ (h - y_i) x_i, where h = θ0 + θ1 x_i"
    assert_says(solution.check(answer), "factor of 2m")


def test_a_constraint_that_no_point_satisfies(circle):
    assert_says(circle.check("y = 2λx, x = 2λy, x² + y² + 1 = 0"), "No point is feasible")


def test_a_dropped_multiplier(circle):
    assert_says(circle.check("y = 2x, x = 2y"), "λ was dropped")


def test_the_signs_of_a_maximum():
    solution = symgd.minimize("x^2 + y^2", subject_to=["x + y >= 1"])
    assert_says(solution.check("∇f + u∇g = 0, g ≥ 0, u ≥ 0"), "Those signs are for a maximum")


def test_dual_ascent_does_not_always_converge():
    run = symgd.descend("x^2 + 1", start={"x": 0}, subject_to=["x >= 1"], rate=5, steps=30)
    assert_says(run.check("Dual ascent always converges"), "only for a suitable step. This run has not converged")
