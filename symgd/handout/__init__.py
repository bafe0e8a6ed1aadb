"""One document model, and a thin writer for each format. Writers do no maths."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from pathlib import Path

from symgd.errors import unknown
from symgd.files import write_file
from symgd.handout.document import Document

WRITERS = {".html": "html", ".md": "markdown", ".txt": "terminal", ".json": "json"}  # each module has write(document)


def render(document: Document, extension: str) -> str | bytes:
    if extension.lower() not in WRITERS:
        raise unknown("file type", extension, WRITERS)
    return import_module(f"symgd.handout.{WRITERS[extension.lower()]}").write(document)


def save(document: Document, path: str | PathLike[str]) -> None:
    write_file(path, render(document, Path(path).suffix))
