"""The commands on sheets."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from symgd.cli import DONE, UNDECIDED
from symgd.course import library


def build_command(
    sheet: str,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a file; its extension picks the format.")
    ] = None,
) -> None:
    """Build a handout from a sheet file, or from a ready-made sheet by its name."""
    from symgd.course.sheet import load
    from symgd.handout import render

    loaded = load(library.find(sheet))
    if output:
        loaded.save(output)
    else:
        print(render(loaded.document(), ".txt"), end="")
    sys.exit(DONE if all(problem.solution.decided for problem in loaded.problems if problem.task) else UNDECIDED)


def list_command() -> None:
    """List the ready-made sheets."""
    for name, path in library.sheets().items():
        print(f"{name:24}{library.title(path)}")


def copy_command(name: str, folder: Annotated[Path, typer.Argument()] = Path()) -> None:
    """Copy a ready-made sheet and its data into a folder."""
    print(*library.copy(name, folder), sep="\n")
