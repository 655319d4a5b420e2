import hashlib
import json
import os
from collections import Counter

import polars as pl
import pytest

import protassay
from protassay import InputError
from tests.support.commands import start
from tests.support.fragments import (
    A1,
    A2,
    LONE,
    ROOT,
    TWIN,
    A,
    B,
    C,
    D,
    X,
    Y,
    Z,
    fragment,
    options,
    skewed_fragments,
)
from tests.support.tables import mutated, protein, write_fasta

TEN = [ROOT, A, B, C, D, A1, A2, X, Y, Z]
EVEN = [fragment(f"{entry}-{copy}", entry) for entry in TEN for copy in range(100)]
KINDS = ["standard", "balanced", "hard"]


@pytest.mark.parametrize(
    ("answer", "source", "offered"),
    [
        (A, "hierarchy", {B, C, D}),
        (A1, "mixed", {A2, B, C, D, X, Y, Z}),
        (ROOT, "pool", {X, Y, Z}),
        (X, "pool", set(TEN) - {X}),
    ],
)
def test_distractors_are_siblings_first_and_never_of_the_answer_s_lineage(build, answer, source, offered):
    questions = [question for question in build(EVEN) if question["correct_ipr"] == answer]
    assert {len(options(question)) for question in questions} == {4}
    assert set().union(*map(options, questions)) == offered | {answer}
    assert {question["distractor_source"] for question in questions} == {source}


def test_the_columns_are_the_published_ones_and_the_letters_are_even(build):
    questions = build([row | {"interpro_label": 7, "seq_fragment": "mk|v", "start": 1} for row in EVEN])
    assert list(questions[0]) == [
        *("uid", "seq_fragment", "annotation", "interpro_label", "correct_ipr", "correct_letter"),
        *(f"option_{letter}_{part}" for letter in "abcd" for part in ("ipr", "desc")),
        *("distractor_source", "split"),
    ]
    assert (questions[0]["seq_fragment"], questions[0]["interpro_label"]) == ("MK|V", 7)
    assert all(row[f"option_{row['correct_letter'].lower()}_ipr"] == row["correct_ipr"] for row in questions)
    assert all(210 < count < 290 for count in Counter(row["correct_letter"] for row in questions).values())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_row_order_threads_and_hash_seeds_change_nothing(build, tmp_path, interpro, table, kind):
    rows = skewed_fragments(300)
    assert build(rows[::-1], distractors=kind)[::-1] == build(rows, distractors=kind)
    flags = [f"--{name}={path}" for name, path in interpro.items()] + ["--annotation=Dom", f"--distractors={kind}"]
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    again = tmp_path / "again.jsonl"
    start(
        "mcq", "build", tmp_path / "fragments.jsonl", *flags, "--threads=1", "--out", again, env=environment
    ).communicate()
    assert again.read_bytes() == table.read_bytes()
    assert build(rows, distractors=kind, seed=1) != build(rows, distractors=kind)


@pytest.mark.parametrize(("kind", "least", "most"), [("standard", 0.4, 1), ("balanced", 0.2, 0.3), ("hard", 0.2, 0.3)])
@pytest.mark.slow
def test_only_standard_lets_the_prior_beat_chance(build, table, interpro, kind, least, most):
    build(skewed_fragments(3000), distractors=kind)
    checked = protassay.mcq_verify(table, **interpro)
    assert (checked.faults, checked.rebuilt) == ([], True)
    assert least < checked.options_only_accuracy < most


@pytest.mark.parametrize("kind", ["balanced", "hard"])
def test_no_second_right_answer_is_offered(build, kind):
    """Each tempting entry aligns as well as the answer does, or has its name."""
    whole, (inner, outer, elsewhere, copied, *_) = protein("whole", 80), LONE
    rows = [
        *skewed_fragments(600),
        fragment("both", inner, whole[20:60], "train"),
        fragment("both", outer, whole, "train"),
    ]
    rows += [fragment(f"inner{number}", inner, mutated(whole[20:60], 0.9, number)) for number in range(20)]
    rows += [
        fragment(f"p{number}", entry, mutated(whole, 0.8, entry)) for number in range(20) for entry in (elsewhere, Y)
    ]
    rows += [fragment(f"{entry}{number}", entry, whole[:30]) for number in range(20) for entry in (copied, Z)]
    for question in build(rows, distractors=kind):
        uid, pair = question["uid"], {question["correct_ipr"]}
        barred = [{inner, outer}, {X, TWIN}, {A, ROOT}, {A1, A}]
        barred += [{elsewhere, Y}] * uid.startswith("p") + [{copied, Z}] * uid.startswith("IPR")
        assert not any(pair < both <= options(question) for both in barred), question


def test_hard_offers_the_entry_of_the_closest_training_fragments(build):
    first, second = LONE[-2:]
    twins = [
        fragment(f"{entry}{split}{number}", entry, mutated(protein("twins", 40), 0.8, f"{entry}{split}{number}"), split)
        for entry in (first, second)
        for split in ("train", "test")
        for number in range(20)
    ]
    offered = {
        kind: sum(
            {first, second} <= options(row) for row in build(skewed_fragments(600) + twins, distractors=kind)[600:]
        )
        for kind in ("balanced", "hard")
    }
    assert offered["balanced"] < 40 < offered["hard"] == 80


@pytest.mark.parametrize("kind", KINDS)
def test_a_pool_that_is_too_small_is_an_error_and_a_pool_file_mends_it(build, tmp_path, kind):
    rows = [fragment(entry, entry, protein(entry, 20)) for entry in (X, Y, Z)]
    with pytest.raises(InputError, match="a pool of 3 labels has too few"):
        build(rows, distractors=kind)
    (tmp_path / "pool.json").write_text(json.dumps({"Dom": [X, Y, Z, LONE[0]]}))
    assert options(build(rows, distractors=kind, pool=tmp_path / "pool.json")[0]) == {X, Y, Z, LONE[0]}


def test_unknown_labels_are_listed_or_dropped_and_counted(build, table):
    rows = [*EVEN, fragment("a", "IPR999998"), fragment("b", "IPR999999"), fragment("c", "IPR999999")]
    with pytest.raises(InputError, match="lacks the labels of 3 rows: IPR999998, IPR999999"):
        build(rows)
    assert not table.exists()
    assert build(rows, drop_unknown=True) == build(EVEN)
    build(rows, drop_unknown=True)
    assert build.made.dropped == {"IPR999998": 1, "IPR999999": 2}


def test_split_files_share_one_pool_and_the_manifest_and_card_name_them(build, tmp_path, table):
    (tmp_path / "venusx").mkdir()
    for name, entries in {"train": [X, Y], "valid": [Z], "test": [LONE[0]]}.items():
        rows = pl.DataFrame([fragment(entry, entry) for entry in entries]).drop("split")
        rows.write_csv(tmp_path / "venusx" / f"{name}.csv")
    questions = build(tmp_path / "venusx")
    assert [row["split"] for row in questions] == ["test", "train", "train", "validation"]
    checksum = hashlib.sha256((tmp_path / "venusx" / "valid.csv").read_bytes()).hexdigest()
    for suffix in ("manifest.json", "card.md"):
        assert checksum in table.with_name(f"{table.name}.{suffix}").read_text()


def test_interproscan_matches_of_one_type_become_fragments(build, tmp_path):
    sequence, others = protein(0, 100), [(entry, 1, 10) for entry in LONE[:3]]
    matches = [(X, 11, 40), (X, 15, 45), (X, 44, 80), (Z, 1, 100), *others]
    lines = [
        f"P1\t{'0' * 32}\t100\tPfam\tPF\t\t{start}\t{stop}\t0\tT\t-\t{entry}\t-\n" for entry, start, stop in matches
    ]
    (tmp_path / "scan.tsv").write_text("".join(lines))
    scan = {"fasta": write_fasta(tmp_path / "p.fasta", {"sp|P1|A": sequence}), "entry_type": "domain"}
    questions = build(tmp_path / "scan.tsv", **scan)
    assert [row["seq_fragment"] for row in questions] == [sequence[10:45], sequence[43:80], *[sequence[:10]] * 3]
    write_fasta(tmp_path / "p.fasta", {"P1": sequence[:50]})
    with pytest.raises(InputError, match=r"scan.tsv, line 1: .* which has 50 residues"):
        build(tmp_path / "scan.tsv", **scan)


def test_the_real_fragments_pass_a_check_that_shares_no_code(shared, tmp_path):
    folder, out = shared / "outside" / "interpro", tmp_path / "q.parquet"
    files = {"entries": folder / "entry.list", "tree": folder / "ParentChildTreeFile.txt"}
    protassay.mcq_build(
        shared / "open" / "fragments.parquet", annotation="Dom", out=out, distractors="standard", **files
    )
    names = {cells[0]: cells[2] for cells in (line.split("\t") for line in files["entries"].read_text().splitlines())}
    above, path = {}, []
    for line in files["tree"].read_text().splitlines():
        entry = line.lstrip("-").split("::")[0]
        path[line.index("IPR") // 2 :] = [entry]
        above[entry] = above.get(entry) or path[:-1]
    children = {}
    for entry, ancestors in above.items():
        children.setdefault(ancestors[-1] if ancestors else entry + "root", set()).add(entry)
    rows = pl.read_parquet(out).to_dicts()
    pool = {row["correct_ipr"] for row in rows}
    for row in rows:
        answer, wrong = row["correct_ipr"], options(row) - {row["correct_ipr"]}
        siblings = children[above[answer][-1]] - {answer} if above.get(answer) else set()
        assert (len(wrong), len(wrong & siblings)) == (3, min(3, len(siblings)))
        assert wrong - siblings <= pool
        assert not any(other in above.get(answer, ()) or answer in above.get(other, ()) for other in wrong)
        assert row["distractor_source"] == ["pool", "mixed", "mixed", "hierarchy"][len(wrong & siblings)]
        assert row[f"option_{row['correct_letter'].lower()}_ipr"] == answer
        assert all(row[f"option_{letter}_desc"] == names[row[f"option_{letter}_ipr"]] for letter in "abcd")
    assert all(
        abs(count / len(rows) - 0.25) < 0.015 for count in Counter(row["correct_letter"] for row in rows).values()
    )
    first = out.read_bytes()
    protassay.mcq_build(
        shared / "open" / "fragments.parquet", annotation="Dom", out=out, distractors="standard", **files
    )
    assert out.read_bytes() == first
