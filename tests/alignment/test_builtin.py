"""The built-in engine against pyopal's exhaustive Smith-Waterman, under the same masking."""

import math
import random
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pyopal
import pytantan
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.measure import PROTASSAY
from protassay.alignment.band_trace import trace_in_band
from protassay.alignment.builtin import unchanging_candidates
from protassay.alignment.clusters import Clusters
from protassay.alignment.index import SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.repeats import repeat_chances
from protassay.alignment.residues import encode, letters, plain_codes, scorable
from protassay.alignment.searcher import open_searcher
from protassay.alignment.smith_waterman import find_ends
from protassay.alignment.traceback import _SCORE, _trace, self_alignment, trace
from protassay.core.example import Protein
from protassay.formats.files import BUNDLED
from protassay.formats.tables import read_table
from tests.support.tables import evolved, mutated, protein, write_fasta

ORACLE = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)


def search(queries, targets, top=25):
    with open_searcher("builtin", 2) as searcher:
        proteins = [Protein(f"{number:05}", sequence) for number, sequence in enumerate(targets)]
        return list(SequenceIndex(proteins, searcher, Relation(0.3)).search(queries, top=top))


def mask(sequences):
    with ThreadPoolExecutor(1) as pool:
        encoded = encode(sequences, pool)
    return [letters(encoded.sequence(number)[1]).decode() for number in range(len(encoded))]


def exhaustive(queries, targets):
    """Return for each query the score of every target with E <= 1e-3."""
    database, residues = pyopal.Database(mask(targets)), sum(map(len, targets))
    return [
        {
            result.target_index: result.score
            for result in ORACLE.align(query, database, algorithm="sw")
            if 0.041 * len(query) * residues * math.exp(-0.267 * result.score) <= 1e-3
        }
        for query in mask(queries)
    ]


@given(st.integers(0, 10**6), st.integers(1, 700), st.sampled_from([0.1, 0.3, 0.6, 1]), st.integers(0, 150))
def test_alignments_are_optimal_and_their_counts_add_up(seed, length, identity, inserted):
    first = protein(seed, length)
    second = evolved(first, identity, seed)
    # A long gap crosses several of the kernel's lanes.
    second = second[: length // 2] + protein(seed + 1, inserted) + second[length // 2 :]
    with ThreadPoolExecutor(1) as pool:
        both = encode([first, second], pool)
    for query, target in ((0, 1), (1, 0)):
        plain, masked = both.sequence(query)
        database = pyopal.Database([letters(both.sequence(target)[1])])
        [expected] = ORACLE.align(letters(masked), database, algorithm="sw")
        ends = find_ends(masked, both.masked, both.starts, np.array([target]))
        assert ends[0, 0] == expected.score
        if expected.score:
            [found] = trace(plain, masked, both, np.array([target]), ends)
            spans = (
                masked[found.query_start : found.query_stop],
                both.sequence(target)[1][found.target_start : found.target_stop],
            )
            [end_to_end] = ORACLE.align(letters(spans[0]), pyopal.Database([letters(spans[1])]), algorithm="nw")
            assert end_to_end.score == found.score
            assert found.gaps <= found.gap_columns >= abs(len(spans[0]) - len(spans[1]))
            assert found.identical <= found.length - found.gap_columns


@pytest.mark.parametrize("seed", range(5))
def test_every_hit_of_an_exhaustive_search_is_found_with_its_score(seed):
    chance = random.Random(seed)
    queries = [protein(chance.random(), chance.randint(100, 500)) + "Q" * chance.choice([0, 30]) for _ in range(12)]
    targets = [evolved(query, chance.uniform(0.45, 0.95), turn) for turn, query in enumerate(queries * 4)]
    targets += [protein(chance.random(), 300) + "Q" * 30 for _ in range(40)]
    found = [
        dict(zip(hits.rows.tolist(), hits.alignments[:, 0].tolist(), strict=True)) for hits in search(queries, targets)
    ]
    assert found == exhaustive(queries, targets)
    assert min(map(len, found)) >= 4


@pytest.mark.slow
def test_real_proteins_agree_with_an_exhaustive_search():
    rows = read_table(BUNDLED / "demo" / "text.parquet", set()).rows
    sequences = list(dict.fromkeys(row.text("sequence").replace("U", "X") for row in rows))
    queries, targets = sequences[-150:], sequences[:1500]
    best = [
        (max(scores.values()), matches)
        for scores, matches in zip(exhaustive(queries, targets), search(queries, targets), strict=True)
        if scores
    ]
    same = sum(matches.alignment(0).score == score for score, matches in best if matches)
    assert len(best) > 80
    # Seeds miss the odd remote hit, as they do in every heuristic search.
    assert same / len(best) >= 0.97


def test_identity_agrees_with_pyopal_s_traceback():
    query = protein("kinase", 300)
    # pyopal cannot see behind a mask, and protassay counts the plain residues there.
    targets = [
        text for text in mask([evolved(query, share / 100, share) for share in range(45, 100, 3)]) if "X" not in text
    ]
    [matches] = search([query], targets)
    theirs = ORACLE.align(mask([query])[0], pyopal.Database(mask(targets)), mode="full", algorithm="sw")
    assert len(matches) == len(targets) > 10
    for row, identity in zip(matches.rows, matches.identity, strict=True):
        columns = theirs[row].alignment
        # Equally good alignments can differ by a few columns.
        assert identity == pytest.approx(columns.count("M") / len(columns), abs=0.01)


def test_a_relative_is_found_behind_any_number_of_better_hits():
    domain, tail = protein("domain", 150), protein("tail", 450)
    sharers = [mutated(domain, 0.95, number) + protein(number, 500) for number in range(100)]
    [without], [with_relative] = (
        search([domain + tail], sharers + more, top=1) for more in ([], [mutated(tail[:100], 0.6)])
    )
    assert (without.related, with_relative.related) == (False, True)
    assert with_relative.rows[0] < len(sharers)


@pytest.mark.parametrize("identity", [0.3, 0.6, 0.9])
def test_the_band_and_the_plain_pass_count_alike(identity):
    query = protein("query", 300)
    targets = [evolved(query, identity, seed) for seed in range(40)]
    targets += [target[:150] + protein(gap, gap) + target[150:] for gap, target in enumerate(targets, 20)]
    with ThreadPoolExecutor(1) as pool:
        encoded, plain = encode(targets, pool), plain_codes(query)
    ends = find_ends(plain, encoded.plain, encoded.starts, np.arange(len(targets)))
    same = []
    for number, (score, query_stop, target_stop) in enumerate(ends.tolist()):
        ours, theirs = plain[:query_stop], encoded.sequence(number)[0][:target_stop]
        cell, *spans = _trace(ours, theirs, ours, theirs, score, query_stop, target_stop)
        same.append(trace_in_band(ours, theirs, ours, theirs, score) == (cell % _SCORE, *spans))
    # Each can overlook an equally good path that strays far.
    assert sum(same) >= len(same) - 2


def test_repeats_have_tantan_s_probabilities():
    finder = pytantan.RepeatFinder(pytantan.default_scoring_matrix(protein=True), protein=True)
    real = pl.read_parquet(BUNDLED / "demo" / "go.parquet")["sequence"].head(200)
    for sequence in map(scorable, [*real, "A", "XXXXBZBZBZ", "W" * 3000 + protein(0, 30_000), protein(1, 50) * 9]):
        theirs = np.array(finder.get_probabilities(sequence))
        assert repeat_chances(plain_codes(sequence)) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.slow
def test_a_crowd_of_mutants_gives_the_best_hits_of_an_exhaustive_search():
    wild = protein("wild", 120)
    mutants = [wild[:at] + letter + wild[at + 1 :] for at in range(120) for letter in "AKW" if letter != wild[at]]
    queries = [mutants.pop(100), "MK" + mutants.pop(200), evolved(wild, 0.5), protein("other", 100)]
    with ThreadPoolExecutor(1) as pool:
        assert len(Clusters(encode(mutants, pool)).representatives) < 10
    for hits, scores in zip(search(queries, mutants, top=5), exhaustive(queries, mutants), strict=True):
        assert hits.alignments[:, 0].tolist() == sorted(scores.values(), reverse=True)[:5]


def test_long_variants_are_ranked_though_their_scores_pass_16_bits():
    wild = protein("polyprotein", 7000)
    variants = [wild[: 3000 + count] + "P" * count + wild[3000 + 2 * count :] for count in range(0, 90, 3)]
    with ThreadPoolExecutor(1) as pool:
        scores = Clusters(encode(variants, pool)).scores(plain_codes(wild), 0, 0)
    assert len(scores) == 30
    assert self_alignment(plain_codes(wild)).score >= scores[0] > max(2**15, *scores[1:])


def test_targets_with_too_many_matches_are_taken_fewer_at_a_time(monkeypatch):
    family = [evolved(protein("family", 300), 0.9, seed) for seed in range(80)]
    expected = [(hits.rows.tolist(), hits.alignments.tolist()) for hits in search(family[:70], family[70:])]
    monkeypatch.setattr("protassay.alignment.diagonals._MAX_MATCHES", 9000)
    assert [(hits.rows.tolist(), hits.alignments.tolist()) for hits in search(family[:70], family[70:])] == expected


def test_the_candidates_of_stored_questions_are_those_of_the_first_release():
    fragments = pl.read_parquet(BUNDLED / "demo" / "fragments.parquet")["seq_fragment"].sort().to_list()
    with ThreadPoolExecutor(2) as pool:
        encoded = encode([each.replace("|", "") for each in fragments[:1500]], pool)
        found = np.concatenate(list(unchanging_candidates(encoded, encoded, pool)))
    assert zlib.crc32(found.tobytes()) == 2822010766


def test_tandem_domains_are_not_masked_but_simple_repeats_are():
    fingers = "YKCEECGKAFSQSSHLITHQRIHTGEKP" * 8
    masked_fingers, masked_repeat = mask([fingers, protein(0, 50) + "GS" * 30])
    assert "X" not in masked_fingers
    assert masked_repeat.endswith("X" * 50)


@pytest.mark.slow
def test_a_giant_protein_needs_little_memory(tmp_path):
    giant = protein("titin", 35_000)
    queries = write_fasta(tmp_path / "q.fasta", {"q": giant})
    targets = write_fasta(tmp_path / "t.fasta", {"same": giant, "near": mutated(giant, 0.9)})
    command = [*PROTASSAY, "search", queries, targets, "--out", tmp_path / "hits.tsv"]
    # From a fresh parent, because a child's peak memory starts at its parent's.
    script = "import sys, benchmarks.measure as m; print(m.measure(*sys.argv[1:]).megabytes)"
    peak = float(subprocess.check_output([sys.executable, "-c", script, *command], cwd=Path(__file__).parents[2]))
    same, near = (line.split("\t") for line in (tmp_path / "hits.tsv").read_text().splitlines())
    assert (same[2:4], float(near[2])) == (["100.000", "35000"], pytest.approx(90, abs=0.1))
    assert int(near[3]) > 34_990
    # Even one byte for each cell would be 1,225 MB.
    assert 0 < peak < 800


def test_a_higher_evalue_keeps_weak_candidates_and_changes_no_other_hit(searcher):
    query = protein("query", 300)
    pieces = [protein(size, 150) + query[100 : 100 + size] + protein(-size, 150) for size in range(10, 20)]
    proteins = [Protein(str(number), sequence) for number, sequence in enumerate([query[:200], *pieces])]
    index = SequenceIndex(proteins, searcher, Relation(0.3), other_residues=10**7)
    [usual], [more] = (list(index.search([query], top=25, max_evalue=limit)) for limit in (1e-3, 10))
    assert more.rows[: len(usual)].tolist() == usual.rows.tolist()
    assert 1e-3 < more.evalue(len(more) - 1) <= 10
