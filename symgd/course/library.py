"""The ready-made sheets that are installed with the package."""

from __future__ import annotations

import tomllib
from importlib.resources import files
from pathlib import Path

from symgd.errors import InputError, unknown
from symgd.files import write_file


def sheets() -> dict[str, Path]:
    """Each ready-made sheet, by name."""
    beside = Path(__file__).parents[2] / "derivations"  # in a checkout
    folder = beside if (beside.parent / "setup.cfg").exists() else Path(str(files("symgd") / "derivations"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find(name: str) -> Path:
    """The sheet at this path, or else the ready-made one that it names."""
    path = Path(name)
    ready = path.parent in (Path(), Path("derivations")) and (not path.suffix or path.parent.name)
    return sheets().get(path.stem, path) if ready and not path.is_file() else path


def title(path: Path) -> str:
    return str(tomllib.loads(path.read_text("utf-8")).get("title", ""))


def copy(name: str, folder: Path) -> list[Path]:
    """Copy a ready-made sheet and its data into a folder. No file that differs is overwritten."""
    if not (sheet := sheets().get(Path(name).stem)):
        raise unknown("sheet", name, sheets())
    data = {p["data"] for p in tomllib.loads(sheet.read_text("utf-8"))["problem"] if isinstance(p.get("data"), str)}
    copies = {folder / file: (sheet.parent / file).read_bytes() for file in (sheet.name, *sorted(data))}
    for target, content in copies.items():
        if target.exists() and target.read_bytes() != content:
            raise InputError(f"{target} already exists", "Move it, or copy to another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for target, content in copies.items():
        write_file(target, content)
    return list(copies)
