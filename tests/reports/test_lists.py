"""The list that the report, the audit and the genome page share, in each of them and in both browsers."""

import re

import pytest
from selenium.webdriver import ActionChains, Keys

import protassay
from tests.support.browser import Page
from tests.support.genomes import KINASE, MARKUP
from tests.support.pages import annotation, genome_page
from tests.support.tables import go_row, mutated, protein, write_rows

pytestmark = pytest.mark.slow

IDS = [f"row{number:03}{'_twin' if number % 2 == 0 else ''}" for number in range(110)]
MODELS = ["Qwen3_235B_Instruct", "DeepSeekReasoner"]


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    rows = [go_row(f"t{at}{MARKUP * (at == 0)}", protein(at, 60), [KINASE], "train") for at in range(len(IDS))]
    rows += [go_row(name, mutated(protein(at, 60), 0.9), [KINASE]) for at, name in enumerate(IDS)]
    protassay.audit(write_rows(folder / "related.jsonl", rows), out=folder / "audit")
    # With some examples that have no relative, the verdict has two columns.
    rows[-10:] = [go_row(name, protein(name, 60), [KINASE]) for name in IDS[-10:]]
    replies = [dict.fromkeys(IDS[::step], KINASE) | dict.fromkeys(IDS[1::step], "No idea.") for step in (2, 3)]
    replies = [dict.fromkeys(IDS, KINASE) | each for each in replies]
    protassay.score(write_rows(folder / "go.jsonl", rows), replies, names=MODELS, out=folder / "run")
    (folder / "elsewhere.html").write_text("Elsewhere.")
    return {
        "report": folder / "run" / "report.html",
        "audit": folder / "audit" / "audit.html",
        "genome": genome_page(folder, [annotation(name, {KINASE: 0.3 + at / 200}) for at, name in enumerate(IDS)]),
        "elsewhere": folder / "elsewhere.html",
    }


@pytest.fixture(params=["report", "audit", "genome"])
def page(request, browser, paths):
    return Page(browser, paths[request.param])


def press(page, *keys):
    ActionChains(page.browser).send_keys(*keys).perform()
    return page.browser.switch_to.active_element


def test_the_keyboard_searches_in_any_order_shows_more_and_clears(page):
    size = len(page.listed())
    page.one("input[type=search]").send_keys("_TWIN row01")
    assert page.listed() == IDS[10:20:2]
    assert (page.count().startswith("5 of 110 "), page.one("[id$=-more]").is_displayed()) == (True, False)
    assert press(page, Keys.TAB * (len(page.find("select")) + 1)).text == "Clear"
    assert press(page, Keys.ENTER).get_attribute("type") == "search"
    assert page.listed() == IDS[:size]
    page.one("[id$=-more]").send_keys(Keys.ENTER)
    assert press(page, Keys.ENTER).text.startswith(IDS[size])
    assert (page.listed(), len(page.find("details[open]"))) == (IDS[: 2 * size], bool(page.find("details")))
    assert (page.find("img"), page.browser.title.startswith("protassay")) == ([], True)


@pytest.mark.parametrize("is_kept_alive", [True, False])
def test_after_back_the_list_and_its_controls_are_as_they_were(page, paths, is_kept_alive):
    def state():
        values = [control.get_property("value") for control in page.find(".controls [name]")]
        return values, page.count(), page.listed(), page.texts("details[open] summary")

    page.search("_twin")
    page.one("[id$=-more]").click()
    if page.find("select"):
        page.choose("order", "worst first" if page.path == paths["report"] else "most confident first")
        page.open_row(3)
    before = state()
    if not is_kept_alive:
        page.browser.execute_script("addEventListener('unload', () => {})")
    page.browser.get(paths["elsewhere"].as_uri())
    page.browser.back()
    assert (state(), before[1].split()[0]) == (before, "55")


def test_every_row_is_printed_and_short_tables_stay_whole(page, tmp_path):
    on_screen = page.listed()
    assert f"first {len(on_screen)} of 110" in page.one("[id$=-rest]").text
    sheets = page.printed(tmp_path / "page.pdf")
    assert re.findall(r"row\d{3}\w*", "".join(sheets)) == IDS
    assert ("are the first" in "".join(sheets), page.listed()) == (False, on_screen)
    assert not re.search(r"DeepSeek(?!Reasoner)|Qwen3(?!_235B_Instruct)", "".join(sheets))
    for section in page.find("section"):
        heading = section.find_element("css selector", "h2").text
        first_cells = [
            cell.text.split("\n")[0] for cell in section.find_elements("css selector", "table:first-of-type tbody th")
        ]
        [sheet] = (each for each in sheets if re.search(rf"(?m)^ *{re.escape(heading)} *$", each))
        assert all(cell in sheet.partition(heading)[2] for cell in first_cells), heading


def test_on_a_phone_the_rows_and_the_differences_are_in_sight(page):
    with page.on_a_phone():
        assert (
            page.out_of_sight("summary, #closest tbody tr > *, .outcome b, .outcome span, .outcome small, .scores td")
            == []
        )
        assert page.broken_words("th, dt, summary, .legend, .outcome") == []
