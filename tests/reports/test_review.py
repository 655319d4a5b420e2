"""Verdicts that hold up to review: by corpus, like with like, by breakdown, and across data sets."""

import json
import random
import shutil
import subprocess

import polars as pl
import pytest

import protassay
from protassay.core.summary import Overview
from protassay.datasets import corpus, corpus_search
from protassay.runs.scoring.standings import overview_of
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.tables import KINASE, NUCLEUS, TRANSLATION, go_row, mutated, protein, write_fasta, write_rows

CLASSES = ("alpha", "beta", "gamma", "delta")


def labelled(count, split="test", start=0):
    return [
        {"id": f"p{number}", "sequence": protein(number, 60), "label": CLASSES[number % 4], "split": split}
        for number in range(start, start + count)
    ]


class Knows:
    """Right about these sequences, and otherwise says the commonest training label."""

    def __init__(self, rows, name="model"):
        self.name, self.labels = name, {row["sequence"]: row["label"] for row in rows}

    def predict(self, questions):
        return [self.labels.get(sequence, "alpha") for sequence in questions["sequence"]]


TESTS, TRAINING = labelled(40), labelled(5, "train", 100)


@pytest.fixture
def pretraining(tmp_path):
    relatives = {row["id"]: mutated(row["sequence"], 0.8) for row in TESTS[:24]}
    return write_fasta(tmp_path / "corpus.fasta", relatives | {"other": protein(999)})


@pytest.mark.slow
def test_a_model_that_memorised_the_corpus_wins_only_where_it_has_a_relative(pretraining, tmp_path, out):
    data = write_rows(tmp_path / "t.jsonl", TESTS + TRAINING)
    summary = protassay.evaluate(data, out=out, predictors=[Knows(TESTS[:24])], corpus=pretraining)
    result = summary.results["model"]
    assert summary.leakage.corpus_related == 0.6
    verdicts = {name: part.versus.verdict for name, part in result.groups["corpus"].items()}
    assert (result.versus.verdict, verdicts) == ("beats", {"related": "beats", "unrelated": "undecided"})

    protassay.evaluate(data, out=tmp_path / "plain", predictors=[Knows(TESTS, "other")])
    done = run(
        "report", tmp_path / "plain", out, "--out", tmp_path / "paper", "--format", "markdown", "--format", "csv"
    )
    assert "the 16 with no relative in the corpus" in " ".join((tmp_path / "paper" / "report.html").read_text().split())
    assert "60.0% have a relative in the corpus" in " ".join(done.stdout.split())
    assert "| no training relative | no relative in the corpus |" in (tmp_path / "paper" / "table.md").read_text()
    table = pl.read_csv(tmp_path / "paper" / "table.csv").filter(kind="model")
    assert dict(table.select("result", "corpus_unrelated_versus_verdict").rows()) == {
        "other": "beats",
        "model": "undecided",
    }


def test_the_search_of_a_corpus_resumes_and_is_not_repeated(pretraining, monkeypatch):
    searched, index = [], corpus_search.SequenceIndex

    def failing_once(part, *arguments, **options):
        searched.append(part[0].id)
        if len(searched) == 2:
            raise KeyboardInterrupt
        return index(part, *arguments, **options)

    def related():
        summary = protassay.score(pl.DataFrame(TESTS[20:]), {"p20": "alpha"}, corpus=pretraining, baselines=False)
        return summary.results["replies"].groups["corpus"]["related"].examples

    monkeypatch.setattr(corpus, "PART_RESIDUES", 1100)
    monkeypatch.setattr(corpus_search, "SequenceIndex", failing_once)
    with pytest.raises(KeyboardInterrupt):
        related()
    assert (related(), related(), searched) == (4, 4, ["p0", "p10", "p10", "p20"])
    write_fasta(pretraining, {"one": TESTS[-1]["sequence"]})
    assert related() == 1


@pytest.mark.parametrize(("text", "cause"), [(None, "no such file"), ("id,sequence\na,MKV\n", "expects FASTA")])
def test_a_bad_corpus_is_refused_before_a_model_is_asked(tmp_path, server, text, cause):
    if text:
        (tmp_path / "corpus").write_text(text)
    with pytest.raises(protassay.InputError, match=cause):
        protassay.evaluate(pl.DataFrame(TESTS), models="openai:m", base_url=server.url, corpus=tmp_path / "corpus")
    assert not server.bodies


@pytest.fixture(scope="module")
def leaky_and_purged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    copies = [row | {"id": f"copy of {row['id']}", "split": "train"} for row in TESTS]
    tables = {"leaky": TESTS + TRAINING + copies, "purged": TESTS + TRAINING, "reordered": TRAINING[::-1] + TESTS}
    for name, rows in tables.items():
        protassay.evaluate(pl.DataFrame(rows), out=folder / name, predictors=[Knows(TESTS[:30], name)])
    for name, rows in (("unsearched", tables["purged"]), ("untrained", TESTS)):
        protassay.evaluate(pl.DataFrame(rows), out=folder / name, predictors=[Knows(TESTS, name)], baselines=False)
    return folder


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.slow
def test_runs_with_other_training_rows_share_no_baseline_or_leakage(leaky_and_purged, tmp_path, has_digests):
    runs = [shutil.copytree(leaky_and_purged / name, tmp_path / name) for name in ("leaky", "purged", "reordered")]
    for folder in () if has_digests else runs:
        manifest = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps(manifest | {"training_sha256": None, "inputs": []}))
    leaky, purged = protassay.report(runs).datasets.values()
    assert (list(leaky.models), leaky.leakage.related, leaky.results["leaky"].versus.verdict) == (["leaky"], 1, "loses")
    assert (list(purged.models), purged.leakage.related) == (["purged", "reordered"], 0)
    assert purged.results["purged"].versus.verdict == "beats"


def test_a_run_with_no_baselines_joins_only_its_like(leaky_and_purged):
    def models(*names):
        found = protassay.report([leaky_and_purged / name for name in names])
        return [list(each.models) for each in (found.datasets.values() if isinstance(found, Overview) else [found])]

    assert models("unsearched", "leaky") == [["unsearched"], ["leaky"]]
    assert models("untrained", "purged", "unsearched") == [["untrained", "purged", "unsearched"]]
    assert models("untrained", "purged", "leaky") == [["untrained"], ["purged"], ["leaky"]]


@pytest.fixture(scope="module")
def by_date(tmp_path_factory):
    """The replies are right but for the components of PK rows. No LK row has a process."""
    folder, rows, replies = tmp_path_factory.mktemp("by_date"), family_rows(4, 1), {}
    for number in range(36):
        setting = ("NK", "LK", "PK")[number % 3]
        terms = [KINASE, NUCLEUS] + [TRANSLATION] * (setting != "LK")
        rows.append(
            go_row(f"p{number}", protein(100 + number, 60), terms, setting=setting, paper=("new", "old")[number % 2])
        )
        replies[f"p{number}"] = " ".join(term for term in terms if (setting, term) != ("PK", NUCLEUS))
    protassay.score(write_rows(folder / "go_1.jsonl", rows), replies, out=folder / "run", names="my_model")
    return folder / "run"


@pytest.mark.slow
def test_setting_and_aspect_give_cafas_table_in_every_format(by_date, tmp_path):
    formats = [word for name in ("csv", "markdown", "latex") for word in ("--format", name)]
    for _ in range(2):
        done = run("report", by_date, "--by", "setting", "--by", "aspect", "--out", tmp_path / "paper", *formats)
        assert done.exit_code == 0, done.stderr
        for path in (tmp_path / "paper").iterdir():
            # A copy has no mark, and must still be known as the command's own.
            content = path.read_bytes()
            path.unlink()
            path.write_bytes(content)
    table = pl.read_csv(tmp_path / "paper" / "table.csv")
    assert table.filter(result="my_model").select("setting", "aspect", "examples", "fmax").rows() == [
        *(("LK", "mf", 12, 1), ("LK", "cc", 12, 1), ("NK", "mf", 12, 1), ("NK", "bp", 12, 1), ("NK", "cc", 12, 1)),
        *(("PK", "mf", 12, 1), ("PK", "bp", 12, 1), ("PK", "cc", 12, 0)),
    ]
    stored = json.loads((by_date / "summary.json").read_text())["results"]["prior"]["groups"]["setting"]
    for setting, aspect, smin in table.filter(result="prior").select("setting", "aspect", "smin").rows():
        assert smin == pytest.approx(stored[setting]["metrics"][f"smin_{aspect}"]["value"])
    assert "my_model PK 1.000 1.000 0.000" in " ".join(done.stdout.split())
    assert "| my_model | LK | **1.000** | - | **1.000** |" in (tmp_path / "paper" / "table.md").read_text()
    assert (
        r"my\_model & PK & \textbf{1.000} & \textbf{1.000} & 0.000 \\" in (tmp_path / "paper" / "table.tex").read_text()
    )
    assert "fmax by setting and aspect" in (tmp_path / "paper" / "report.html").read_text()


@pytest.mark.slow
def test_any_breakdowns_cross_and_others_are_refused(by_date):
    table = protassay.report(by_date, by=["paper", "relation", "setting"]).by
    assert (table.metric, len(table.parts), table.parts[0].values) == ("ontology_f1", 6, ["new", "unrelated", "LK"])
    assert {part.results["my_model"].examples for part in table.parts} == {6}
    with pytest.raises(protassay.InputError, match='--by is "fold"; these runs can be broken down by: identity'):
        protassay.report(by_date, by="fold")
    with pytest.raises(
        protassay.InputError, match="ontology_f1 is not computed by aspect; choose a --metric among fmax"
    ):
        protassay.report(by_date, by="aspect", metric="ontology_f1")


@pytest.mark.slow
def test_the_tables_by_breakdown_and_across_data_sets_compile(by_date, leaky_and_purged, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    protassay.report([by_date, leaky_and_purged], by=["setting", "aspect"], formats="latex", out=tmp_path)
    (tmp_path / "p.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "p.tex"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert r"Overfull \hbox" not in done.stdout


@pytest.mark.slow
def test_several_tables_give_a_verdict_across_them(tmp_path, out):
    copies = [row | {"id": f"copy of {row['id']}", "split": "train"} for row in labelled(30, start=300)]
    tables = {
        "won/test.jsonl": TESTS + TRAINING,
        "tied/test.jsonl": labelled(40, start=200) + TRAINING,
        "lost.jsonl": labelled(40, start=300) + TRAINING + copies,
    }
    paths = [write_rows(tmp_path / name, rows) for name, rows in tables.items()]
    overview = protassay.evaluate(paths, out=out, predictors=[Knows(TESTS[:20])])
    assert list(overview.datasets) == ["won-test", "tied-test", "lost"]
    standing, shares = overview.standings["model"], []
    for summary in overview.datasets.values():
        versus = summary.results["model"].versus
        shares.append(versus.value / (1 - summary.results[versus.baseline].metrics["label_f1"].value))
    assert (standing.beats, standing.ties, standing.loses) == (1, 1, 1)
    assert shares[0] == pytest.approx(0.5, abs=0.1)
    assert standing.share == pytest.approx(sum(shares) / 3)
    assert standing.low < standing.share < standing.high
    assert 'href="lost/report.html"' in (out / "report.html").read_text()

    done = run("report", out, "--out", tmp_path / "paper", "--format", "markdown", "--format", "csv")
    assert f"model 3 1 1 1 {standing.share:+.1%}" in " ".join(done.stdout.split())
    assert f"| model | 3 | 1 | 1 | 1 | {standing.share:+.1%} |" in (tmp_path / "paper" / "table.md").read_text()
    assert pl.read_csv(tmp_path / "paper" / "table.csv")["across_share"][0] == standing.share
    assert protassay.verify(out).ok


def test_the_command_checks_every_table_before_it_asks(tmp_path, server, out):
    first, second = (write_rows(tmp_path / name, TESTS[:3]) for name in ("a.jsonl", "b.jsonl"))
    asking = "--model", "openai:m", "--base-url", server.url, "--out", out
    assert "c.jsonl: no such file" in run("eval", first, tmp_path / "c.jsonl", *asking).stderr
    assert "is given twice" in run("eval", first, first, *asking).stderr
    assert "6 requests" in run("eval", first, second, *asking, "--dry-run").stdout
    assert (server.bodies, out.exists()) == ([], False)
    assert list(json.loads(run("eval", first, second, *asking, "--json").stdout)["datasets"]) == ["a", "b"]


@pytest.mark.slow
def test_the_interval_of_the_share_covers_the_truth_and_a_repeated_data_set_does_not_narrow_it():
    """The baseline is right about a quarter, and the model about 70%, so the true share is 0.6."""
    chance, summaries = random.Random(0), []
    for start in range(0, 2000, 100):
        rows = [row | {"label": chance.choice(CLASSES)} for row in labelled(100, start=start)]
        replies = {row["id"]: row["label"] if chance.random() < 0.7 else "none of them" for row in rows}
        plain = dict.fromkeys(replies, "alpha")
        summary = protassay.score(
            pl.DataFrame(rows), [replies, plain], names=["model", "plain"], baselines=False, group="none"
        )
        versus = summary.pairs[0].model_dump(exclude={"a", "b"}) | {"baseline": "plain"}
        summary.results["model"] = summary.results["model"].model_validate(
            summary.results["model"].model_dump() | {"versus": versus}
        )
        summaries.append(summary)
    standings = [
        overview_of({"a": a, "b": b}).standings["model"] for a, b in zip(summaries[::2], summaries[1::2], strict=True)
    ]
    assert sum(each.low < 0.6 < each.high for each in standings) >= 9
    assert all(0.12 < each.high - each.low < 0.24 for each in standings)
    once, twice = (overview_of(dict.fromkeys(names, summaries[0])).standings["model"] for names in ("a", "ab"))
    assert (once.low, once.high) == (twice.low, twice.high)
