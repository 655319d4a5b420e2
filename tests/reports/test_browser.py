"""The report in real Chromium."""

import pytest
from selenium.webdriver.support.select import Select

import protassay
from tests.support.browser import can_browse, chromium, resize
from tests.support.constant import Constant
from tests.support.tables import KINASE, mcq_rows, read_rows, write_rows

pytestmark = pytest.mark.slow

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def browser():
    if not can_browse():
        pytest.skip("needs chromium and chromedriver on PATH (Debian: apt install chromium chromium-driver)")
    with chromium() as opened:
        yield opened


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def listed(browser):
    return [name.text for name in find(browser, "summary b")]


def test_an_example_shows_everything_as_text_and_the_page_fits_a_phone(browser, data, out):
    write_rows(data, [row | {"id": row["id"] + MARKUP} for row in read_rows(data)])
    protassay.evaluate(data, out=out, models=[Constant(f"{MARKUP} {KINASE}", MARKUP)])
    browser.get((out / "report.html").as_uri())
    assert find(browser, ".verdict")[0].text.startswith(f"{MARKUP} cannot be told apart from")
    assert "no hit" in find(browser, "#identity-histogram")[0].text
    find(browser, "summary")[0].click()
    fields = dict(field.text.split("\n", 1) for field in find(browser, ".field"))
    assert read_rows(data)[100]["sequence"] in fields["Prompt"]
    assert (fields["Reply"], fields["Missed"]) == (f"{MARKUP} {KINASE}", "GO:0005634")
    assert KINASE in fields["Reference"]
    assert fields["Closest training protein"].startswith(f"t0{MARKUP}, 100% identical")
    Select(find(browser, "#example-only")[0]).select_by_value("unrelated")
    assert listed(browser) == [f"q10{MARKUP}", f"q11{MARKUP}"]
    assert browser.execute_script("return [document.images.length, performance.getEntriesByType('resource')]") == [
        0,
        [],
    ]
    assert (browser.title.startswith("protassay"), browser.get_log("browser")) == (True, [])
    for width in (360, 1280):
        resize(browser, width, 800)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_ten_thousand_examples_are_searched_and_sorted_a_page_at_a_time(browser, tmp_path, out):
    replies = [
        {"id": f"q{number}", "reply": f"ANSWER: {'C' if number != 77 else 'A'} (Note {number}.)"}
        for number in range(10_000)
    ]
    tables = write_rows(tmp_path / "q.jsonl", mcq_rows(10_000)), write_rows(tmp_path / "r.jsonl", replies)
    protassay.score(*tables, out=out)
    browser.get((out / "report.html").as_uri())
    assert len(listed(browser)) == 25
    find(browser, "#example-more")[0].click()
    assert listed(browser)[-1] == "q49"
    Select(find(browser, "#example-order")[0]).select_by_visible_text("worst first")
    assert listed(browser)[0] == "q77"
    find(browser, "#example-search")[0].send_keys("note 9876.")
    assert (listed(browser), find(browser, "#example-count")[0].text) == (["q9876"], "1 of 10,000 examples")
