"""The vector kernels of the exhaustive searches, against the textbook recurrences."""

import numpy as np
import pytest

from protassay.alignment import profile_trace
from protassay.alignment.forward import forward_scores
from protassay.alignment.profile_trace import paired_by_profile
from protassay.alignment.profiles import LETTERS, Gaps, Targets, join_codes
from protassay.alignment.ungapped import UNITS_PER_BIT, ungapped_scores

GAPS = Gaps(4, 0.5)


def problem(length, alphabets, match=2.5):
    """Return a profile in quarter bits, targets among which are gapped copies of it, and each pair's cell scores."""
    random = np.random.default_rng(length)
    query = random.integers(0, 20, (alphabets, length), np.uint8)
    profile = random.integers(-8, 3, (alphabets, length, LETTERS)).astype(np.float32) / 4
    for scores, letters in zip(profile, query, strict=True):
        scores[np.arange(length), letters] = match
    noise = random.integers(0, LETTERS, (alphabets, 60), np.uint8)
    third = length // 3
    sequences = [
        noise[:, :1],
        noise,
        query[:, -9:],
        np.hstack([query[:, :third], query[:, third + length // 8 :]]),
        np.hstack([noise[:, :5], query[:, :third], noise[:, 5:19], query[:, third:]]),
    ]
    targets = Targets(join_codes(list(np.hstack(sequences))), np.cumsum([0, *(each.shape[1] for each in sequences)]))
    cells = [sum(scores[:, letters] for scores, letters in zip(profile, each, strict=True)) for each in sequences]
    return list(profile), targets, cells


def by_recurrence(cells, either):
    """The best alignment's score if `either` is the maximum, and the Forward score if it adds odds."""
    rows, columns = cells.shape
    paths, across = np.full((2, rows + 1, columns + 1), -np.inf)
    ended = -np.inf
    for column in range(1, columns + 1):
        down = without_down = -np.inf
        for row in range(1, rows + 1):
            matched = either(paths[row - 1, column - 1], 0) + float(cells[row - 1, column - 1])
            down = either(down - GAPS.extending, without_down - GAPS.opening)
            without_down = either(matched, across[row, column - 1])
            paths[row, column] = either(without_down, down)
            across[row, column] = either(across[row, column - 1] - GAPS.extending, either(matched, down) - GAPS.opening)
            ended = either(ended, matched)
    return ended


@pytest.mark.parametrize(("length", "alphabets"), [(1, 1), (16, 2), (33, 1), (90, 2)])
def test_the_forward_score_sums_all_local_alignments(length, alphabets):
    profile, targets, cells = problem(length, alphabets)
    expected = [by_recurrence(each, np.logaddexp2) for each in cells]
    assert forward_scores(profile, GAPS, targets, np.arange(len(cells))) == pytest.approx(expected, abs=0.01)


def path_score(cells, paired):
    rows = np.flatnonzero(paired >= 0)
    gaps = np.append(np.diff(rows), np.diff(paired[rows])) - 1
    assert (gaps >= 0).all()
    return cells[rows, paired[rows]].sum() - (GAPS.opening + (gaps[gaps > 0] - 1) * GAPS.extending).sum()


@pytest.mark.parametrize("block_cells", [1 << 22, 500], ids=["one block", "many blocks"])
@pytest.mark.parametrize(("length", "alphabets"), [(1, 1), (32, 2), (90, 1)])
def test_the_paired_positions_are_a_best_alignment(monkeypatch, length, alphabets, block_cells):
    monkeypatch.setattr(profile_trace, "_MAX_BLOCK_CELLS", block_cells)
    profile, targets, cells = problem(length, alphabets)
    found = paired_by_profile(profile, GAPS, targets, np.arange(len(cells)))
    assert list(map(path_score, cells, found)) == [max(by_recurrence(each, max), 0) for each in cells]


@pytest.mark.slow
def test_an_alignment_too_strong_for_16_bits_is_traced():
    profile, targets, _ = problem(3000, 2)
    [paired] = paired_by_profile(profile, GAPS, targets, np.array([4]))
    assert paired[[0, 990, 1010, 2999]].tolist() == [5, 995, 1029, 3018]


def best_ungapped(cells):
    running, best = np.zeros(cells.shape[1] + 1), 0
    for position, row in enumerate(cells):
        running[1:] = (running[:-1] + row).clip(0)
        best = max(best, running.max()) if position % 2 else best
    return min(best * UNITS_PER_BIT, 255)


@pytest.mark.parametrize("alphabets", [1, 2])
def test_profiles_that_share_a_tile_keep_their_own_ungapped_scores(alphabets):
    problems = [problem(length, alphabets) for length in (2, 10, 11, 22, 70, 382, 900)]
    profiles = [profile for profile, _, _ in problems]
    for place, (_, targets, cells) in enumerate(problems):
        together = ungapped_scores(profiles, targets)
        assert together[place].tolist() == list(map(best_ungapped, cells))
        assert together.tolist() == [ungapped_scores([each], targets)[0].tolist() for each in profiles]
