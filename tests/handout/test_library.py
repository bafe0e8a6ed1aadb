"""Every ready-made sheet builds in every format and both languages."""

import re

import pytest
from handout.consumers import overflowing, past_the_margin
from handout.samples import LESSONS

import symgd
from symgd.handout import WRITERS, render


@pytest.fixture(scope="module", params=sorted(LESSONS.glob("*.toml")), ids=lambda path: path.stem)
def editions(request):
    sheet = symgd.load(request.param).sample()
    return {language: sheet.document(language=language) for language in ("en", "th")}


@pytest.fixture(scope="module")
def files(editions):
    return {(language, kind): render(document, kind) for language, document in editions.items() for kind in WRITERS}


def test_it_builds(files):
    assert files["th", ".docx"].startswith(b"PK") and files["th", ".pdf"].startswith(b"%PDF")
    for kind in (".html", ".tex", ".typ", ".md", ".ipynb", ".txt", ".json"):
        assert "Problem 1" in files["en", kind] and "ข้อ 1" in files["th", kind]
    assert not re.search(r"\$\S[^$]*\$", files["en", ".txt"]), "a formula in the prose could not be read"


def test_it_fits_paper_and_a_phone(files, browse):
    assert past_the_margin(files["en", ".pdf"]) == past_the_margin(files["th", ".pdf"]) == []
    page = browse(files["en", ".html"], 360)
    assert overflowing(page) == []
    page.close()
