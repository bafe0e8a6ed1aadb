"""A wheel holds the whole package, and away from the checkout it lists, copies and builds the ready-made sheets."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHEETS = sorted(path.stem for path in (ROOT / "derivations").glob("*.toml"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which the wheel is unpacked. It is built from a copy, to leave the checkout clean."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in ("symgd", "derivations"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    with zipfile.ZipFile(*(source / "dist").glob("*.whl")) as wheel:
        wheel.extractall(site)
    return site


@pytest.fixture
def python(installed, tmp_path):
    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(installed), "PYTHONUTF8": "1"}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


def test_no_file_is_left_out(installed):
    assert files(ROOT / "symgd") - files(installed / "symgd") == set()
    assert files(ROOT / "derivations") - files(installed / "symgd" / "derivations") == set()


def test_the_wheel_is_what_runs(installed, python):
    assert Path(python("-c", "import symgd; print(symgd.__file__)").strip()).is_relative_to(installed)
    assert "symgd = symgd.cli:main" in next(installed.glob("*.dist-info/entry_points.txt")).read_text()


def test_it_lists_the_sheets(python):
    assert set(SHEETS) <= set(python("-m", "symgd", "list").split())


def test_it_builds_a_sheet_by_name(python, tmp_path):
    python("-m", "symgd", "build", "foundations", "-o", "foundations.html")
    assert "<math" in (tmp_path / "foundations.html").read_text("utf-8")


def test_a_copied_sheet_builds_with_its_data(python, tmp_path):
    python("-m", "symgd", "copy", "descent-by-hand", "mine")
    python("-m", "symgd", "build", "mine/descent-by-hand.toml", "-o", "descent.md")
    assert "213.76" in (tmp_path / "descent.md").read_text("utf-8")
