"""The commands that mark."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from symgd.cli import BAD_INPUT, DONE, INCORRECT, UNDECIDED
from symgd.marking.answers import check

CODES = {"correct": DONE, "incorrect": INCORRECT, "unreadable": BAD_INPUT, "review": UNDECIDED}


def check_command(answer: str, expected: Annotated[str, typer.Option(help="The key.")], where: str = "") -> None:
    """Check an answer against a key."""
    verdict = check(answer, expected, where)
    print(verdict)
    sys.exit(CODES[verdict.status])
