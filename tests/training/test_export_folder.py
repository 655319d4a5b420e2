"""`eval`, `score` and `audit` on the folder that `export` wrote."""

import json
import shutil
import zipfile
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.formats.files import BUNDLED
from protassay.rewards import reward
from tests.support.chat_server import completion
from tests.support.commands import run
from tests.support.tables import (
    CYTOSOL,
    KINASE,
    NUCLEUS,
    go_row,
    mcq_row,
    mutated,
    protein,
    text_row,
    write_fasta,
    write_rows,
)

FIXTURES = Path(__file__).parents[1] / "fixtures"
LAYOUTS = ("trl", "verl", "lm-eval")
ANSWERS = {
    "go": lambda n: {"go_ids": [(KINASE, NUCLEUS, CYTOSOL)[n % 3]]},
    "text": lambda n: text_row(f"p{n}", protein(n, 60), f"It has a {('zinc finger', 'kinase')[n % 2]}.", "kinase"),
    "mcq": lambda n: mcq_row(f"p{n}", protein(n, 60), f"IPR00000{1 + n % 4}"),
    "label": lambda n: {"label": ("Nucleus", "Plastid")[n % 2]},
    "residue": lambda n: {"labels": "0" * (20 + n) + "1" * 10 + "0" * (30 - n)},
    "regression": lambda n: {"label": n * 1.37},
    "pair": lambda n: {"sequence_a": protein(n, 60), "sequence_b": protein(100 + n, 60), "label": n % 2},
}


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_of(task):
    own = ({} if task in ("mcq", "pair") else {"id": f"p{n}", "sequence": protein(n, 60)} for n in range(12))
    rows = [row | ANSWERS[task](n) | {"split": "test" if n < 4 else "train"} for n, row in enumerate(own)]
    return write_rows(Path(f"{task}.jsonl"), rows)


def with_twins():
    """A search answers the twins and `easy`. Only the twins are relatives of `misled`."""
    rows = [go_row(f"twin{n}", mutated(protein(1), 0.9, n), [KINASE], "train") for n in range(2)]
    rows += [go_row("lone", protein(2), [NUCLEUS], "train"), go_row("other", protein(3), [CYTOSOL], "train")]
    rows += [go_row("easy", mutated(protein(2), 0.9), [NUCLEUS]), go_row("new", protein(4), [KINASE])]
    return write_rows(Path("go.jsonl"), [*rows, go_row("misled", mutated(protein(1), 0.8, 5), [CYTOSOL])])


def exported_rows(folder, split="test"):
    if (path := Path(folder, f"{split}.jsonl")).exists():
        return pl.read_ndjson(path).select("id", "prompt", "reference").rows()
    rows = pl.read_parquet(path.with_suffix(".parquet")).to_dicts()
    if "extra_info" in rows[0]:
        rows = [row | row["extra_info"] | {"reference": row["reward_model"]["ground_truth"]} for row in rows]
    return [(row["id"], row["prompt"][-1]["content"], row["reference"]) for row in rows]


class Recorder:
    name = "recorder"

    def __init__(self, reply="[ANSWER]1[/ANSWER]"):
        self.reply, self.prompts = reply, []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return self.reply


def values(summary):
    return {name: {key: each.value for key, each in result.metrics.items()} for name, result in summary.results.items()}


@pytest.mark.parametrize(
    ("task", "layout"),
    [
        pytest.param(task, LAYOUTS[number % 3], marks=() if task in ("label", "residue") else pytest.mark.slow)
        for number, task in enumerate(ANSWERS)
    ],
)
def test_a_moved_export_is_asked_in_its_words_and_scored_as_its_table(task, layout):
    protassay.export(data := table_of(task), to=layout, out="first")
    direct, audit = protassay.evaluate(data, models=[Recorder()]), protassay.audit(data)
    data.unlink()
    Path("first").rename("moved")
    summary = protassay.evaluate("moved", models=[model := Recorder()], out="run")
    assert sorted(model.prompts) == sorted(prompt for _, prompt, _ in exported_rows("moved"))
    assert (summary.task, values(summary), summary.leakage) == (task, values(direct), direct.leakage)
    assert protassay.audit("moved").closest == audit.closest
    Path("moved").rename("again")
    checked = protassay.verify("run", data="again")
    assert (checked.differences, checked.unchecked) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["verl", "lm-eval"])
def test_filtered_rows_are_not_asked_nor_learnt_from_but_still_weigh_the_terms(layout):
    done = protassay.export(with_twins(), to=layout, out="hard", max_baseline=0.5)
    rows, reply = exported_rows("hard"), f"{KINASE} GO:0005524 GO:0005739"
    assert [name for name, *_ in rows] == ["new", "misled"]
    summary = protassay.score("hard", {"new": reply, "misled": reply}, out="run")
    table = summary.table().filter(result="replies")
    paid = [reward("ontology_f1", reply, truth, grader="hard") for *_, truth in rows]
    assert table["ontology_f1"].to_list() == pytest.approx(paid)
    assert summary.settings == protassay.score("go.jsonl", {"new": reply}, baselines=False).settings
    # lm-eval's folder has no training rows of its own, so no filter has dropped any.
    related = 0.5 if layout == "lm-eval" else 0
    assert (summary.leakage.related, protassay.audit("hard").related) == (related, related)
    assert done.leakage[0]["related"] == related
    assert protassay.verify("run", data="hard").differences == []


def test_a_template_and_a_system_message_reach_the_endpoint(server):
    Path("short.j2").write_text("Where is {{ sequence[:5] }}?")
    protassay.export(table_of("label"), to="trl", out="trl", template="short.j2", system="Be brief.", baselines=False)
    Path("short.j2").unlink()
    server.respond = lambda *_: completion("Nucleus")
    done = run("eval", "trl", "--model", "openai:m", "--base-url", server.url, "--out", "run", "--no-baselines")
    assert done.exit_code == 0, done.output
    sent = sorted((body["messages"] for body in server.bodies), key=str)
    assert sent == sorted(pl.read_parquet("trl/test.parquet")["prompt"].to_list(), key=str)
    assert json.loads(Path("run/manifest.json").read_text())["models"]["openai:m"]["template_name"] == "short"


@pytest.mark.slow
def test_the_files_and_choices_that_it_was_made_with_go_with_it():
    Path("ia.txt").write_text(f"{KINASE}\t3\n{NUCLEUS}\t1\n{CYTOSOL}\t2\n")
    others = write_rows(Path("more.jsonl"), [go_row("more", mutated(protein(4), 0.6), [KINASE], "train")])
    chosen = {"ia": "ia.txt", "aspect": "mf", "max_identity": 0.7}
    direct = protassay.score(with_twins(), {"new": KINASE}, metric="f1", **chosen)
    protassay.export("go.jsonl", to="trl", out="trl", train=others, reward="f1", **chosen)
    assert protassay.score("trl", {"new": KINASE}, baselines=False, **chosen).settings == direct.settings
    for name in ("ia.txt", "more.jsonl", "go.jsonl"):
        Path(name).unlink()
    summary = protassay.score("trl", {"new": KINASE}, out="run")
    assert (summary.metric, summary.settings) == ("f1", direct.settings)
    assert summary.table()["closest_id"][0] == "more"
    assert not [note for note in summary.notes if "not used" in note]
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert (manifest["max_identity"], manifest["training_rows"]) == (0.7, 4 + 1)
    assert protassay.verify("run", data="trl").differences == []


def test_ids_stay_those_of_the_tables_whichever_rows_are_left():
    rows = [{"id": "same", "sequence": protein(n, 50), "label": "ab"[n % 2], "split": "test"} for n in range(3)]
    rows = [row | {"subtask": "x"} for row in rows] + [rows[0] | {"subtask": "y", "split": "train"}]
    protassay.export(write_rows(Path("data.jsonl"), rows), to="trl", out="trl", baselines=False)
    kept = pl.read_parquet("trl/test.parquet").tail(1)
    kept.write_parquet("trl/test.parquet")
    summary = protassay.score("trl", dict(kept.select("id", "reference").rows()), baselines=False)
    assert (summary.table()["id"].to_list(), values(summary)["replies"]["accuracy"]) == (kept["id"].to_list(), 1)


def test_an_audit_takes_other_training_rows():
    protassay.export(table_of("label"), to="trl", out="trl", baselines=False)
    assert protassay.audit("trl", train=write_fasta(Path("corpus.fasta"), {"seen": protein(0, 60)})).related == 0.25


def edited(**columns):
    pl.read_parquet("trl/test.parquet").with_columns(**columns).write_parquet("trl/test.parquet")


def with_format(number):
    with zipfile.ZipFile("trl/source.zip", "w") as archive:
        archive.writestr("source.json", json.dumps({"format": number}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: Path("trl/train.parquet").unlink(), "has lost its train.parquet"),
        (lambda: Path("trl/grader.json").unlink(), "has lost its grader.json"),
        (lambda: Path("trl/source.zip").unlink(), "an earlier release .* export it again"),
        (lambda: Path("trl/source.zip").write_bytes(b"PK"), "source.zip: is damaged"),
        (lambda: Path("trl/grader.json").write_text('{"format": 1}'), "is not the grader that was exported"),
        (lambda: with_format(2), "has format 2"),
        (lambda: edited(reference=pl.lit("Plastid")), "test.parquet, row 1: its right answer is not"),
        (lambda: edited(id=pl.lit("mine")), 'test.parquet, row 1: the id "mine" is not one of this export'),
        (lambda: edited(id=pl.lit("p9")), '"p9" is among the test rows too'),
        (lambda: edited(prompt=pl.concat_list("prompt", "prompt")), "row 1: its prompt is not one user's message"),
    ],
)
def test_a_broken_export_is_refused_with_the_cause(change, message):
    protassay.export(table_of("label"), to="trl", out="trl", baselines=False)
    change()
    with pytest.raises(protassay.InputError, match=message):
        protassay.evaluate("trl", baselines=False)


@pytest.mark.slow
def test_what_an_export_cannot_give_is_refused():
    protassay.export(table_of("go"), to="lm-eval", out="task", baselines=False)
    for options in ({"aspect": "mf"}, {"context": "id"}, {"ia": BUNDLED / "ia.tsv.xz"}, {"task": "text"}):
        with pytest.raises(protassay.InputError, match=f"--{next(iter(options))} would change"):
            protassay.evaluate("task", baselines=False, **options)
    with pytest.raises(protassay.InputError, match="--column would change"):
        protassay.evaluate("task", columns={"id": "sequence"})
    with pytest.raises(protassay.InputError, match="has prompts only for its test rows"):
        protassay.evaluate("task", split="train")
    with pytest.raises(protassay.InputError, match="give its folder, task"):
        protassay.evaluate("task/test.jsonl")
    for command in (lambda: protassay.export("task", to="trl", out="x"), lambda: protassay.split("task")):
        with pytest.raises(protassay.InputError, match="is an export"):
            command()


@pytest.mark.parametrize("given", ["", "test.parquet"])
def test_an_export_of_an_earlier_release_is_told_from_a_table(given):
    with pytest.raises(protassay.InputError, match="an earlier release wrote them, so it holds no sequences"):
        protassay.audit(FIXTURES / "export-0.2.0" / given)


@pytest.mark.slow
def test_a_knowledge_base_is_found_again_or_asked_for():
    protassay.kb_build(
        write_rows(Path("known.jsonl"), [go_row("kb", mutated(protein(4), 0.8), [KINASE], "train")]), out="kb"
    )
    protassay.export(with_twins(), to="trl", out="trl", kb="kb", baselines=False)
    assert protassay.evaluate("trl").table().filter(result="nearest", id="new")["ontology_f1"][0] == 1
    Path("kb").rename("elsewhere")
    with pytest.raises(protassay.InputError, match="which is gone; name it with --kb"):
        protassay.evaluate("trl")


def test_the_first_format_opens():
    shutil.copytree(FIXTURES / "export-format-1", "stored")
    summary = protassay.score("stored", {"p0": "Nucleus", "p1": "Nucleus", "p2": "Nucleus", "p3": "Plastid"})
    assert (values(summary)["replies"]["accuracy"], values(summary)["prior"]["accuracy"]) == (0.75, 0.5)
