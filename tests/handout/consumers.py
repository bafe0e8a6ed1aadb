"""The programs that read handouts. A test that needs a missing one is skipped."""

import re
import shutil
import subprocess

import pytest


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def run(name, *arguments, given=None, folder=None):
    done = subprocess.run([program(name), *arguments], input=given, cwd=folder, capture_output=True, timeout=600)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-2000:])
    return done.stdout.decode(errors="replace")


def pandoc(content, source, target, *options):
    path = pytest.importorskip("pypandoc").get_pandoc_path()
    given = content.encode() if isinstance(content, str) else content
    return run(path, f"--from={source}", f"--to={target}", "--wrap=none", "--fail-if-warnings", *options, given=given)


def pdf_text(pdf, *options):
    return run("pdftotext", *options, "-", "-", given=pdf)


def compiled(path):
    """The PDF and the log of a LaTeX file, by the engine that its first line names."""
    engine = path.read_text("utf-8").partition("\n")[0].split()[-1]
    run(engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path.name, folder=path.parent)
    return path.with_suffix(".pdf").read_bytes(), path.with_suffix(".log").read_text(errors="replace")


def printed_by_libreoffice(path):
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", path.name, folder=path.parent)
    return path.with_suffix(".pdf").read_bytes()


def past_the_margin(pdf, margin=56):
    """The words that come within `margin` points of the right edge, whose margin is 65."""
    boxes = pdf_text(pdf, "-bbox")
    width = float(re.search(r'<page width="([\d.]+)"', boxes)[1])
    return [word for right, word in re.findall(r'xMax="([\d.]+)"[^>]*>([^<]*)', boxes) if float(right) > width - margin]


def overflowing(page):
    """Whatever sticks out of the block that holds it. A table may scroll in its own frame."""
    return page.evaluate("""() => [...document.querySelectorAll('main *')].filter(element => {
        const holder = element.parentElement.closest('.rhs, .answer, li, main').getBoundingClientRect()
        const box = element.getBoundingClientRect()
        const scrolls = element.parentElement.closest('.table') && matchMedia('screen').matches
        return box.width && !scrolls && !element.parentElement.closest('math') && box.right > holder.right + 1
    }).map(element => element.textContent.slice(0, 80))
    .concat(document.documentElement.scrollWidth > innerWidth ? ['the page'] : [])""")
