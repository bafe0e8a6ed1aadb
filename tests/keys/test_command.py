"""Checking an answer to a problem from the shell."""

import json

import pytest

from symgd.cli import main

LAGRANGE = ["maximize", "x y", "--subject-to", "x + y = 6"]
DESCENT = ["descend", "x^2", "--start", "x=10", "--rate", "0.1", "--steps", "3"]


def run(arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([*LAGRANGE, "--check", "x = 3 y = 3"], 0, "Correct"),
        ([*LAGRANGE, "--check", "-1, 7"], 1, "not stationary"),
        ([*LAGRANGE, "--check", "(3, 3)", "--ask", "points", "--ask", "multipliers"], 1, "the multipliers"),
        ([*LAGRANGE, "--check", "9.05", "--tolerance", "1%"], 0, "Correct"),
        ([*LAGRANGE, "--check", ""], 2, "cannot be read"),
        ([*LAGRANGE, "--ask", "value"], 2, "--check"),
        ([*DESCENT, "--check", "8, 6.4, 5.12"], 0, "Correct"),
        ([*DESCENT, "--check", "17.28"], 1, "uphill"),
    ],
)
def test_the_verdict_is_printed_and_is_the_exit_code(arguments, code, words, capsys):
    assert run(arguments) == code
    assert words in "".join(capsys.readouterr())


def test_the_verdict_as_json(capsys):
    assert run([*DESCENT, "--check", "17.28", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["mistake"] == "stepped uphill"
