"""With no option, a model is trained and tested on what is hardest to game."""

import polars as pl
import pytest

import protassay
from protassay.formats.files import BUNDLED
from tests.support.fragments import skewed_fragments, write_interpro
from tests.support.tables import write_rows

RANKING = {
    "go": "ontology_f1",
    "text": "content_score",
    "choices": "accuracy",
    "residues": "residue_f1",
}


def sample(table, folder):
    pl.read_parquet(BUNDLED / "demo" / f"{table}.parquet").filter(split="test").head(2).write_parquet(
        folder / "t.parquet"
    )
    return folder / "t.parquet"


@pytest.mark.parametrize("table", ["go", pytest.param("text", marks=pytest.mark.slow), "choices", "residues"])
def test_an_export_s_reward_is_the_metric_that_ranks_the_task(table, tmp_path, out):
    data = sample(table, tmp_path)
    ranking = protassay.score(data, {pl.read_parquet(data)[0, 0]: ""}, baselines=False).metric
    assert protassay.export(data, to="verl", out=out, baselines=False).reward == ranking == RANKING[table]
    assert pl.read_parquet(out / "test.parquet")["data_source"][0] == f"protassay/{ranking}"


@pytest.mark.slow
@pytest.mark.parametrize("table", ["go", "text"])
def test_inspect_scores_by_it_too(table, tmp_path):
    registry = pytest.importorskip("inspect_ai._util.registry", reason="needs the inspect extra")
    from protassay.training import inspect_tasks

    [scorer] = getattr(inspect_tasks, table)(str(sample(table, tmp_path))).scorer
    assert registry.registry_unqualified_name(scorer) == RANKING[table]


def test_by_default_the_commonest_option_is_no_better_than_chance_and_verify_needs_no_manifest(tmp_path):
    files, fragments = write_interpro(tmp_path), write_rows(tmp_path / "fragments.jsonl", skewed_fragments(400))
    protassay.mcq_build(fragments, annotation="Dom", out=tmp_path / "built.csv", **files)
    checked = protassay.mcq_verify((tmp_path / "built.csv").rename(tmp_path / "alone.csv"), **files)
    assert (checked.distractors, checked.faults) == ("balanced", [])
    assert checked.options_only_accuracy < 0.33
