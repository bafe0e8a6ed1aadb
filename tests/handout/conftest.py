import pytest
from handout.consumers import program


@pytest.fixture(scope="module")
def browse():
    """Opens HTML in Chromium, which is offline."""
    playwright = pytest.importorskip("playwright.sync_api")
    path = program("chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path)

        def opened(html, width=900):
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            page.set_content(html)
            page.evaluate("document.fonts.ready")
            return page

        yield opened
        browser.close()
