"""Sheets: problems and prose in a TOML file."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from symgd.errors import InputError, unknown, within
from symgd.handout import save
from symgd.handout.document import Document
from symgd.handout.layout import Entry, Style, lay_out
from symgd.tasks import task
from symgd.tasks.options import check_options, check_value
from symgd.tasks.solution import Solution

VERSION = 1
SHEET_KEYS: dict[str, Any] = {"version": int, "title": str, "text": str, "language": str, "problem": list}
PROBLEM_KEYS: dict[str, Any] = {"id": str | int, "task": str, "title": str, "text": str, "after": str, "marks": float}


@dataclass(frozen=True)
class Problem:
    """One entry of a sheet. With no `task` it is a section of prose."""

    id: str
    task: str = ""
    options: Mapping[str, Any] | None = None  # the task's keyword arguments
    title: str = ""
    text: str = ""
    after: str = ""
    marks: float = 1

    @cached_property
    def solution(self) -> Solution:
        with within(f"problem '{self.id}'"):
            return task(self.task)(**(self.options or {}))

    def entry(self) -> Entry:
        if not self.task:
            return Entry(self.title, self.text, None, self.after)
        return Entry(self.title, self.text, self.solution.worked, self.after, self.solution.checked != "undecided")


@dataclass(frozen=True)
class Sheet:
    path: Path
    problems: tuple[Problem, ...]
    title: str = ""
    text: str = ""
    language: str = "en"

    def document(self) -> Document:
        with within(str(self.path)):
            return lay_out(
                self.title, [Entry(text=self.text), *(p.entry() for p in self.problems)], Style(self.language)
            )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the handout in the format that the extension names."""
        save(self.document(), path)


def load(path: str | PathLike[str]) -> Sheet:
    """Read a sheet. Its problems are solved when they are first needed."""
    path = Path(path)
    with within(str(path)):
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot open it: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError("it is not UTF-8 text", "Save it with the UTF-8 encoding.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"it is not valid TOML: {error}", "Put formulas in 'single quotes'.") from None
        if isinstance(version := table.pop("version", VERSION), int) and version != VERSION:
            raise InputError(
                f"it has format version {version}, and this symgd reads version {VERSION}", "Upgrade symgd."
            )
        for key, value in {"version": version, **table}.items():
            if key not in SHEET_KEYS:
                raise unknown("key", key, SHEET_KEYS)
            check_value(key, value, SHEET_KEYS[key])
        problems = tuple(_problem(entry, k, path.parent) for k, entry in enumerate(table.pop("problem", []), 1))
        ids = [problem.id for problem in problems]
        if not problems or len(set(ids)) < len(ids):
            raise InputError(
                f"two problems have the id '{max(ids, key=ids.count)}'" if ids else "it has no [[problem]]"
            )
    return Sheet(path, problems, **table)


def _problem(entry: Any, number: int, folder: Path) -> Problem:
    check_value("problem", entry, Mapping[str, Any])
    name = str(entry.get("id", number))
    with within(f"problem '{name}'"):
        if any(control in text for text in _texts(entry) for control in "\b\f\r\t"):
            raise InputError("a backslash in double quotes became a control character", "Put LaTeX in 'single quotes'.")
        own = {key: value for key, value in entry.items() if key in PROBLEM_KEYS}
        options = {key: value for key, value in entry.items() if key not in own}
        for key, value in own.items():
            check_value(key, value, PROBLEM_KEYS[key])
        if options and "task" not in own:
            raise InputError(f"it has '{next(iter(options))}' but no 'task'", "Add, say, task = 'gradient'.")
        if "task" in own:
            check_options(task(own["task"]), options, PROBLEM_KEYS)
        if isinstance(options.get("data"), str):
            options["data"] = folder / options["data"]
    return Problem(**{**own, "id": name}, options=options)


def _texts(entry: Mapping[str, Any]) -> Iterator[str]:
    for key, value in entry.items():
        if key not in ("text", "after"):
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
