"""What `report` gives a manuscript."""

import csv
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import protassay
from protassay.tasks.registry import TASKS
from tests.support.commands import run
from tests.support.constant import Constant
from tests.support.tables import KINASE, NUCLEUS

NAMES = ["a_b & 50%", r"[x] \input{y} $z^2 #1 ~ <|> *é* β --中", "=1+1"]
REPLIES = [f"{KINASE} {NUCLEUS}", KINASE, "GO:0006412"]


@pytest.fixture
def runs(data, questions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    protassay.evaluate(data, out="go", models=list(map(Constant, REPLIES, NAMES)))
    protassay.evaluate(questions, out="mcq", models=list(map(Constant, "AC", NAMES)))
    return ["go", "mcq"]


def markdown_rows(path):
    page = ElementTree.fromstring(f"<p>{MarkdownIt().enable('table').render(path.read_text())}</p>")
    scores = page.find("table")
    rows = [["".join(cell.itertext()) for cell in row] for row in scores.iter("tr")]
    return rows, [each.text for each in scores.iter("strong")]


@pytest.mark.slow
def test_data_sets_stand_side_by_side_with_the_best_in_bold(runs, out):
    done = run("report", *runs, "--out", out, "--format", "markdown", "--format", "csv", "--json")
    (heading, *rows), bold = markdown_rows(out / "table.md")
    assert heading == ["result", "go: ontology_f1", "questions: accuracy"]
    assert [(row[0], row[1][:5], row[2][:5]) for row in rows[:3:2]] == [
        (NAMES[0], "1.000", "0.000"),
        (NAMES[2], "0.000", "-"),
    ]
    assert (rows[1][0], bold, rows[-1]) == (NAMES[1], ["1.000"] * 2, ["with a training relative", "83.3%", ""])
    records = list(csv.DictReader((out / "table.csv").read_text().splitlines()))
    assert (records[1]["questions: accuracy"], records[2]["result"]) == ("1.0", "'=1+1")
    assert list(json.loads(done.stdout)["datasets"]) == ["go", "questions"]
    assert 'href="2-questions/report.html"' in (out / "report.html").read_text()
    assert (out / "2-questions" / "report.html").exists()
    assert run("report", *runs, "--out", out).exit_code == 0


@pytest.mark.slow
def test_every_two_models_are_paired_and_a_metric_or_a_rival_can_be_chosen(runs, out):
    plain = protassay.report("go")
    assert [(NAMES.index(pair.a), NAMES.index(pair.b), pair.low > 0) for pair in plain.pairs] == [
        *((0, 1, True), (0, 2, True), (1, 2, True))
    ]
    done = run("report", "go", "--out", out, "--metric", "smin", "--against", NAMES[2], "--format", "markdown")
    assert f"{NAMES[0]} + beats =1+1" in " ".join(done.stdout.split())
    (heading, best, *_), bold = markdown_rows(out / "table.md")
    assert (heading[1], best[0], bold[0]) == ("smin ↓", NAMES[0], "0.000")
    for option in ("metric", "against"):
        with pytest.raises(protassay.InputError, match=f'--{option} is "nothing"'):
            protassay.report(runs, **{option: "nothing"})


def test_a_model_is_named_for_its_template(questions, tmp_path):
    for name in ("short", "long"):
        (template := tmp_path / f"{name}.j2").write_text(name + " {{ prompt }}")
        protassay.evaluate(questions, out=tmp_path / f"run-{name}", models=[Constant("C")], template=template)
    assert list(protassay.report(sorted(tmp_path.glob("run-*"))).models) == ["m (long)", "m (short)"]


@pytest.mark.slow
def test_a_user_s_own_table_is_not_overwritten(runs, out):
    out.mkdir()
    (out / "table.tex").write_text("mine")
    assert run("report", "go", "--out", out, "--format", "latex").exit_code == 2
    assert (out / "table.tex").read_text() == "mine"


@pytest.mark.slow
def test_figures_hold_names_as_text(runs, out):
    protassay.report(runs, out=out, figures="svg")
    for name in ("leaderboard", "identity", "precision_recall"):
        texts = {each.text for each in ElementTree.parse(out / f"{name}.svg").iterfind(".//{*}text")}
        assert texts >= {NAMES[0], NAMES[2], "nearest"}


@pytest.mark.slow
def test_the_latex_compiles_with_its_figures(runs):
    if not all(map(shutil.which, ("pdflatex", "pdftotext"))):
        pytest.skip("needs LaTeX and poppler (Debian: apt install texlive-latex-recommended poppler-utils)")
    for out, its_runs in {"one": runs[:1], "both": runs}.items():
        protassay.report(its_runs, out=out, formats="latex", figures="pdf")
    body = r"\input{one/table}\input{both/table}\includegraphics{one/identity}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"], check=True, stdin=subprocess.DEVNULL
    )
    text = subprocess.run(["pdftotext", "paper.pdf", "-"], check=True, capture_output=True, text=True).stdout
    # In two tables of scores, two of verdicts, one across data sets and one legend.
    assert text.count("b & 50%") == 6
    assert "input{y} $z" in text
    assert "Type 3" not in subprocess.run(["pdffonts", "one/identity.pdf"], capture_output=True, text=True).stdout


def test_every_metric_is_defined():
    assert not [
        (name, metric.name) for name, parts in TASKS.items() for metric in parts.task.metrics if not metric.meaning
    ]
