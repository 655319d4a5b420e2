"""What the genome page's search means, and the evidence that it shows."""

import pytest
from selenium.webdriver import Keys

from tests.support.browser import Page
from tests.support.genomes import ATP_BINDING, KINASE, MARKUP, RIBOSOME, TRANSLATION
from tests.support.pages import annotation, genome_page, hit

pytestmark = pytest.mark.slow

TRANSPORTER, ABC_TRANSPORTER, CHANNEL = "GO:0005215", "GO:0140359", "GO:0005216"
OF_THE_RIBOSOME, MEMBRANE = "GO:0003735", "GO:0005886"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    permease = hit("Sugar permease SugA", 0.25)
    proteins = [
        annotation("abc", {ABC_TRANSPORTER: 0.4, ATP_BINDING: 0.95}, product="putative pump", hits=[permease]),
        annotation("channel", {CHANNEL: 0.8, MEMBRANE: 0.6}),
        annotation("general", {TRANSPORTER: 0.55}, product="carrier", source="hit", hits=[hit("Carrier", 0.7)]),
        annotation("L1", {OF_THE_RIBOSOME: 0.9, RIBOSOME: 0.85, TRANSLATION: 0.7}, product="putative protein L1"),
        annotation("rimM", description=f"Ribosome maturation factor, 5.4 kDa {MARKUP}"),
        annotation("hexokinase", {"2.7.1.1": 0.75, "2.7.1.-": 0.8, KINASE: 0.35}, ec=["2.7.1.1"]),
        annotation("doubtful", {"2.7.1.1": 0.99}),
        annotation("pfk", {"2.7.1.11": 0.6}, ec=["2.7.1.11"], hits=[hit("Kinase (EC 2.7.1.1)", accession=MARKUP)]),
        annotation("adh", {"1.1.1.1": 0.6}, ec=["1.1.1.1"]),
        annotation("GO_00012"),
    ]
    return genome_page(tmp_path_factory.mktemp("genome"), proteins)


@pytest.fixture
def page(browser, written):
    return Page(browser, written)


def test_each_bar_s_id_and_name_and_click_give_its_count(page):
    script = "return arguments[0].map((bar) => [bar.value, ...bar.innerText.split('\\n')])"
    drawn = page.browser.execute_script(script, page.find(".category"))
    bars = {name: (term, int(count)) for term, name, count, *_ in drawn}
    assert [bars[name][1] for name in ("transporter activity", "structural molecule activity", "ribosome")] == [3, 1, 1]
    for name, (term, count) in bars.items():
        assert (len(page.search(term)), len(page.search(name.title()))) == (count, count), name
    page.choose("only", "not annotated")
    bar = page.one(f".category[value='{TRANSPORTER}']")
    bar.send_keys(Keys.ENTER)
    assert (page.listed(), bar.get_attribute("aria-pressed")) == (["abc", "channel", "general"], "true")
    assert page.browser.execute_script("return document.activeElement.getBoundingClientRect().bottom < innerHeight")
    page.one("#protein-clear").click()
    assert (page.count(), bar.get_attribute("aria-pressed")) == ("10 of 10 proteins", "false")


def test_a_search_is_read_by_its_meaning(page):
    meant = {
        ("go:5215", "GO_0005215", "GO 0005215", "GO:0005478", "activity transporter"): "abc channel general",
        (f"{TRANSPORTER} {ATP_BINDING}", f"pump {TRANSPORTER}", "suga sugar", '"sugar permease"'): "abc",
        ("transporter activity pump", "sugar activity transporter"): "abc",
        ("structural molecule", "organelle L1"): "L1",
        ("membrane protein",): "channel",
        ("2.7.1.1", "EC:2.7.1.1", "ec 2.7.1.1", "E.C. 2.7.1.1", "(EC2.7.1.1)"): "hexokinase doubtful",
        ("2.7.-.-", "2.7", "2.7.1.", "2.7.*", "EC 2"): "hexokinase pfk doubtful",
        ("EC:1.1.1.1", "1.-.-.-"): "adh",
        ("factor ribosome", "5.4 kDa"): "rimM",
        ("GO_00012",): "GO_00012",
        ("2.7.1.15", "GO:0005634", '"permease sugar"'): "",
    }
    for spellings, ids in meant.items():
        for words in spellings:
            assert page.search(words) == ids.split(), words


def test_a_term_s_name_does_not_hide_proteins_that_only_have_its_words(page):
    assert page.search("ribosome") == ["L1"]
    assert "with these words: 1 more" in page.one("#protein-remarks").text
    page.one("#protein-remarks button").click()
    assert page.listed() == ["L1", "rimM"]


def test_confidence_is_that_of_what_was_searched_for(page):
    assert page.choose("order", "most confident first")[:3] == ["abc", "L1", "channel"]
    assert page.search(TRANSPORTER) == ["channel", "general", "abc"]
    assert "ion channel activity: confidence 0.80" in page.texts("summary")[0]
    assert page.choose("confidence", "confidence 0.5 or more") == ["channel", "general"]
    assert page.choose("order", "least confident first") == ["general", "channel"]
    assert page.search("2.7.1.1") == ["hexokinase"]


def test_the_summary_and_the_rows_say_how_much_was_found(page):
    assert page.one(".verdict").text.startswith("7 of 10 proteins are annotated")
    assert page.texts("#sureness li") == [
        'Of 3 predicted names, 2 are "putative", and 1 came unchanged from a close hit.',
        "1 of 8 best hits (12%) are under 30% identical, where function often differs.",
        "7 of 13 findings (54%) have a confidence of 0.7 or more.",
        "An EC number is withheld from 1 protein.",
    ]
    lines = dict(zip(page.listed(), page.texts("summary"), strict=True))
    assert ("2 GO terms" in lines["channel"], "nothing found" in lines["channel"]) == (True, False)
    assert ("nothing found" in lines["rimM"], MARKUP in lines["rimM"]) == (True, True)
    assert page.choose("only", "annotated, but with no name") == ["channel", "hexokinase", "pfk", "adh"]


def test_evidence_has_sizes_aspects_and_links_and_fits_a_phone(page):
    page.open_row(0)
    assert [" ".join(cell.split()) for cell in page.texts(".hits tbody tr > *")] == [
        "P9WHB1 Sugar permease SugA",
        "25.0%",
        "3e-12 80 bits",
        "25% of 400 residues 1 to 100",
        "50% of 200 residues 21 to 120",
    ]
    span, track = page.one(".span").rect, page.one(".track").rect
    assert (span["x"] - track["x"]) / track["width"] == pytest.approx(0.1, abs=0.01)
    assert f"{ATP_BINDING}, molecular function" in page.one(".findings").text
    assert [page.open_row(row).text.count("withheld") for row in (5, 7)] == [0, 0]
    assert "withheld EC 2.7.1.1" in page.open_row(6).text
    links = {link.text: link.get_attribute("href") for link in page.find("details a")}
    assert links["P9WHB1"] == "https://www.uniprot.org/uniprotkb/P9WHB1"
    assert links[KINASE] == f"https://amigo.geneontology.org/amigo/term/{KINASE}"
    assert links["EC 2.7.1.11"] == "https://enzyme.expasy.org/EC/2.7.1.11"
    assert (MARKUP in links, page.find("img"), page.browser.title) == (False, [], "protassay: genome.faa")
    with page.on_a_phone():
        assert (page.out_of_sight("details tbody tr > *"), page.broken_words("details")) == ([], [])
