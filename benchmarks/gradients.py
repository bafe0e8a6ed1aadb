"""Derived gradients: their NumPy code against hand-written NumPy, and the time that deriving them takes."""

import time
import tracemalloc

import numpy as np
from scipy.special import expit
from timing import report

import symgd

ROWS, FEATURES, ROUNDS = 100_000, 100, 40
MATRIX, BY_ROWS = "X in R^(n×d), w in R^d, y in R^n", "X_i in R^d, w in R^d"


def least_squares(X, w, y):
    return 2 * (X.T @ (X @ w - y))


def logistic(X, w, y):
    return X.T @ (expit(X @ w) - y)


def logistic_by_margin(X, w, y):
    return -(X.T @ (y * expit(-y * (X @ w))))


CASES = {
    "least squares, as a norm": ("||X w - y||^2", MATRIX, least_squares),
    "least squares, as a sum": ("sum_{i=1}^n (w^T X_i - y_i)^2", BY_ROWS, least_squares),
    "logistic, as a sum": (
        "-sum_{i=1}^n (y_i log(sigmoid(w^T X_i)) + (1 - y_i) log(1 - sigmoid(w^T X_i)))",
        BY_ROWS,
        logistic,
    ),
    "logistic, with matrices": ("-y^T log(sigmoid(X w)) - (1 - y)^T log(1 - sigmoid(X w))", MATRIX, logistic),
    "logistic, by the margin": ("sum_{i=1}^n log(1 + exp(-y_i w^T X_i))", BY_ROWS, logistic_by_margin),
}


def seconds(function, values):
    start = time.process_time()
    function(**values)
    return time.process_time() - start


def peak_megabytes(function, values):
    tracemalloc.start()
    function(**values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    rng = np.random.default_rng(0)
    values = {
        "X": rng.normal(size=(ROWS, FEATURES)),
        "w": rng.normal(size=FEATURES) / 10,
        "y": rng.integers(0, 2, ROWS).astype(float),
    }
    symgd.gradient("||w||^2", where="w in R^d").lambdify()
    for name, (f, where, by_hand) in CASES.items():
        start = time.process_time()
        derived = symgd.gradient(f, wrt="w", where=where).lambdify()
        report(f"{name}: derive, check and compile", f"{time.process_time() - start:.2f} s")
        np.testing.assert_allclose(derived(**values)[0], by_hand(**values), rtol=1e-9)
        ours, theirs = np.min([[seconds(derived, values), seconds(by_hand, values)] for _ in range(ROUNDS)], axis=0)
        report(f"{name}: time against hand-written NumPy", f"{ours / theirs:.2f}x", "at most 1.2x")
        report(f"{name}: peak memory beside the data", f"{peak_megabytes(derived, values):.1f} MB", "no n × n matrix")


if __name__ == "__main__":
    main()
