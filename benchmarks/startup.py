"""How long the command line takes to answer, against the cost of importing SymPy."""

import compileall
import subprocess
import sys
import sysconfig
from pathlib import Path

from timing import best_of, report

import symgd

SYMGD = Path(sysconfig.get_path("scripts")) / "symgd"
COMMANDS = [
    (["--help"], "under 0.5"),
    (["gradient", "x^2 y + sin(x)"], "under 2"),
    (["check", "√2/2", "--expected", "1/sqrt(2)"], ""),
    (["extrema", "x y + 1", "--subject-to", "x^2 + y^2 = 1"], ""),
]


def seconds(*command):
    return best_of(lambda: subprocess.run(command, check=True, capture_output=True), repeats=7)


def main():
    compileall.compile_dir(Path(symgd.__file__).parent, quiet=1)  # as pip does when it installs
    baseline = seconds(sys.executable, "-c", "import sympy")
    report('python -c "import sympy"', f"{baseline * 1000:.0f} ms")
    for arguments, target in COMMANDS:
        taken = seconds(SYMGD, *arguments)
        report(f"symgd {arguments[0]}, and its ratio to that", f"{taken * 1000:.0f} ms, {taken / baseline:.2f}", target)


if __name__ == "__main__":
    main()
