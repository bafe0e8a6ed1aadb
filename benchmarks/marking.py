"""Marking one answer, parsing included, beside Math-Verify: pip install "math-verify[antlr4_13_2]"

Both mark the same pairs in turn, once each, so that no cache has seen a pair before it is timed.
"""

import json
import statistics
import time
from pathlib import Path

from timing import report

import symgd

PAIRS = Path(__file__).parents[1] / "tests" / "cases" / "answers.jsonl"
WARM_UP = [("(a + 7)^2", "a^2 + 14a + 49"), (r"\frac{7}{9}", "0.5"), ("(7, 9)", "(9, 7)"), ("a = 7", "2a = 14")]


def ours(key, answer):
    return bool(symgd.check(answer, key))


def theirs(key, answer):
    from math_verify import parse, verify

    return verify(parse(f"${key}$"), parse(f"${answer.strip('$')}$"))


def for_math_verify(row):
    """Its parser wants LaTeX, so it is given the key in that form. The answer stays as the student typed it."""
    import sympy

    key = symgd.parse(row["expected"])
    return sympy.latex(key, ln_notation=True), row["answer"]


def timed(mark, key, answer):
    start = time.perf_counter()
    verdict = mark(key, answer)
    return time.perf_counter() - start, verdict


def main():
    rows = [json.loads(line) for line in PAIRS.read_text("utf-8").splitlines()]
    for pair in WARM_UP:
        ours(*pair), theirs(*pair)
    runs = [(timed(ours, row["expected"], row["answer"]), timed(theirs, *for_math_verify(row))) for row in rows]
    medians = []
    for name, results in zip(("symgd", "Math-Verify"), zip(*runs, strict=True), strict=True):
        times, verdicts = zip(*results, strict=True)
        right = sum(verdict == row["same"] for verdict, row in zip(verdicts, rows, strict=True))
        accepted = sum(verdict and not row["same"] for verdict, row in zip(verdicts, rows, strict=True))
        medians.append(statistics.median(times))
        report(f"{name}: right verdicts, and wrong answers accepted", f"{right} of {len(rows)}, {accepted}")
        report(f"{name}: median and slowest time", f"{medians[-1] * 1e3:.2f} ms, {max(times) * 1e3:.0f} ms")
    report("Math-Verify's median over symgd's", f"{medians[1] / medians[0]:.1f}x", "10x")


if __name__ == "__main__":
    main()
