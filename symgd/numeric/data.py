"""Tables of numbers, which keep the digits that were typed."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from symgd.errors import InputError

Data = str | PathLike[str] | Mapping[str, Any]


def read_table(data: Data) -> dict[str, list[str]]:
    """Each column's cells, as text."""
    if isinstance(data, Mapping):
        columns = {name: [str(cell) for cell in cells] for name, cells in data.items()}
    else:
        try:
            header, *rows = [row for row in csv.reader(Path(data).read_text("utf-8-sig").splitlines()) if row]
            columns = {name.strip(): list(cells) for name, *cells in zip(header, *rows, strict=True)}
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {data}: {error}") from None
    for name, cells in columns.items():
        for row, cell in enumerate(cells, 1):
            try:
                float(cell)
            except ValueError:
                raise InputError(f"row {row}, column {name}: '{cell}' is not a number") from None
    return columns
