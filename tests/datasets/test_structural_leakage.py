import polars as pl
import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import mutated, protein


def table(folds=12, members=5):
    """The members of a fold have unrelated sequences, and nearly one structure."""
    return pl.DataFrame(
        {
            "id": f"d{fold}_{at}",
            "sequence": mutated(protein(f"sequence {fold}", 120), 0.25, f"{fold} {at}"),
            "3di": mutated(protein(f"shape {fold}", 120), 0.9, f"shape {fold} {at}"),
            "label": f"fold{fold}",
            "split": "test" if fold == 0 or (at == 0 and fold < 8) else "train",
        }
        for fold in range(folds)
        for at in range(members)
    )


def test_an_audit_finds_the_relatives_that_only_structures_show(tmp_path):
    table().write_csv(data := tmp_path / "domains.csv")
    audit = protassay.audit(data, out=tmp_path / "audit")
    assert (audit.related, audit.structure_related) == (0, 7 / 12)
    rows = pl.read_csv(tmp_path / "audit/closest.tsv", separator="\t").filter(structure="related")
    assert rows["closest_structure_id"].str.split("_").list[0].equals(rows["id"].str.split("_").list[0])
    assert run("audit", data, "--fail-above", 0.1).exit_code == 1


def test_without_structures_nothing_is_said_of_them():
    audit = protassay.audit(table().drop("3di"))
    assert "structure_related" not in audit.model_dump()
    assert "no sequence relative" in " ".join(audit.caveats())
    with pytest.raises(protassay.InputError, match="needs structures"):
        protassay.split(table().drop("3di"), by="structure")


def test_scores_are_broken_down_by_structural_relatives_and_rows_without_one_are_graded(tmp_path):
    rows = table()
    rows[0, "3di"] = None
    protassay.evaluate(rows, out=tmp_path / "run")
    summary = protassay.report(tmp_path / "run")
    parts = summary.results["prior"].groups["structure"]
    assert {name: part.examples for name, part in parts.items()} == {"related": 7, "unrelated": 4, "no structure": 1}
    assert summary.leakage.structure_related == pytest.approx(7 / 12)


def test_saprot_s_paired_letters_are_structures():
    rows = table()
    paired = ["".join(a + b.lower() for a, b in zip(*pair, strict=True)) for pair in rows["sequence", "3di"].rows()]
    assert protassay.audit(rows.drop("3di").with_columns(sequence=pl.Series(paired))).structure_related == 7 / 12


def test_letters_of_another_length_name_their_row():
    rows = table()
    rows[2, "3di"] = "DVVL"
    with pytest.raises(protassay.InputError, match="row 3: 3di has 4 letters for 120 residues"):
        protassay.audit(rows)


@pytest.mark.parametrize("options", [{"test_size": 0.25}, {"folds": 3}, {"method": "purge"}])
def test_a_split_by_structure_keeps_each_fold_on_one_side(options):
    summary = protassay.split(table(), by="structure", **options)
    kept = summary.table().filter(pl.col("split") != "dropped")
    assert kept.select("label", "fold" if "folds" in options else "split").unique()["label"].is_unique().all()
    assert (summary.before.structure_related, summary.after.structure_related) == (7 / 12, 0)
    assert protassay.split(table(), **options).after.structure_related > 0.5
