import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def opened(browser, runs, request, tmp_path):
    """Opens a report that was moved away from its folder, and fails on any error, dialog or request."""
    page, troubles, file = browser.new_page(offline=True), [], tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on(
        "request", lambda sent: sent.url.startswith(("data:", file.as_uri())) or troubles.append(sent.url)
    )

    def open_report(name):
        request.getfixturevalue(name)
        page.goto(shutil.copy(runs / name / "report.html", file).as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []


def column(page, number):
    return page.locator(f"#table-markers tbody tr:visible td:nth-child({number})").all_text_contents()


def test_a_table_sorts_by_value_and_filters(opened, discovered):
    page, markers = opened("discovered"), discovered.markers
    page.click("#table-markers th:has-text('Effect')")
    assert column(page, 2) == list(markers.sort_values("effect")["feature"])
    page.click("#table-markers th:has-text('Rank')")
    page.keyboard.press("Enter")
    assert column(page, 1) == [str(rank) for rank in range(12, 0, -1)]
    page.fill("#table-markers input", "DOWN")
    assert set(column(page, 2)) == set(markers.loc[markers["direction"] == "down", "feature"])


def test_awkward_names_stay_text(opened, awkward):
    page = opened("awkward")
    assert column(page, 2) == awkward.panel
    assert page.title().startswith("Marker discovery")
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert "$x^2$" in page.locator("#figure-heatmap text").all_text_contents()


@pytest.mark.parametrize("name", ["awkward", "compared", "validated"])
def test_nothing_is_cut_off_at_the_width_of_a_printed_page(opened, name):
    page = opened(name)
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    spilling = """() => [...document.querySelectorAll("svg text, table, .answer")].filter((part) => {
        const [own, frame] = [part, part.closest("svg, body")].map((each) => each.getBoundingClientRect());
        return own.left < frame.left - 1 || own.right > frame.right + 1 || own.bottom > frame.bottom + 1;
    }).map((part) => part.textContent)"""
    assert page.evaluate(spilling) == []
