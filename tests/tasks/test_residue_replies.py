import pytest
from hypothesis import given
from hypothesis import strategies as st

from protassay.rewards import reward
from protassay.tasks.residue.intervals import Interval, disjoint, runs, written
from protassay.tasks.residue.replies import read_intervals


def read(reply):
    return None if (found := read_intervals(reply)) is None else written(found)


@pytest.mark.parametrize(
    "reply",
    [
        "12-40, 55",
        "55, 12-40",
        "12-40 55",
        "12\u201340; 55",
        "12..40,55",
        "40-12, 55",
        "12-30, 25-40, 55, 55",
        "[12-40, 55]",
        '["12-40", "55"]',
        "[[12, 40], [55, 55]]",
        "[(12, 40), (55, 55)]",
        '{"ranges": [{"start": 12, "end": 40}, {"start": 55, "end": 55}]}',
        "Perhaps 1-300. [ANSWER]12-40, 55[/ANSWER] Not 70-80.",
        "You want [ANSWER]X[/ANSWER], so: [ANSWER]12-40, 55[/ANSWER]",
        "Residues 100-120 are a linker.\n\n**Final answer:** 12 - 40 and 55",
        r"$\boxed{12\text{-}40, 55}$",
        "The domain spans residues 12 to 40, and residue 55 binds zinc.",
        "It runs from position 12 through position 40. His55 is catalytic.",
        "It lies between residues 12 and 40, with Cys-55 nearby.",
        "It starts at residue 12 and ends at residue 40; position 55 matters too.",
        "C12-C40 and H55",
        "Lys12\u2013Gly40, H55 (the nucleophile)",
        "This 300-residue, 33 kDa protein has 2 SH3 domains (IPR001452, PF00018; GO:0005524, EC 2.7.10.2): 12-40, 55.",
        "Such domains are 50-60 amino acids long and 30-40% identical. Here: 12-40 and 55.",
        "A cytochrome P450, with a [4Fe-4S] cluster, Zn2+ and a C2H2 finger, at pH 7-8: 12-40, 55",
        "1. Domain 1: 12-40\n2. Site 2: 55",
        "- 12-40 (helix 3)\n- 55",
        "Length: 300\nResidues: 12-40, 55",
        "12-40, 55 (of 300 residues)",
        "12-40 and 55 are conserved, and 3 others may be.",
        "| Region | Start | End |\n|---|---|---|\n| SH3 | 12 | 40 |\n| site | 55 | 55 |",
        "| Residues | Role |\n|---|---|\n| 12-40 | domain |\n| 55 | site |",
        str([int(12 <= at <= 40 or at == 55) for at in range(1, 61)]),
        "The labels: " + "".join(str(int(12 <= at <= 40 or at == 55)) for at in range(1, 61)),
    ],
)
def test_replies_that_name_12_to_40_and_55(reply):
    assert read(reply) == "12-40, 55"


@pytest.mark.parametrize(
    "reply",
    [
        "12-40 (0.9), 55 (0.25)",
        "12-40:0.9, 55:0.25",
        "12-40 0.9\n55 0.25",
        "12-40=.9; 55=2.5e-01",
        "12-40 (90%), 55 (25%)",
        "12-40 [0.9], 55 [0.25], 70-80 (0)",
        '{"12-40": 0.9, "55": 0.25}',
        '[{"start": 12, "end": 40, "score": 0.9}, {"position": 55, "score": 0.25}]',
        "[[12, 40, 0.9], [55, 55, 0.25]]",
        "Residues 12-40, an SH3 domain\n  Confidence: 9/10\nResidue 55\n  Confidence: 25%",
        "| Start | End | Probability |\n|--|--|--|\n| 12 | 40 | 0.9 |\n| 55 | 55 | 0.25 |",
    ],
)
def test_scores_belong_to_the_interval_before_them(reply):
    assert read(reply) == "12-40 (0.9), 55 (0.25)"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[ANSWER]none[/ANSWER], though 12-40 looks odd", "none"),
        ("No conserved residues.", "none"),
        ("[]", "none"),
        ("1", "1"),
        ("1, 10, 11", "1, 10-11"),
        ("The answer is 55.", "55"),
        ("The catalytic triad is H57, D102 and S195.", "57, 102, 195"),
        ("980-1,020 and 1,100-1,200", "980-1020, 1100-1200"),
        ("5-9,100-120,130", "5-9, 100-120, 130"),
        ("12-40: 1, 55: 1", "12-40, 55"),
        ("[0.25, 0.9, 0.9, 0]", "1 (0.25), 2-3 (0.9)"),
        ("", None),
        ("I cannot tell from 1 sequence of 300 residues.", None),
        ("It has 3 domains.\n1. A kinase\n2. An SH2 domain", None),
    ],
)
def test_other_replies(reply, expected):
    assert read(reply) == expected


@given(st.lists(st.sampled_from([0, 1, 0.5]) | st.floats(0, 1), min_size=1, max_size=40))
def test_a_score_for_each_residue_survives_being_written(scores):
    assert read_intervals(written(runs(scores))) == runs(scores)


@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 9), st.sampled_from([0, 0.2, 0.7, 1]))))
def test_the_highest_score_counts_where_intervals_overlap(drawn):
    intervals = [Interval(first, first + more, score) for first, more, score in drawn]
    highest = [max((s.score for s in intervals if s.first <= at <= s.last), default=0) for at in range(1, 31)]
    assert disjoint(intervals) == runs(highest)


@given(
    st.lists(
        st.sampled_from(
            ["0", "1", "9" * 5000, "-", ".", "e-", ", ", "[", "(", "%", "|", "| start | end", "\n", "\u0663"]
        )
    )
)
def test_any_reply_earns_a_reward_from_0_to_1(pieces):
    assert 0 <= reward("residue_f1", "".join(pieces), [0, 1, 1, 0]) <= 1
