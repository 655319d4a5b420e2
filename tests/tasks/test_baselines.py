import polars as pl
import pytest

import protassay
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mcq_row,
    mutated,
    protein,
    text_row,
    write_rows,
)


@pytest.fixture
def replies(tmp_path, out):
    def replies(rows, column="prediction", **options):
        protassay.evaluate(write_rows(tmp_path / "data.jsonl", rows), out=out, **options)
        table = pl.read_parquet(out / "examples.parquet")
        return {name: part[column].to_list() for (name,), part in table.group_by("result")}

    return replies


def test_mcq_prior_counts_and_nearest_aligns_at_any_evalue(replies):
    train = [mcq_row(f"t{number}", "DDEEDDEE", "IPR000002", "train") for number in range(2)]
    train += [mcq_row("site", "GGWCHGG", "IPR000004", "train")]
    # The identical fragment has a label that is not on offer.
    train += [mcq_row("other", "AAWCHAA", "IPR000009", "train", options=(9, 1, 2, 3))]
    tests = [mcq_row("weak", "AAWCHAA"), mcq_row("nothing aligns", "PPP")]
    assert replies(train + tests) == {"prior": ["B", "B"], "nearest": ["D", "B"], "consensus": ["D", "B"]}


def test_go_nearest_takes_each_aspect_from_its_best_hit_and_the_prior_with_no_hit(replies):
    query = protein(0)
    rows = [
        go_row("close", mutated(query, 0.9), [KINASE], "train"),
        go_row("far", mutated(query, 0.6), [ATP_BINDING, NUCLEUS], "train"),
        *(go_row(f"filler{number}", protein(number), [TRANSLATION], "train") for number in range(1, 9)),
        go_row("has hits", query, [CYTOSOL]),
        go_row("has none", protein(99), [CYTOSOL]),
    ]
    found = replies(rows)
    assert TRANSLATION in found["prior"][1]
    assert found["nearest"] == [f"{NUCLEUS} {KINASE}", found["prior"][1]]


def test_go_prior_s_cut_off_is_fitted_on_training_rows_alone(replies):
    labels = [[KINASE, NUCLEUS]] * 6 + [[KINASE]] * 3 + [[CYTOSOL]]
    rows = [go_row(str(number), protein(number), terms, "train") for number, terms in enumerate(labels)]
    rows += [go_row(f"test{number}", protein(99), [CYTOSOL]) for number in range(30)]
    assert set(replies(rows)["prior"]) == {f"{NUCLEUS} {KINASE}"}


@pytest.mark.parametrize(
    ("aspect", "copied"), [(None, f"{NUCLEUS} {KINASE} GO:9999999"), ("cc", f"{NUCLEUS} GO:9999999")]
)
def test_speculation_copies_go_pred(replies, aspect, copied):
    guess = f"Molecular Function (MF): {KINASE}\nCellular Component (CC): {NUCLEUS}, GO:9999999 (new)"
    assert replies([go_row("a", "MKV", [NUCLEUS], go_pred=guess)], aspect=aspect) == {"speculation": [copied]}


@pytest.mark.slow
def test_text_prior_is_the_most_representative_answer_and_nearest_copies(replies):
    labels = ["SH2", "SH2, SH3", "SH3", "PDZ"]
    rows = [text_row(label, protein(label), f"It has {label}.", label, "train") for label in labels]
    rows += [text_row("a", mutated(protein("PDZ"), 0.7), "PDZ", "PDZ"), text_row("b", protein(1), "PDZ", "PDZ")]
    assert replies(rows, "reply") == {
        "prior": ["It has SH2, SH3."] * 2,
        "nearest": ["It has PDZ.", "It has SH2, SH3."],
        "consensus": ["It has PDZ.", "Likely: SH2; SH3."],
    }


def test_retrieval_stays_within_a_subtask(replies):
    rows = [
        go_row("same sequence", protein(0), [KINASE], "train", subtask="x"),
        go_row("another", protein(1), [NUCLEUS], "train", subtask="y"),
        *(go_row("q", protein(0), [KINASE], subtask=subtask) for subtask in "xyz"),
    ]
    assert replies(rows)["nearest"] == [KINASE, NUCLEUS, None]
