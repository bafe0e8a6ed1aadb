"""The time to write one lesson in each format, and to make its PDF with TeX instead, if TeX is installed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from timing import best_of, report

import symgd
from symgd.handout import WRITERS

LESSON = Path(__file__).parents[1] / "derivations" / "foundations.toml"


def main():
    sheet = symgd.load(LESSON)
    with tempfile.TemporaryDirectory() as folder:
        seconds = {}
        for extension in WRITERS:
            path, names = Path(folder, f"lesson{extension}"), iter("ABC")
            seconds[extension] = best_of(lambda path=path, names=names: sheet.save(path, student=next(names)))
            report(
                f"{LESSON.stem}, solved, to {extension}",
                f"{seconds[extension]:.2f} s, {path.stat().st_size // 1000} kB",
            )
        if shutil.which("pdflatex"):
            command = ["pdflatex", "-interaction=batchmode", "lesson.tex"]
            tex = seconds[".tex"] + best_of(
                lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True)
            )
            report("the same PDF through pdfLaTeX, as a multiple of the time", f"{tex / seconds['.pdf']:.1f}x")


if __name__ == "__main__":
    main()
