"""The sensitive search, the search by structure, and the structural relation."""

import random

import numpy as np
import polars as pl
import pytest

from protassay.alignment.columns import paired_positions
from protassay.alignment.residues import plain_codes
from protassay.alignment.sensitive import SensitiveIndex
from protassay.alignment.structural import StructureIndex, related_structure_pairs, related_targets
from protassay.core.errors import InputError
from protassay.core.example import Protein
from tests.support.commands import run
from tests.support.tables import mutated, protein, write_fasta

SEQUENCE, SHAPE = protein("sequence", 150), protein("shape", 150)
DECOYS = [Protein(f"decoy{n}", protein(n, 100 + n), protein(-n - 1, 100 + n)) for n in range(200)]


def sensitive(searcher, query, targets, top=25, hidden=None):
    proteins = [*(Protein(f"target{n}", sequence) for n, sequence in enumerate(targets)), *DECOYS]
    [hits] = SensitiveIndex(proteins, searcher).search([query], top=top, hidden=hidden and [np.array(hidden)])
    return hits


def test_an_alignment_is_described_as_blast_would(searcher):
    target = "WWWWW" + SEQUENCE[:50] + "PPPP" + SEQUENCE[50:100] + SEQUENCE[103:]
    hits = sensitive(searcher, SEQUENCE, [target])
    assert hits.alignment(0)[1:] == (147, 7, 2, 0, 150, 5, 156)
    paired = paired_positions(plain_codes(SEQUENCE), plain_codes(target), hits.alignment(0))
    assert paired[[0, 70, 149]].tolist() == [5, 79, 155]


def test_the_best_targets_are_reported_however_weak_and_chance_is_not_significant(searcher):
    hits = sensitive(searcher, SEQUENCE, [], top=1000)
    assert len(hits) >= 25
    assert hits.evalue(0) > 1e-3
    assert hits.evalue(len(hits) - 1) > 3
    assert (np.diff(hits.bits) <= 0).all()


@pytest.mark.parametrize("letters", ["LIVFAG", "EKQRSP"])
def test_a_shared_composition_is_not_significant(searcher, letters):
    query, *others = ("".join(random.Random(seed).choices(letters * 6 + "DNTMYH", k=400)) for seed in range(20))
    assert sensitive(searcher, query, others).evalue(0) > 1e-3


@pytest.mark.parametrize("query", ["M", "MKV", "Q" * 80, "XXXX", SEQUENCE])
def test_a_copy_comes_first(searcher, query):
    hits = sensitive(searcher, query, [query + "W", query, "A" + query])
    assert hits.rows[0] == 1
    assert hits.alignment(0).length == len(query)


def test_the_closest_of_more_strong_hits_than_candidates_comes_first(searcher):
    targets = [*(mutated(SEQUENCE, 0.8, seed) for seed in range(300)), mutated(SEQUENCE, 0.97) + protein(0, 90)]
    hits = sensitive(searcher, SEQUENCE, targets, top=400)
    assert hits.rows[0] == 300
    assert set(hits.rows[:301].tolist()) == set(range(301))


def test_hidden_rows_are_no_hits_but_their_copies_are(searcher):
    targets = [SEQUENCE, SEQUENCE, mutated(SEQUENCE, 0.5)]
    assert sensitive(searcher, SEQUENCE, targets, top=2, hidden=[0]).rows.tolist() == [1, 2]
    assert sensitive(searcher, SEQUENCE, targets, top=1, hidden=[0, 1]).rows.tolist() == [2]


def test_hits_depend_neither_on_the_other_queries_nor_on_the_order_of_the_targets(searcher):
    def named(targets, queries):
        found = list(StructureIndex(targets, searcher).search(queries, top=10))[-1]
        return [targets[row].id for row in found.rows], found.alignments.tolist()

    assert named(DECOYS, DECOYS[:60]) == named(DECOYS[::-1], DECOYS[59:60])


def test_a_like_shape_is_found_and_related_whatever_its_sequence(searcher):
    alike, lacking = Protein("alike", protein("other", 150), mutated(SHAPE, 0.7)), Protein("lacking", SEQUENCE)
    index = StructureIndex([lacking, alike, *DECOYS], searcher)
    novel = Protein("novel", protein("new"), protein("fold"))
    queries = [Protein("query", SEQUENCE, SHAPE), lacking, novel]
    found, nothing, chance = index.search(queries, top=25)
    assert (found.rows[0], 0 in found.rows, len(nothing), len(chance)) == (1, False, 0, 25)
    assert list(index.closest_relatives(queries)) == [1, None, None]


def test_no_targets_give_no_hits_and_no_pairs(searcher):
    [hits] = StructureIndex([Protein("lacking", SEQUENCE)], searcher).search(DECOYS[:1], top=5)
    assert (len(hits), hits.related) == (0, False)
    assert related_structure_pairs([], searcher).shape == (0, 2)


def test_a_structure_of_another_length_is_an_error(searcher):
    with pytest.raises(InputError, match="short has 150 residues but 3 3Di letters"):
        StructureIndex([Protein("short", SEQUENCE, "DVV")], searcher)


def test_the_pairs_of_a_set_are_those_that_a_search_calls_related(searcher):
    shapes = [mutated(SHAPE, share / 100, share)[: 150 - share // 3] for share in range(20, 80, 5)]
    proteins = [Protein(f"p{n}", protein(n, len(shape)), shape) for n, shape in enumerate([SHAPE, *shapes])]
    proteins += [Protein("tiny", "MK", "DD"), Protein("copy", "MK", "DD")]
    pairs = set(map(tuple, related_structure_pairs(proteins, searcher).tolist()))
    assert {(0, 12), (13, 14)} <= pairs
    assert (0, 1) not in pairs
    for row, target in enumerate(proteins):
        related = [row == other or (min(row, other), max(row, other)) in pairs for other in range(len(proteins))]
        assert [each == 0 for each in StructureIndex([target], searcher).closest_relatives(proteins)] == related
        assert related_targets([target], proteins, searcher) == dict.fromkeys(np.flatnonzero(related).tolist(), 0)


def test_the_command_searches_tables_by_structure_and_counts_rows_without_one(tmp_path):
    rows = [("alike", protein("other", 150), mutated(SHAPE, 0.7)), ("lacking", SEQUENCE, None)]
    for name, table in (("targets", rows), ("queries", [("query", SEQUENCE, SHAPE)])):
        pl.DataFrame(table, ["id", "sequence", "3di"], orient="row").write_csv(tmp_path / f"{name}.csv")
    inputs, out = (tmp_path / "queries.csv", tmp_path / "targets.csv"), tmp_path / "hits.tsv"
    assert "no structure: lacking" in " ".join(run("search", *inputs, "--by", "structure", "--out", out).output.split())
    assert [line.split()[1] for line in out.read_text().splitlines()] == ["alike"]
    run("search", *inputs, "--sensitive", "--out", out)
    assert [line.split()[1] for line in out.read_text().splitlines()] == ["lacking", "alike"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--by", "structure"], "has no structures"), (["--sensitive", "--engine", "diamond"], "takes no --engine")],
)
def test_the_command_refuses_what_it_cannot_do(tmp_path, flags, message):
    fasta = write_fasta(tmp_path / "proteins.fasta", {"one": SEQUENCE})
    refused = run("search", fasta, fasta, *flags, "--out", tmp_path / "hits.tsv")
    assert refused.exit_code
    assert message in " ".join(refused.output.split())


def test_a_structure_file_finds_every_globin_in_a_folder(shared, tmp_path):
    pytest.importorskip("gemmi")
    folder, out = shared / "outside" / "structure" / "globins", tmp_path / "hits.csv"
    run("search", folder / "d1mbaa_.pdb.gz", folder, "--by", "structure", "--top", 100, "--out", out)
    hits = pl.read_csv(out)
    assert (len(hits), hits["sseqid"][0]) == (26, "d1mbaa_")
    assert hits["evalue"].max() < 0.04
    assert "add --by structure" in " ".join(
        run("search", folder / "d1mbaa_.pdb.gz", folder, "--out", out).output.split()
    )


def test_long_chains_of_unrelated_domains_are_not_related(shared, searcher):
    domains = pl.read_csv(shared / "outside" / "structure" / "scope40.tsv.gz", separator="\t")
    fold = pl.col("scop").str.extract(r"^([ab]\.\d+)")
    distinct = domains.with_columns(fold=fold).drop_nulls("fold").unique("fold", keep="first", maintain_order=True)
    chains = [
        Protein(str(number), "".join(part["sequence"]), "".join(part["3di"]))
        for number, part in enumerate(distinct.sort("fold").iter_slices(14))
    ]
    assert len(related_structure_pairs(chains, searcher)) <= 0.01 * len(chains) * (len(chains) - 1) / 2


@pytest.mark.parametrize("shift", [0, 1])
def test_a_short_match_is_found_on_even_and_odd_diagonals(searcher, shift):
    target = protein("before", 120 + shift) + SEQUENCE[60:80] + protein("after", 150)
    assert sensitive(searcher, SEQUENCE, [target], top=1).rows.tolist() == [0]
