"""An audit names the relative and not just the best hit, and its files name all the training rows that must go."""

from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.formats.files import BUNDLED
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, write_fasta

CASES = Path(__file__).parents[1] / "cases" / "classes"
QUERY = protein("query", 300)
# The first scores best, and covers a third.
HIT_AND_RELATIVE = {"domain": protein("other") + QUERY[:100], "relative": mutated(QUERY, 0.38)}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(tests, training, **others):
    splits = {"test": tests, "train": training | {"bystander": protein("bystander")}, **others}
    return pl.DataFrame(
        {"id": name, "sequence": sequence, "split": split}
        for split in splits
        for name, sequence in splits[split].items()
    )


def saved(name):
    return pl.read_csv(f"out/{name}.tsv", separator="\t", infer_schema_length=None)


def removed(rows, **options):
    """Audit, remove the rows that the files name, and audit again. Return their ids."""
    audit = protassay.audit(rows, out="out", **options)
    names = saved("relatives")["training_id"].to_list()
    assert f"remove the {len(names):,} training row" in audit.remedy()
    again = protassay.audit(rows.filter(~pl.col("id").is_in(names)), **options)
    assert (again.examples, again.related, again.further_shares.get("structure_related", 0)) == (audit.examples, 0, 0)
    assert not any(pair.related for pair in again.between if pair.against == "train")
    assert (again.relatives, again.remedy()) == ([], None)
    return set(names)


def family(name, size, identity, length=80):
    return {f"{name}{at}": mutated(protein(name, length), identity, f"{name} {at}") for at in range(size)}


def test_examples_are_listed_and_ranked_by_their_relatives():
    tests = {"new": protein(0), "query": QUERY, "close": protein(1)}
    shown = run("audit", "--out", "out", written(table(tests, HIT_AND_RELATIVE | {"near": mutated(protein(1), 0.6)})))
    rows = saved("closest")
    assert rows["id", "closest_id", "best_hit_id"].rows() == [
        ("close", "near", "near"),
        ("query", "relative", "domain"),
        ("new", None, None),
    ]
    assert (rows[1, "closest_identity"], rows[1, "coverage"]) == pytest.approx((0.38, 1), abs=0.04)
    assert protassay.audit("data.csv").identity["90+"] == 1
    assert ("relative " in shown.stdout, "domain" in shown.stdout, "relatives.tsv" in shown.stdout) == (
        True,
        False,
        True,
    )


def written(rows):
    rows.write_csv("data.csv")
    return "data.csv"


@pytest.mark.parametrize("better_hits", [1, pytest.param(110, marks=pytest.mark.slow)])
@pytest.mark.parametrize("terms", [[KINASE], []], ids=["labelled", "unlabelled"])
def test_eval_and_audit_name_a_relative_that_is_not_the_best_hit(better_hits, terms):
    rows = [go_row(f"domain{at}", protein(at, 120) + QUERY[:100], [NUCLEUS], "train") for at in range(better_hits)]
    rows += [go_row("relative", HIT_AND_RELATIVE["relative"], terms, "train"), go_row("query", QUERY, [KINASE])]
    protassay.evaluate(pl.DataFrame(rows), out="run")
    [example] = pl.read_parquet("run/examples.parquet").head(1).to_dicts()
    [audited] = protassay.audit(pl.DataFrame(rows)).closest
    assert (example["closest_id"], example["relative_id"]) == (audited.best_hit_id, "relative")
    assert (audited.closest_id, audited.closest_identity) == ("relative", example["relative_identity"])


def test_families_larger_than_a_search_keeps_are_named_whole():
    training = family("far", 260, 0.6) | family("alike", 230, 0.97) | {f"copy{at}": protein(7) for at in range(40)}
    tests = {f"q{at}": mutated(protein(name, 80), 0.9, at) for at, name in enumerate(["far", "far", "far", "alike"])}
    rows = table(tests | {"same": protein(7), "again": protein(7), "query": QUERY}, training | HIT_AND_RELATIVE)
    assert removed(rows) == {*training, "relative"}


def test_the_relatives_of_validation_rows_are_named_too():
    rows = table({"q": protein(0)}, {"a": protein(0), "b": mutated(protein(1), 0.7)}, validation={"v": protein(1)})
    assert removed(rows) == {"a", "b"}
    assert saved("relatives")["split", "related_to"].rows() == [("test", "q"), ("validation", "v")]


@pytest.mark.parametrize("name", ["peptides", "subtasks", "pairs"])
def test_peptides_subtasks_and_pairs(name):
    rows = pl.read_csv(CASES / f"{name}.csv")
    first = rows.filter(split="train").head(1)
    other = {column: pl.lit(protein(column)) for column in rows.columns if column.startswith("sequence")}
    assert "other" not in removed(pl.concat([rows, first.with_columns(id=pl.lit("other"), **other)]))


def test_a_peptide_is_listed_with_the_identity_that_makes_it_related():
    rows = table({"q": "HCIAGLGRAA"}, {"t": "HCIAGLGRWW"})
    for threshold in (0.3, 0.9):
        audit = protassay.audit(rows, max_identity=threshold)
        assert (audit.closest[0].closest_identity, audit.related_at["90"], audit.identity["90+"]) == (0.8, 0, 0)


def test_every_pair_that_holds_a_related_protein_is_named():
    hub, others = protein("hub", 80), [protein(number, 80) for number in range(45)]
    pairs = [(mutated(hub, 0.8), other) for other in others[:30]] + [(others[30], hub), (others[31], others[32])]
    rows = [(f"t{at}", *pair, at % 2, "train") for at, pair in enumerate(pairs)]
    rows += [("q0", hub, others[40], 1, "test"), ("q1", hub, others[30], 0, "test")]
    data = pl.DataFrame(rows, ["id", "sequence_a", "sequence_b", "label", "split"], orient="row")
    assert removed(data) == {f"t{at}" for at in range(31)}


def test_variants_and_the_homologs_that_they_hide_are_named():
    wild_type = protein("wild", 100)
    variants = {f"v{at}": mutated(wild_type, 0.99, at) for at in range(90)}
    tests = {f"q{at}": mutated(wild_type, 0.98, f"q{at}") for at in range(5)}
    homologs = {"homolog": mutated(wild_type, 0.6), "longer": wild_type + "GSGSHHHHHH"}
    rows = table(tests, variants | homologs).with_columns(target=pl.int_range(pl.len()) / 7)
    assert removed(rows) == {*variants, *homologs}
    assert "within_one" in protassay.audit(rows).further_shares
    assert "Every training row" in protassay.audit(rows.filter(pl.col("id") != "bystander")).remedy()


def test_every_relative_by_structure_is_named_whether_longer_or_shorter():
    def row(name, split, shape, length):
        letters = mutated(protein(shape, 130), 0.9, name)[:length]
        return {"id": name, "sequence": protein(name, length), "3di": letters, "split": split}

    rows = [row("q", "test", "fold", 110), row("other", "train", "another fold", 110)]
    rows += [row(f"t{at}", "train", "fold", 90 + at) for at in range(40)]
    assert removed(pl.DataFrame(rows)) == {f"t{at}" for at in range(40)}
    assert set(saved("relatives")["by"]) == {"structure"}


def test_rows_that_their_ids_do_not_tell_apart_are_named_by_their_place():
    rows = table({"q": protein(0)}, {"a": protein(1), "b": protein(0)})
    for data in (rows.drop("id"), rows.with_columns(id=pl.lit("same"))):
        protassay.audit(written(data), out="out")
        assert saved("relatives")["file", "row"].rows() == [("data.csv", 4)]


def test_a_corpus_s_relatives_are_named_up_to_a_limit_and_the_rest_is_said_to_remain(monkeypatch):
    monkeypatch.setattr("protassay.datasets.corpus.PART_RESIDUES", 35_000)
    corpus = family("far", 300, 0.6) | HIT_AND_RELATIVE
    test = write_fasta(Path("test.fasta"), {"q": protein("far", 80), "query": QUERY})

    def audit_and_remove():
        audit = protassay.audit(test, train=write_fasta(Path("corpus.fasta"), corpus), out="out")
        for name in saved("relatives")["training_id"]:
            del corpus[name]
        return audit

    with monkeypatch.context() as patch:
        patch.setattr("protassay.datasets.corpus_search.MAX_RELATIVES", 20)
        assert "names 20 related training rows, and more may remain" in audit_and_remove().remedy()
    assert "remove the 281 training rows" in audit_and_remove().remedy()
    assert (audit_and_remove().related, list(corpus)) == (0, ["domain"])


@pytest.mark.slow
def test_the_demo_s_go_table():
    names = removed(pl.read_parquet(BUNDLED / "demo" / "go.parquet"))
    [row] = saved("closest").filter(id="P09077").to_dicts()
    assert (row["closest_id"], row["best_hit_id"], "P18865" in names) == ("P18865", "P09021", True)
    assert saved("closest")["related"].sum() == 80


@pytest.mark.slow
def test_the_demo_s_fragments():
    assert removed(pl.read_parquet(BUNDLED / "demo" / "fragments.parquet").rename({"uid": "id"}).unique("id"))
