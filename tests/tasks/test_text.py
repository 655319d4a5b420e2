import polars as pl
import pytest

import protassay
from tests.support.tables import load, text_row, write_rows

OPENING = "Upon evaluating your submitted sequence, our predictive algorithms suggest the presence of: "


@pytest.fixture
def scores(tmp_path, out):
    def scores(reference, metadata, reply, **options):
        rows = [text_row("x", "MKV", reference, metadata), text_row("y", "MKV", "-", "GGDEF, MHYT, EAL, PDZ", "dev")]
        replies = write_rows(tmp_path / "replies.jsonl", [{"id": "x", "reply": reply}])
        summary = protassay.score(write_rows(tmp_path / "text.jsonl", rows), replies, out=out, **options)
        return {name: score.value for name, score in summary.results["replies"].metrics.items()}

    return scores


@pytest.mark.slow
def test_entities_reward_the_facts_where_rouge_rewards_the_phrasing(scores):
    reference = OPENING + "ABC transporter domains"
    right = scores(reference, "ABC transporter", "The sequence you gave probably contains ABC transporter domains")
    wrong = scores(reference, "ABC transporter", OPENING + "GGDEF, MHYT, EAL domains")
    assert (right["entity_bleu2"], right["entity_bleu4"], right["entity_f1"]) == (1, 1, 1)
    assert (wrong["entity_bleu2"], wrong["entity_f1"]) == (0, 0)
    assert right["rouge_l"] < 0.4 < 0.8 < wrong["rouge_l"]


def test_the_order_of_entities_does_not_matter(scores):
    assert scores("PDZ, SH2, SH3", "PDZ, SH2, SH3", "SH3, SH2, PDZ")["entity_bleu4"] == 1


def test_padding_with_false_entities_costs(scores):
    padded = scores("SH3", "SH3", "SH3, GGDEF, MHYT, EAL, PDZ")
    assert (padded["entity_bleu2"], padded["entity_precision"], padded["entity_recall"]) == (0.2, 0.2, 1)


@pytest.mark.parametrize("reply", ["<think>PDZ</think>SH3", '```json\n{"description": "SH3"}\n```'])
def test_only_the_final_text_is_graded(scores, reply):
    assert scores("SH3", "SH3", reply)["rouge_l"] == 1


@pytest.mark.parametrize(("reply", "f1"), [("Does little.", 1), ("nonsense", 0), ("", 0)])
@pytest.mark.slow
def test_a_reference_with_no_entity_gives_nothing_away(scores, reply, f1):
    assert scores("Does little.", "Does little.", reply)["entity_f1"] == f1


def test_the_prompt_is_the_instruction_and_the_sequence(tmp_path):
    dataset = load(write_rows(tmp_path / "text.jsonl", [text_row("x", "MKV", "SH3 domains", "SH3")]))
    assert dataset.task.prompt(dataset.examples[0].question) == "Name its domains.\n\nSequence: MKV"


def test_meta_bleu_is_blind_to_padding_and_not_to_order(scores):
    assert scores("PDZ, SH2, SH3", "PDZ, SH2, SH3", "PDZ, SH2, SH3, GGDEF, MHYT, EAL")["meta_bleu2"] == 1
    assert scores("PDZ, SH2, SH3", "PDZ, SH2, SH3", "SH3, SH2, PDZ")["meta_bleu2"] == 0


@pytest.mark.parametrize(("reply", "score"), [(" It has SH3.\n", 1), ("it has SH3.", 0)])
def test_exact_match_forgives_only_the_space_around(scores, reply, score):
    assert scores("It has SH3.", "SH3", reply)["exact_match"] == score


def test_each_example_shows_its_matched_false_and_missed_entities(scores, out):
    scores("SH2, SH3", "SH2, SH3", "sh3 and PDZ")
    table = pl.read_parquet(out / "examples.parquet")
    assert table.select("matched", "false", "missed").row(0) == (["SH3"], ["PDZ"], ["SH2"])


@pytest.mark.slow
def test_a_user_s_entities_and_their_synonyms_join_the_vocabulary(scores, tmp_path):
    (tmp_path / "mine.txt").write_text("# toxins\nZorbamycin\tZBM\n")
    assert scores("Binds zorbamycin.", "", "It binds ZBM")["entity_f1"] == 0
    assert scores("Binds zorbamycin.", "", "It binds ZBM", entities=tmp_path / "mine.txt")["entity_f1"] == 1


@pytest.mark.slow
def test_interpro_names_are_entities_and_agree_with_the_metadata(scores, tmp_path):
    names = "ENTRY_AC\tENTRY_TYPE\tENTRY_NAME\nIPR001452\tDomain\tSH3 domain\nIPR000001\tDomain\tKringle\n"
    (tmp_path / "entry.list").write_text(names)
    scored = scores("It has SH3.", "SH3", "An SH3 domain and a kringle", entities=[tmp_path / "entry.list"])
    assert (scored["entity_precision"], scored["entity_recall"]) == (0.5, 1)


def test_a_tokenizer_that_cannot_be_loaded_is_named(scores, tmp_path):
    with pytest.raises(protassay.InputError, match=r"--tokenizer .* no tokenizer.json"):
        scores("SH3", "SH3", "SH3", tokenizer=str(tmp_path))
