import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture
def page(address):
    """The page, which must fetch nothing from elsewhere and meet no error."""
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page, fetched, errors = browser.new_page(), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(address)
        yield page
        browser.close()
    assert [url for url in fetched if not url.startswith((address, "data:"))] == errors == []


def test_a_lesson(page):
    def sees(selector, text):
        playwright.expect(page.locator(selector)).to_contain_text(text, timeout=60_000)

    def pictures(part):
        page.wait_for_selector("#slope_marks circle", timeout=60_000)
        return {each.evaluate("e => e.outerHTML") for each in page.locator(f"#pictures {part}").all()}

    sees("#numbers", "h* = 80")
    sees("#numbers", "R(85) = 163.8")
    assert page.locator("#derivation math mfrac").count() > 3
    backdrops, marks = pictures("img"), pictures("svg")
    page.locator(".irs-line").press("ArrowRight")
    sees("#numbers", "R(85.5) = 169.05")
    sees("#derivation", "85.5")
    assert (len(backdrops | pictures("img")), len(marks | pictures("svg"))) == (3, 6)

    page.click("#outlier")
    sees("#numbers", "h* = 96.6667")
    page.select_option("#choice", "absolute")
    sees("#numbers", "h* = 85 to 90")
    sees("#derivation", "median")

    page.fill("#loss", "<b>y</b>")
    sees("#problem", "<b>y</b>")
    playwright.expect(
        page.locator("#problem b, #pictures img, .shiny-output-error:not(:empty)")
    ).to_have_count(0)
    page.fill("#loss", "y - h")
    sees("#numbers", "no minimum")
    page.fill("#loss", "abs(y-h)")
    page.fill("#values", "1 2 3 x")
    sees("#problem", "'x'")

    page.click("#reset")
    sees("#numbers", "h* = 85")
    page.uncheck("#answer")
    sees("#numbers", "Slide h to find it")
    playwright.expect(page.locator("#derivation")).to_be_empty()
