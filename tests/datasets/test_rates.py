import pytest

import protassay
from tests.support.tables import KINASE, NUCLEUS, go_row, mutated, protein, text_row, write_rows


@pytest.fixture
def evaluate(tmp_path, out):
    return lambda rows, **options: protassay.evaluate(write_rows(tmp_path / "data.jsonl", rows), out=out, **options)


def test_rates_are_over_every_test_example(evaluate):
    rows = [go_row("t", mutated(protein(0), 0.8), [KINASE], "train")]
    summary = evaluate(rows + [go_row(str(number), protein(number), [KINASE]) for number in range(4)])
    assert summary.leakage.model_dump() == {"related": 0.25, "label_match": 0.25, "no_hit": 0.75}
    groups = summary.results["nearest"].groups["identity"]
    assert {name: group.examples for name, group in groups.items()} == {"no hit": 3, "70-90": 1}


def test_no_hits_at_all_give_zeros_even_under_the_same_id(evaluate):
    summary = evaluate([go_row("a", protein(0), [KINASE], "train"), go_row("a", protein(1), [KINASE])])
    assert summary.leakage.model_dump() == {"related": 0, "label_match": 0, "no_hit": 1}


def test_a_shared_domain_is_a_hit_but_no_relative(evaluate):
    domain = protein(0, 60)
    rows = [go_row("t", protein(1) + domain, [KINASE, NUCLEUS], "train"), go_row("q", domain + protein(2), [KINASE])]
    assert evaluate(rows).leakage.model_dump() == {"related": 0, "label_match": 0, "no_hit": 0}


@pytest.mark.slow
def test_text_labels_match_whatever_the_phrasing(evaluate):
    rows = [text_row("t", protein(0), "Has SH3, PDZ.", "SH3, PDZ", "train"), text_row("q", protein(0), "PDZ/SH3", "")]
    assert evaluate(rows).leakage.label_match == 1


def test_only_train_rows_give_no_baseline_that_finds_itself(evaluate):
    summary = evaluate([go_row(str(number), protein(number), [KINASE], "train") for number in range(3)], split="train")
    assert (summary.examples, summary.leakage, summary.results) == (3, None, {})


def test_baselines_can_be_skipped(evaluate):
    rows = [go_row("t", protein(0), [KINASE], "train"), go_row("q", protein(0), [KINASE], go_pred=KINASE)]
    summary = evaluate(rows, baselines=False)
    assert (summary.leakage, summary.results) == (None, {})
