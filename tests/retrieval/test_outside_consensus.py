"""`--hits` for residues, measured values, pairs and fragments. No sequence is related, so only the file can help."""

import random
import subprocess

import polars as pl
import pytest

import protassay
from tests.support.tables import mcq_row, mutated, protein, write_fasta


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(rows, hits, **options):
        (tmp_path / "other.m8").write_text("".join("\t".join(map(str, cells)) + "\n" for cells in hits))
        return protassay.evaluate(pl.DataFrame(rows), hits=tmp_path / "other.m8", **options)

    return evaluate


def hit(query, target, evalue=1e-20, ends=(1, 40, 1, 40)):
    return [query, target, 0.2, ends[1] - ends[0] + 1, 32, 0, *ends, evalue, 100]


def scores(summary):
    return {name: result.metrics[summary.metric].value for name, result in summary.results.items()}


def replies(summary, result="consensus"):
    return summary.table().filter(result=result)["reply"].to_list()


def residues(name, start, split, sequence=None):
    marks = [int(start <= place < start + 15) for place in range(80)]
    return {"id": name, "sequence": sequence or protein(name, 80), "label": marks, "split": split}


def start_of(number):
    return 7 * number % 50


def shifted(query, target, **options):
    """The query's residue 11 faces the target's first."""
    return hit(query, target, ends=(11, 80, 1, 70), **options)


RESIDUE_TESTS = [residues(f"t{n}", start_of(n) + 10, "test") for n in range(6)]


def test_marks_are_carried_over_the_program_s_own_alignment(evaluate):
    rows = [residues(f"r{n}", start_of(n), "train") for n in range(6)] + RESIDUE_TESTS
    on_tests = [hit(f"t{n}", f"t{n}", 0, (1, 80, 1, 80)) for n in range(6)]
    found = scores(evaluate(rows, [shifted(f"t{n}", f"r{n}") for n in range(6)] + on_tests))
    assert found["nearest-other"] == found["consensus"] == 1
    assert scores(evaluate(rows, [shifted(f"t{n}", f"r{n}", evalue=5) for n in range(6)]))["consensus"] < 0.5
    assert scores(evaluate(rows, on_tests))["consensus"] < 0.5
    beyond = [hit(f"t{n}", f"r{n}", ends=(1, 500, 0, "-")) for n in range(6)]
    assert scores(evaluate(rows, beyond))["nearest-other"] < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("training_hits", "expected"), [(None, 1), (50, 1), (3, 0)])
def test_the_residue_consensus_learns_how_far_to_trust_the_hits(evaluate, training_hits, expected):
    families = [residues(f"f{n}", start_of(n % 20), "train", mutated(protein(n % 20, 80), 0.8, n)) for n in range(80)]
    rows = [residues(f"r{n}", start_of(n), "train") for n in range(100)] + families + RESIDUE_TESTS
    hits = [shifted(f"t{n}", f"r{n}") for n in range(6)]
    hits += [hit(f"r{n}", f"r{(n + training_hits) % 100}", ends=(1, 80, 1, 80)) for n in range(100) if training_hits]
    assert scores(evaluate(rows, hits))["consensus"] == pytest.approx(expected, abs=0.45)


def measured(name, family, split):
    return {"id": name, "sequence": protein(name, 60), "target": random.Random(family).random(), "split": split}


@pytest.mark.slow
def test_values_are_taken_from_the_hits_as_far_as_that_helps_the_training_rows(evaluate):
    rows = [measured(f"r{n}", n % 20, "train") for n in range(100)] + [measured(f"t{n}", n, "test") for n in range(20)]
    hits = [hit(f"t{n}", f"r{n}") for n in range(20)]
    alone = protassay.evaluate(pl.DataFrame(rows))
    assert replies(evaluate(rows, [hit(f"t{n}", f"t{n}") for n in range(20)])) == replies(alone)
    assert replies(evaluate(rows, [hit(f"t{n}", f"r{n}", 5) for n in range(20)])) == replies(alone)
    errors = {}
    for name, shifts in {"untried": [], "helps": [20, 40, 60], "misleads": [1, 22, 43]}.items():
        summary = evaluate(rows, hits + [hit(f"r{n}", f"r{(n + shift) % 100}") for n in range(100) for shift in shifts])
        errors[name] = summary.results["consensus"].metrics["rmse"].value
        assert replies(summary, "nearest") == replies(alone, "nearest")
    without = alone.results["consensus"].metrics["rmse"].value
    assert errors["helps"] < 0.3 * without < errors["untried"] < 0.6 * without < errors["misleads"]


def pairs(side, proteins, count, split):
    """Two proteins interact if their numbers are alike, counted in fours."""
    chosen = random.Random(0).sample([(a, b) for a in range(proteins) for b in range(a)], count)
    named = ((f"{side}{a}", f"{side}{b}", int(a % 4 == b % 4)) for a, b in chosen)
    return [
        {"a": a, "b": b, "sequence_a": protein(a, 60), "sequence_b": protein(b, 60), "label": label, "split": split}
        for a, b, label in named
    ]


def test_the_proteins_of_pairs_are_looked_up_by_their_hits(evaluate):
    rows = pairs("r", 12, 66, "train") + pairs("t", 12, 30, "test")
    hits = [hit(f"t{n}", f"r{n}") for n in range(12)]
    found = scores(evaluate(rows, hits))
    assert (found["nearest"], found["nearest-other"], found["consensus"]) == (0.5, 1, 1)
    summary = evaluate(rows, [hit(f"t{n}", f"t{(n + 4) % 12}") for n in range(12)])
    assert scores(summary)["nearest-other"] == scores(summary)["consensus"] == 0.5
    assert "left out 12 hits on test rows" in " ".join(summary.notes)
    with pytest.raises(protassay.InputError, match="none of its queries is a protein of a test pair: x"):
        evaluate(rows, [hit("x", "y")])


def test_partners_without_ids_are_named_for_their_rows(evaluate):
    rows = [row | {"id": f"p{at}"} for at, row in enumerate(pairs("r", 12, 66, "train") + pairs("t", 12, 30, "test"))]
    name = {row[side]: f"{row['id']}_{side}" for row in rows for side in "ab"}
    hits = [hit(name[f"t{n}"], name[f"r{n}"]) for n in range(12)]
    assert scores(evaluate(pl.DataFrame(rows).drop("a", "b"), hits))["nearest-other"] == 1


def test_max_identity_hides_close_proteins_from_the_hits_of_pairs(evaluate):
    training = pairs("r", 12, 66, "train")
    close = [
        row | {f"sequence_{side}": mutated(protein(f"r{row[side][1:]}", 60), 0.9) for side in "ab"}
        for row in pairs("t", 12, 30, "test")
    ]
    hits = [hit(f"t{n}", f"r{n}") for n in range(12)]
    assert scores(evaluate(training + close, hits, max_identity=0.5))["nearest-other"] == 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("step", "expected"), [(None, 1), (4, 1), (1, 0.5)], ids=["untried", "helps", "at random"])
def test_the_pair_consensus_learns_how_far_to_trust_the_hits(evaluate, step, expected):
    rows, chance = pairs("r", 48, 1100, "train") + pairs("t", 48, 200, "test"), random.Random(0)
    hits = [hit(f"t{n}", f"r{n}") for n in range(48)]
    hits += [hit(f"r{n}", f"r{(n + chance.randrange(step, 48, step)) % 48}") for n in range(48) if step]
    assert scores(evaluate(rows, hits))["consensus"] == pytest.approx(expected, abs=0.2)


def test_fragment_questions_follow_the_hits(evaluate):
    rows = [
        mcq_row(f"{split}{n}", protein(f"{split}{n}", 40), f"IPR00000{1 + n % 4}", split)
        for split in ("train", "test")
        for n in range(8)
    ]
    found = scores(evaluate(rows, [hit(f"test{n}", f"train{n}") for n in range(8)]))
    assert found["nearest"] < found["nearest-other"] == found["consensus"] == 1


@pytest.mark.slow
def test_diamond_s_coordinates_carry_the_marks(tmp_path, diamond):
    training = [residues(f"r{n}", start_of(n), "train") for n in range(6)]
    tests = [
        residues(f"t{n}", start_of(n) + 10, "test", protein(-n, 10) + mutated(row["sequence"], 0.9)[:70])
        for n, row in enumerate(training)
    ]
    files = [
        write_fasta(tmp_path / f"{rows[0]['split']}.fa", {row["id"]: row["sequence"] for row in rows})
        for rows in (tests, training)
    ]
    out = tmp_path / "diamond.m8"
    subprocess.run(["diamond", "blastp", "-q", files[0], "-d", files[1], "-o", out, "-p", "1", "--quiet"], check=True)
    # With other sequences under the same ids, only the file's coordinates can place the marks.
    disguised = [row | {"sequence": protein(row["id"], 80)} for row in tests]
    found = scores(protassay.evaluate(pl.DataFrame(training + disguised), hits=out))
    assert found["nearest"] < 0.5 < 0.9 < min(found["nearest-diamond"], found["consensus"])
