"""Rerun every benchmark, or those named: python benchmarks/run.py [startup figures ...]"""

import os
import platform
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def benchmarks():
    return sorted(path.stem for path in FOLDER.glob("*.py") if "\ndef main(" in path.read_text("utf-8"))


def passes(name):
    """Each gets a process of its own, so that none is timed with the caches that another has filled."""
    print(f"\n{name}", flush=True)
    program = f"import sys; sys.path.insert(0, {str(FOLDER.resolve())!r}); import {name}; {name}.main()"
    return subprocess.run([sys.executable, "-c", program]).returncode == 0


if __name__ == "__main__":
    names = sys.argv[1:] or benchmarks()
    if unknown := set(names) - set(benchmarks()):
        sys.exit(f"No benchmark is named {', '.join(sorted(unknown))}. There are: {', '.join(benchmarks())}.")
    print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
    if failed := [name for name in names if not passes(name)]:
        sys.exit(f"Failed: {', '.join(failed)}")
