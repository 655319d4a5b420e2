import random

import polars as pl
import pytest

import protassay
from protassay.reports.caveats import caveats
from tests.support.backbones import pdb_text
from tests.support.tables import mcq_row, mutated, protein

SIMILAR = ["ILVM", "FYW", "KRQ", "DEN", "STA"]


def remote(sequence, seed):
    """Return a relative that no significant alignment shows: mostly replaced, and the rest by similar residues."""
    draw = random.Random(seed)
    similar = (draw.choice(next((group for group in SIMILAR if letter in group), letter)) for letter in sequence)
    return mutated("".join(similar), 0.55, seed)


def row(name, sequence, label, split, **others):
    return {"id": name, "sequence": sequence, "label": label, "split": split, **others}


def accuracies(rows, **options):
    summary = protassay.evaluate(pl.DataFrame(rows), **options)
    return {name: result.metrics["accuracy"].value for name, result in summary.results.items()}, summary


def remote_families():
    rows = [row(f"r{n}", remote(protein(n % 40, 110), n), f"class {n % 40}", "train") for n in range(120)]
    return rows + [row(f"t{n}", remote(protein(n, 110), f"t{n}"), f"class {n}", "test") for n in range(40)]


@pytest.mark.slow
def test_weak_hits_answer_where_no_hit_is_significant_and_make_nothing_related(monkeypatch):
    found, summary = accuracies(remote_families())
    monkeypatch.setattr("protassay.retrieval.builder.MAX_SCANNED_RESIDUES", 10_000)
    without, too_large = accuracies(remote_families())
    assert found.keys() == {"prior", "nearest", "consensus"}
    assert min(found["nearest"], found["consensus"]) > max(without.values()) + 0.25
    assert summary.leakage == too_large.leakage
    [note] = set(too_large.notes) - set(summary.notes)
    assert "too large for the sensitive search (13,200 residues" in note
    with_a_model = protassay.score(pl.DataFrame(remote_families()), {f"t{n}": "class 1" for n in range(40)})
    assert any("too large" in caveat for caveat in caveats(with_a_model))


@pytest.mark.slow
def test_nearest_keeps_to_the_prior_where_weak_hits_are_chance():
    rows = [row(f"r{n}", protein(n, 60), f"class {n}" if n % 3 == 0 else "usual", "train") for n in range(150)]
    rows += [row(f"t{n}", protein(f"t{n}", 60), "usual", "test") for n in range(40)]
    assert accuracies(rows)[0]["nearest"] >= 0.95


def folds(test_structure=lambda states: states):
    """Unrelated sequences, whose label follows their structure."""
    rows = []
    for number in range(40):
        states, split = mutated(protein(f"fold {number % 8}", 70), 0.8, number), "test" if number >= 32 else "train"
        states = test_structure(states) if number >= 36 else states
        rows.append(row(f"p{number}", protein(number, 70), f"class {number % 8}", split, **{"3di": states}))
    return rows


def test_structures_give_a_baseline_and_feed_the_consensus():
    found = accuracies(folds())[0]
    assert found["nearest-structure"] == found["consensus"] == 1
    assert found["nearest"] < 0.5


def test_paired_letters_are_structures_too():
    rows = folds()
    for each in rows:
        each["sequence"] = "".join(map("".join, zip(each["sequence"], each.pop("3di").lower(), strict=True)))
    assert accuracies(rows)[0]["nearest-structure"] == 1


def test_rows_without_a_structure_are_still_graded():
    found, summary = accuracies(folds(lambda _: None))
    assert (summary.examples, found["nearest-structure"]) == (8, 0.5)


def test_a_hidden_row_is_not_found_by_its_structure():
    rows = folds()[:8]
    rows += [each | {"id": f"t{each['id']}", "split": "test"} for each in rows]
    assert accuracies(rows)[0]["nearest-structure"] == 1
    assert accuracies(rows, max_identity=0.9)[0]["nearest-structure"] == 0


def test_residues_are_carried_over_the_structural_alignment():
    states, marks = protein("fold", 80), [int(30 <= place < 45) for place in range(80)]
    rows = [
        row("known", protein(1, 80), marks, "train", **{"3di": states}),
        row("new", protein(2, 90), [0] * 10 + marks, "test", **{"3di": protein("tail", 10) + states}),
    ]
    table = protassay.evaluate(pl.DataFrame(rows), task="residue").table()
    predicted = dict(table.select("result", "prediction").rows())
    assert predicted["nearest-structure"] == predicted["consensus"] == "41-55"


def test_structure_files_are_read_for_the_rows(tmp_path):
    pytest.importorskip("gemmi")
    rows = [row(f"p{n}", protein(n, 90), f"class {n % 3}", "test" if n >= 3 else "train") for n in range(6)]
    for number, each in enumerate(rows):
        (tmp_path / f"{each['id']}.pdb").write_text(pdb_text({"A": each["sequence"]}, fold=number % 3))
    assert accuracies(rows, structures=tmp_path)[0]["nearest-structure"] == 1


def test_questions_of_both_layouts_are_answered_where_no_row_has_a_hit():
    fragments = [mcq_row(f"q{n}", protein(n, 40), split="train" if n else "test") for n in range(30)]
    asked = {"question": "Where is it?", "choices": ["nucleus", "cytosol"], "answer": "nucleus"}
    others = [{"id": f"q{n}", "sequence": protein(n, 40), "split": "train" if n else "test"} | asked for n in range(30)]
    for rows in (fragments, others):
        assert accuracies(rows)[0]["consensus"] == 1


def test_with_too_few_rows_to_learn_from_a_chance_hit_is_not_believed():
    rows = [row(f"r{n}", protein(n, 120), "usual" if n < 2 else f"class {n}", "train") for n in range(6)]
    rows += [row(f"t{n}", protein(f"t{n}", 120), "usual", "test") for n in range(20)]
    assert min(accuracies(rows)[0].values()) >= 0.9
