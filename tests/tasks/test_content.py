import logging
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import protassay
from protassay.rewards import reward
from protassay.tasks.text.claims import read_claims
from protassay.tasks.text.content import ContentMatch
from protassay.training.grader import _loaded
from tests.support.tables import protein, read_rows, text_row, write_rows

FIXTURES = Path(__file__).parents[1] / "fixtures"
REACTION = "ATP + shikimate = 3-phosphoshikimate + ADP + H(+)"
FUNCTION = "Stimulates urine secretion by the Malpighian tubules. Increases the frequency of heart contraction."
CONTENTS = [REACTION, FUNCTION, "PDZ, SH3, Guanylate kinase-like", "rRNA binding, translation, ribosome"]


def score(reply, reference):
    return reward("content_score", reply, reference)


@pytest.mark.parametrize(
    ("reply", "reference"),
    [
        ("ADP", "ADP(in)"),
        ("SH3, SH2, PDZ", "We predict the following domains: PDZ, SH2, SH3"),
        ("udp glucose and water", "UDP-   glucose + 2 H2O"),
        ("H\u2082O + \u03b2-lactam \u2192 pyrophosphate + H+", "beta-lactam + H2O = diphosphate + H(+)"),
        ("A haem-binding sulphatase", "Heme binding sulfatase"),
        ("It has a J-domain.", "J domains"),
        ("B box", "B-box"),
        ("potassium", "K(+)(in) = K(+)(out)"),
        ("RRMs", "RRM"),
        ("cell membrane", "plasma membrane"),
        ("GO:0005634", "It is found in the nucleus."),
        ("It lacks ATPase activity.", "Has no ATPase activity."),
        ("SH3 <Low Confidence>", "SH3"),
        ("It has SH3. This may not be correct.", "SH3"),
        ("Although this is not certain, it has not only SH2 but also SH3.", "SH2, SH3"),
    ],
)
def test_the_same_content_in_other_words_scores_1(reply, reference):
    assert score(reply, reference) == 1


@pytest.mark.parametrize(
    ("reference", "falling"),
    [
        ("D-glucose 6-phosphate", ["glucose 6-phosphate", "glucose 1-phosphate", "phosphate", "heme"]),
        ("GST C-terminal", ["GST C-terminal", "GST N-terminal", "Helicase C-terminal", "Kringle"]),
        (REACTION, ["shikimate = 3-phosphoshikimate", "ATP + creatine = ADP + phosphocreatine", "urea = CO2"]),
        ("plastid", ["plastid", "chloroplast", "nucleus"]),
        ("cytosol", ["cytosol", "cytoplasm", "nucleus"]),
        ("Endopeptidase", ["endopeptidase", "metalloendopeptidase", "kinase"]),
        ("EC 2.7.1.1", ["EC 2.7.1.1", "EC 1.7.2.1"]),
        ("HIT, SET", ["HIT, SET", "SET", "a hit"]),
    ],
)
def test_a_nearer_answer_scores_higher(reference, falling):
    scores = [score(reply, reference) for reply in falling]
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize(
    "form",
    [
        "It is not true that {}",
        "It is false that {}",
        "The enzyme doesn\u2019t catalyze the reaction: {}",
        "None of the following applies.\n{}",
        "{}. None of this is true.",
        "The following are absent: {}",
        "These can be ruled out: {}",
    ],
)
def test_a_denied_reference_scores_0(form, content):
    assert score(form.format(content), content) == 0


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("It lacks SH2, SH3 and PDZ. It has a kringle.", ["not SH2", "not SH3", "not PDZ", "kringle"]),
        ("It has SH2, but SH3 is not present.", ["SH2", "not SH3"]),
        ("SH2 and SH3 are absent; PDZ is there.", ["not SH2", "not SH3", "PDZ"]),
        ("Not a kinase; it is a phosphatase.", ["not kinase", "phosphatase"]),
        ("A kinase whose substrate is not known.", ["kinase"]),
        ("SH3. No other domains were found.", ["SH3"]),
        ("It has none of these: SH2. However, it has SH3.", ["not SH2", "SH3"]),
        ("There is no evidence that, by its sequence, it has SH2, SH3. It has PDZ.", ["not SH2", "not SH3", "PDZ"]),
        ("The kinase has none of these: by its sequence, SH2", ["kinase", "not SH2"]),
        ("No, that is SH3.", ["SH3"]),
        ("SH2 cannot be ruled out. SH3 is ruled out.", ["SH2", "not SH3"]),
        ("NO + O2 = nitrate", ["NO", "O2", "nitrate"]),
    ],
)
def test_a_denial_reaches_as_far_as_a_reader_takes_it(text, claims):
    assert [claim.text for claim in read_claims(text)] == claims


def test_saying_both_earns_nothing():
    assert score("It has SH3. It has no SH3.", "SH3") == 0


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("false", ["Kringle, lysozyme, DNA repair, heme", "Zorbulin quexamide plimose KRZ7"])
@pytest.mark.parametrize("joint", [", ", " ", ". Also, "])
def test_four_false_claims_cost_whether_or_not_any_list_knows_them(content, false, joint):
    assert score(content + joint + false, content) < 0.85


def test_naming_everything_earns_little_even_after_the_first_sentence():
    assert score("A kinase. " + ", ".join(f"SH{number}" for number in range(300)), "SH3") < 0.1


@pytest.mark.parametrize(("reply", "expected"), [("It is a protein.", 1), ("It is an enzyme.", 0), ("", 0)])
def test_a_reference_that_claims_nothing_gives_nothing_away(reply, expected):
    assert score(reply, "It is a protein.") == expected


WORDS = ["not", "no", "SH3", "J", "6", "ATP", "binding", "but", "true", "absent", ":", ".", ",", "\n", "\u03b1", "="]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), min_size=1, max_size=14).map(" ".join).filter(bool)


@given(TEXTS, TEXTS)
def test_any_text_scores_1_against_itself_and_from_0_to_1_against_another(first, second):
    assert ContentMatch(first, first).score == 1
    assert 0 <= ContentMatch(first, second).score <= 1


@pytest.mark.slow
def test_a_run_ranks_by_it_explains_it_and_equals_the_reward_with_no_grader():
    reference, reply = f"The enzyme catalyzes: {REACTION}.", "ATP + shikimic acid = ADP + zorbate"
    summary = protassay.score(pl.DataFrame([text_row("x", "MKV", reference, REACTION)]), {"x": reply}, baselines=False)
    [row] = summary.table().to_dicts()
    assert summary.metric == "content_score"
    assert 0 < row["content_score"] == score(reply, reference) < 1
    assert {"ATP", "ADP", "shikimate"} <= set(row["matched"])
    assert ("zorbate" in row["false"], "H(+)" in row["missed"]) == (True, True)


@pytest.mark.slow
def test_a_subtask_scores_the_same_beside_others_and_so_do_its_baselines(tmp_path):
    domains = [("It has a zinc knuckle and SH3.", "SH3"), ("It has SH2.", "SH2"), ("It has a zinc knuckle.", "")]
    own = [text_row(f"a{at}", protein(at, 60), *domains[at % 3], "test" if at < 3 else "train") for at in range(8)]
    other = [
        text_row(f"b{at}", protein(at, 60), "Knuckle", "zinc, knuckle", row["split"]) for at, row in enumerate(own)
    ]
    (tmp_path / "both").mkdir()
    write_rows(tmp_path / "both" / "other.jsonl", other)
    tables = [
        protassay.evaluate(data).table()
        for data in (write_rows(tmp_path / "both" / "own.jsonl", own), tmp_path / "both")
    ]
    alone, beside = tables[0], tables[1].filter(subtask="own")
    assert len(alone) == 9
    assert alone["result", "reply", "content_score"].rows() == beside["result", "reply", "content_score"].rows()


def test_entity_f1_warns_once_when_it_has_no_vocabulary_of_the_data(caplog):
    _loaded.cache_clear()
    with caplog.at_level(logging.WARNING, "protassay"):
        reward("entity_f1", "SH2", "SH2", FIXTURES / "grader-format-1.json")
        assert reward("content_score", "SH2", "SH2", FIXTURES / "grader-format-1.json") == score("SH2", "SH2") == 1
        assert not caplog.messages
        for _ in range(2):
            reward("entity_f1", "SH2", "SH2")
    assert ["use content_score" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_of_the_first_release_compares_with_a_new_one_by_the_score_that_both_have(tmp_path, out, order):
    data = FIXTURES / "run-format-1" / "text.jsonl"
    replies = {row["id"]: row["description"] for row in read_rows(data) if row["split"] == "test"}
    protassay.score(data, replies, out=tmp_path / "new", baselines=False)
    compared = protassay.report([tmp_path / "new", data.with_suffix("")][::order], out=out)
    assert (compared.metric, compared.results["replies"].metrics["entity_f1"].value) == ("entity_f1", 1)
    assert "openai:stored" in compared.results


def test_a_list_of_go_names_costs_as_much_after_the_first_sentence_as_in_it():
    reference, padding = "It has kinase activity.", "cytoplasm, nucleus, DNA binding, translation, plasma membrane"
    within, after = (reward("content_score", f"Kinase{stop} {padding}", reference) for stop in ",.")
    assert within == after < 0.6
