"""Problems with symbolic parameters, and running out of time."""

from __future__ import annotations

from collections.abc import Sequence

from symgd import deadline
from symgd.algebra.decide import Depends
from symgd.solving.conclude import Conclusion
from symgd.solving.problem import Problem
from symgd.solving.report import Report, solve
from symgd.steps import Step, say


def solve_by_cases(problem: Problem, senses: Sequence[int]) -> Report:
    report = Report(problem)
    try:
        solve(report, senses)
    except (deadline.OutOfTime, Depends):
        report.gathering.complete = False
        report.steps.append(Step(reason=say("proof.out_of_time")))
        report.conclusions = {sense: Conclusion("undecided") for sense in senses}
    return report
