"""The examples in the README and the docs run, each page in order in an empty folder."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"^( *)(?P<fence>```+)(?P<language>\w*)(?P<options>[^\n]*)\n(?P<body>.*?)^\1(?P=fence) *$", re.M | re.S
)
RESULTS = {"check": (0, 1, 3), "check-working": (0, 1, 3), "grade": (0, 3)}  # exit codes that report an outcome

PREAMBLE = """
def _save(name, text):
    from pathlib import Path
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")

def _shell(command, codes):
    import subprocess
    code = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL).returncode
    assert code in codes, f"exit code {code} from: {command}"
"""


def commands(body):
    """The lines of a shell block that call symgd, each with the exit codes it may give. `# exit 2` states one."""
    for line in body.replace("\\\n", " ").splitlines():
        if line.startswith("symgd "):
            stated = re.search(r"#.*\bexits? (?:code )?(\d)", line)
            yield line, (int(stated[1]),) if stated else RESULTS.get(line.split()[1], (0,))


def script(page):
    """A Python program that does what a reader of the page would. Its blocks share their variables."""
    parts = []
    for block in FENCE.finditer(page):
        body, title = dedent(block["body"]), re.search(r'title="(.+?)"', block["options"])
        if title:
            parts.append(f"_save({title[1]!r}, {body!r})")
        elif block["language"] == "python":
            parts.append(body)
        elif block["language"] == "sh":
            parts += [f"_shell({command!r}, {codes})" for command, codes in commands(body)]
    return "\n".join(parts)


def run(page, folder):
    """Run a page's examples in `folder`/reader, and return the finished process."""
    (folder / "page.py").write_text(f"{PREAMBLE}\n{script(page)}", "utf-8")
    (folder / "reader").mkdir()
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(ROOT), "."]),
        "PYTHONUTF8": "1",
    }
    return subprocess.run(
        [sys.executable, folder / "page.py"],
        cwd=folder / "reader",
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    done = run(page.read_text("utf-8"), tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("page", "works"),
    [
        (
            '```text title="a/b"\nhi\n```\n```python\nn = open("a/b").read()\n```\n```python\nassert "hi" in n\n```',
            True,
        ),
        ("```sh\nsymgd no-such-command   # exit 2\n```", True),
        ("```sh\nsymgd no-such-command\n```", False),
        ("1. In a list:\n   ```python\n   assert False\n   ```", False),
    ],
)
def test_a_broken_example_is_noticed(page, works, tmp_path):
    assert (run(page, tmp_path).returncode == 0) == works
