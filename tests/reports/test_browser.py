"""What the report shows, in real Chromium. `test_lists.py` has what it shares with the other pages."""

import base64
import re
import subprocess

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import protassay
from tests.support.browser import Page, chromium, resize
from tests.support.commands import wait_until
from tests.support.constant import Constant
from tests.support.tables import (
    ATP_BINDING,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mcq_rows,
    protein,
    read_rows,
    write_rows,
)

pytestmark = pytest.mark.slow

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        opened.implicitly_wait(10)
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
    assert (fields["Reply"], fields["Missed"]) == (f"{MARKUP} {KINASE}", "GO:0005634 nucleus")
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


def fields_of(browser, number=0):
    find(browser, "#example-list summary")[number].click()
    return dict(field.text.split("\n", 1) for field in find(browser, "#example-list .field"))


def test_terms_have_names_that_can_be_searched_and_baselines_have_lists(browser, data, out):
    protassay.evaluate(data, out=out, models=[Constant(f"{KINASE} {TRANSLATION}")])
    browser.get((out / "report.html").as_uri())
    fields = fields_of(browser)
    assert (fields["Matched"], "False" in fields) == (f"{KINASE} kinase activity", False)
    assert [text for name, text in fields.items() if name.startswith("Not graded")] == [f"{TRANSLATION} translation"]
    assert "smin\nThe bits" in find(browser, "#definitions")[0].text
    Select(find(browser, "#example-result")[0]).select_by_visible_text("nearest")
    find(browser, "#example-search")[0].send_keys("atp binding")
    assert listed(browser) == ["q10", "q11"]
    assert fields_of(browser)["False"] == f"{ATP_BINDING} ATP binding (0.90)"


@pytest.fixture
def sixty(browser, tmp_path, out):
    """`early` is right on the first thirty, which stand in falling order, and `late` on the others."""
    rows = mcq_rows(60)[::-1]
    replies = [{row["uid"]: letters[at >= 30] for at, row in enumerate(rows)} for letters in ("CA", "AC")]
    protassay.score(write_rows(tmp_path / "q.jsonl", rows), replies, names=["early", "late"], out=out)
    browser.get((out / "report.html").as_uri())


@pytest.mark.parametrize("is_kept_alive", [True, False])
def test_after_back_the_list_is_what_the_menus_say(browser, sixty, out, is_kept_alive):
    Select(find(browser, "#example-result")[0]).select_by_visible_text("late")
    Select(find(browser, "#example-order")[0]).select_by_visible_text("best first")
    if not is_kept_alive:
        browser.execute_script("addEventListener('unload', () => {})")
    (out / "other.html").write_text("Elsewhere.")
    browser.get((out / "other.html").as_uri())
    browser.back()
    assert Select(find(browser, "#example-result")[0]).first_selected_option.text == "late"
    wait_until(lambda: listed(browser)[0] == "q29")
    find(browser, "#example-more")[0].click()
    assert [each.text for each in find(browser, "summary span")] == ["accuracy 1.00"] * 30 + ["accuracy 0.00"] * 20


def test_the_keyboard_reaches_sections_new_rows_and_an_exact_id(browser, sixty):
    assert all(find(browser, link.get_dom_attribute("href")) for link in find(browser, "nav a"))
    find(browser, "#example-more")[0].send_keys(Keys.ENTER)
    assert browser.switch_to.active_element.text.startswith("q34")
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert find(browser, "details[open] .field")
    find(browser, "#example-search")[0].send_keys("Q1")
    assert listed(browser)[:2] == ["q1", "q19"]


def test_a_narrow_table_keeps_its_row_labels(browser, data, out):
    protassay.evaluate(data, out=out, models=[Constant(KINASE)])
    browser.get((out / "report.html").as_uri())
    resize(browser, 360, 800)
    scrolled, left = browser.execute_script(
        "const table = document.getElementById('metrics'); table.parentNode.scrollLeft = 999;"
        "return [table.parentNode.scrollLeft, table.querySelector('tbody th').getBoundingClientRect().left]"
    )
    resize(browser, 1280, 800)
    assert scrolled > 50 > left >= 0


def test_scored_terms_show_their_scores_which_decide_what_is_worst(browser, tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", [go_row(name, protein(name), [KINASE]) for name in ("a", "b", "c")])
    right, wrong = {KINASE: 0.4, ATP_BINDING: 0.1}, {KINASE: 0.1, ATP_BINDING: 0.4}
    shy, bold = {"a": right, "b": wrong, "c": right}, dict.fromkeys("abc", f"{KINASE} 0.9\n{NUCLEUS} 0.16488")
    protassay.score(data, [shy, bold], names=["shy", "bold"], out=out)
    page = Page(browser, out / "report.html")
    page.choose("result", "shy")
    assert page.choose("order", "worst first") == ["b", "a", "c"]
    assert page.texts("summary span")[1] == "f1_at_fmax 1.00, ontology_f1 0.00"
    fields = fields_of(browser)
    assert fields["Missed"] == f"{KINASE} kinase activity (0.10)"
    assert fields["The highest scores among those that it does not name"] == f"{ATP_BINDING} ATP binding (0.40)"
    [other] = (text for heading, text in fields.items() if heading.startswith("bold"))
    assert other == f"{KINASE} kinase activity (0.90)\n{NUCLEUS} nucleus (0.16)"


def test_another_model_s_plain_list_has_names(browser, tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", [go_row("a", protein("a"), [KINASE])])
    protassay.score(data, [{"a": KINASE}, {"a": f"Surely {ATP_BINDING}."}], names=["one", "other"], out=out)
    browser.get((out / "report.html").as_uri())
    assert f"Surely {ATP_BINDING} (ATP binding)." in fields_of(browser).values()


def test_a_score_is_rounded_once_and_a_failed_track_is_not_an_empty_one(browser, tmp_path, out):
    rows = [{"id": name, "sequence": protein(name, 200), "label": [1] * 8 + [0] * 192} for name in "pq"]
    # 16 / 97 is 0.16495, which is 0.165 to three decimals.
    replies = [{"p": reply, "q": "1-8"} for reply in ("1-89", "none")] + [{"q": "1-8"}]
    protassay.score(write_rows(tmp_path / "r.jsonl", rows), replies, names=["wide", "empty", "absent"], out=out)
    page = Page(browser, out / "report.html")
    page.choose("result", "wide")
    assert page.texts("summary span")[0] == "residue_f1 0.16"
    page.open_row()
    assert (page.texts(".residues:not(.unanswered) small"), page.texts(".unanswered")) == (
        ["no residues"],
        ["no answer: failed"],
    )


def test_residues_are_drawn_along_the_sequence(browser, tmp_path, out):
    row = {"id": "p", "sequence": protein(0, 100), "label": [0] * 20 + [1] * 30 + [0] * 50}
    protassay.score(write_rows(tmp_path / "r.jsonl", [row]), {"p": "41-60"}, out=out)
    browser.get((out / "report.html").as_uri())
    fields_of(browser)
    drawn = browser.execute_script(
        "return [...document.querySelectorAll('.residues i')].map((i) => [i.className, i.style.left, i.style.width])"
    )
    assert drawn == [["true", "40%", "10%"], ["true", "20%", "20%"], ["matched", "40%", "10%"], ["false", "50%", "10%"]]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_three_models_print_whole_on_a4(browser, data, out, theme):
    from PIL import Image

    names = [f"openai:an-organisation/a-long-model-name-{number}B" for number in (7, 70, 405)]
    models = [Constant("Thinking. " * 600 + f"{KINASE} Finis.", name) for name in names]
    summary = protassay.evaluate(data, out=out, models=models)
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": theme}]}
    )
    browser.get((out / "report.html").as_uri())
    fields_of(browser)
    printed = browser.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    (pdf := out / "report.pdf").write_bytes(base64.b64decode(printed["data"]))
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], check=True, capture_output=True, text=True).stdout
    assert text.count("Finis.") == 3
    # Long names spread the results over two tables, and each metric's rows have every result's interval.
    for metric in summary.results["prior"].metrics:
        scores = [each.metrics[metric] for each in summary.results.values() if metric in each.metrics]
        ends = [f"{score.high:.3f}" for score in scores if score.low < score.high]
        rows = [block for block in re.split(r"\n\n|\f", text) if re.search(rf"^ *{metric}\s", block, re.MULTILINE)]
        assert all("".join(rows).count(f"to {end}") >= ends.count(end) for end in ends), metric
    subprocess.run(["pdftoppm", "-r", "50", "-l", "1", "-singlefile", "-png", pdf, out / "first"], check=True)
    colours = {colour: count for count, colour in Image.open(out / "first.png").convert("RGB").getcolors(10**6)}
    assert max(colours, key=colours.get) == (255, 255, 255)
    assert all(colours.get(bar, 0) > 100 for bar in ((0x2F, 0x7D, 0xE1), (0xD5, 0x5E, 0), (0xCC, 0x79, 0xA7)))
