"""Uses the report in Chromium. `make test-report-long` runs this."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import kernels
import tilec as ct
from reports import LOAD, MARKUP, STORE, write_report


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.is_navigation_request() or problems.append(sent))
    yield page
    assert problems == []


@pytest.fixture
def report(page, tmp_path):
    page.goto(write_report(tmp_path).as_uri())
    return page


def test_click_on_a_line_marks_it_in_every_stage(report):
    report.locator(f"[data-line='{STORE}']").click()
    for tab in report.get_by_role("button").all():
        tab.click()
        expect(report.locator("article:visible .chosen").first).to_be_in_viewport()
    report.get_by_role("button", name="PTX").click()
    report.locator("article:visible").get_by_text("ld.global").first.click()
    expect(report.locator("#source .chosen")).to_have_attribute("data-line", str(LOAD))
    expect(report.locator("#remarks .chosen")).to_contain_text("This load is scalar")


def test_markup_stays_text(report):
    expect(report).to_have_title("scale for sm_80")
    expect(report.locator(f"[data-line='{LOAD}']")).to_contain_text(MARKUP)
    expect(report.locator("img")).to_have_count(0)


def test_layout_is_drawn_and_names_an_owner(page, tmp_path):
    aligned = "scale(float32[:,::1]@16, float32[:,::1]@16)"
    page.goto(write_report(tmp_path, signature=aligned).as_uri())
    page.get_by_role("button", name="layouts").click()
    canvas = page.locator("canvas").first
    cell = canvas.bounding_box()["width"] / 64
    # A lane has four neighbouring elements, so a warp has two rows.
    canvas.hover(position={"x": 9.5 * cell, "y": 3.5 * cell})
    expect(page.locator("output").first).to_have_text("[3, 9]: warp 1, lane 18, register 1")


def test_narrow_window_scrolls_only_its_panes(report):
    report.set_viewport_size({"width": 400, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") == 400
    expect(report.get_by_role("button", name="PTX")).to_be_in_viewport()


def test_frame_of_a_notebook_works(page):
    compiled = ct.compile(kernels.softmax, "float16[:,::1]@16, float16[:,::1]@16, 256", "gfx942")
    page.set_content(compiled._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("button", name="assembly").click()
    expect(frame.get_by_text("s_endpgm").first).to_be_attached()
    expect(frame.locator("article:visible")).to_have_attribute("data-name", "assembly")
