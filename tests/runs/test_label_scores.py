"""What `examples.parquet` keeps of a result's scores."""

import polars as pl
import pytest

import protassay
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, go_row, protein, write_rows


@pytest.fixture
def table(tmp_path, out):
    truths = {"right": [KINASE], "shy": [KINASE], "half": [KINASE, NUCLEUS], "also": [KINASE]}
    data = write_rows(tmp_path / "go.jsonl", [go_row(name, protein(name), terms) for name, terms in truths.items()])
    scored = {name: {ATP_BINDING: 0.2, KINASE: 0.1 if name == "shy" else 0.4} for name in truths}
    return protassay.score(data, [scored, dict.fromkeys(truths, KINASE)], names=["scored", "plain"], out=out).table()


def test_an_example_s_f1_is_taken_at_the_threshold_of_the_whole(table):
    assert table.filter(result="scored")["f1_at_fmax"].to_list() == [1, 0, 0.5, 1]
    assert table.filter(result="scored")["ontology_f1"].to_list() == [0] * 4
    assert table.filter(result="plain")["f1_at_fmax"].to_list() == [1, 1, 0.5, 1]


def test_scores_are_kept_highest_first_and_a_plain_list_has_none(table):
    scored, plain = table.filter(id="right").select("scored_labels", "label_scores").rows()
    assert (scored, plain) == (([KINASE, ATP_BINDING], [0.4, 0.2]), (None, None))


@pytest.mark.slow
def test_verify_sees_a_changed_f1(table, out):
    table.with_columns(f1_at_fmax=pl.lit(1.0)).write_parquet(out / "examples.parquet")
    assert "f1_at_fmax of scored" in protassay.verify(out).model_dump_json()
