import pytest

from protassay import InputError
from protassay.core.ontology import GO_ID
from protassay.tasks.registry import report_of
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, go_row, load, write_rows

CONTEXT = {
    "protein_names": "Kinase X",
    "organism": "Homo sapiens",
    "subcellular_location": "Nucleus",
    "interpro_formatted": "- IPR000719: Protein kinase domain",
    "ppi_formatted": "- Cyclin",
    "go_pred": "nothing much",
    "protein_function": "Phosphorylates things",
}


@pytest.fixture
def one(tmp_path):
    def one(cells=None, **options):
        row = go_row("P12345", "MKVLAAGIW", [ATP_BINDING, KINASE, NUCLEUS], **CONTEXT) | (cells or {})
        dataset = load(write_rows(tmp_path / "go.jsonl", [row]), **options)
        return dataset.task, dataset.examples[0]

    return one


def shown(task, example):
    prompt = task.prompt(example.question)
    return {name for name, text in {**CONTEXT, "id": "P12345", "sequence": "MKVLAAGIW"}.items() if text in prompt}


@pytest.mark.parametrize(
    ("context", "fields"),
    [
        (None, {"sequence"}),
        (["standard"], {*CONTEXT, "id", "sequence"} - {"protein_function"}),
        (["all"], {*CONTEXT, "id", "sequence"}),
        (["sequence"], {"sequence"}),
        (["protein_id", " Protein_Function"], {"id", "protein_function"}),
    ],
)
def test_the_prompt_shows_exactly_the_context(one, context, fields):
    assert shown(*one(context=context)) == fields


@pytest.mark.parametrize(("context", "cause"), [(["go_ids"], "holds the answer"), (["organsim"], "names organsim")])
def test_a_bad_context_is_refused(one, context, cause):
    with pytest.raises(InputError, match=cause):
        one(context=context)


@pytest.mark.parametrize("aspect", [None, "mf", "cc"])
def test_the_prompt_holds_no_go_id_and_no_empty_field(one, aspect):
    task, example = one({"organism": None}, aspect=aspect)
    assert not GO_ID.search(task.prompt(example.question))
    assert "Organism" not in task.prompt(example.question)


def test_f1_counts_each_id_anywhere_in_the_reply_once(one):
    task, example = one()
    counts = task.grade(
        f"<think>not GO:0003824</think>{KINASE}, {KINASE} go:0005524 GO:123", task.truth(example)
    ).counts
    assert (counts["precision"], counts["recall"], counts["f1"]) == pytest.approx((1 / 2, 1 / 3, 0.4))


def test_a_reply_with_no_id_is_unparsed(one):
    task, example = one()
    grade = task.grade("a kinase", task.truth(example))
    assert (grade.prediction, grade.counts["f1"]) == (None, 0)


def test_an_aspect_is_cut_from_go_ids_by_the_ontology(one):
    task, example = one(aspect="mf")
    assert set(example.answer) == {ATP_BINDING, KINASE}
    assert "molecular function aspect only" in task.prompt(example.question)


def test_aspect_columns_know_terms_newer_than_the_ontology(one):
    task, example = one({"go_mf": ["GO:9999999"]}, aspect="mf")
    assert set(example.answer) == {"GO:9999999"}
    assert report_of(task).details([example.answer]).items() >= {("ontology", "2021-12-15"), ("unknown_terms", 1)}


@pytest.mark.parametrize("joined", ["['{}', '{}']", "{}; {}", "{},{}", "{} {}", "ATP binding [{}]; nucleus [{}]"])
def test_go_lists_may_be_strings(one, joined):
    _, example = one({"go_ids": joined.format(ATP_BINDING, NUCLEUS)})
    assert set(example.answer) == {ATP_BINDING, NUCLEUS}


@pytest.mark.parametrize("cell", ["GO:0005524; GO:5634", "GO:00055240", "kinase activity"])
def test_a_malformed_term_is_named(one, cell):
    with pytest.raises(InputError, match="row 1: go_ids holds"):
        one({"go_ids": cell})


def test_proteins_with_no_term_in_the_aspect_are_left_out_with_a_note(tmp_path):
    rows = [go_row("a", "MKV", [NUCLEUS]), go_row("b", "MKV", [KINASE]), go_row("c", "MKV", "[]")]
    dataset = load(write_rows(tmp_path / "go.jsonl", rows), aspect="mf")
    assert [example.id for example in dataset.examples] == ["b"]
    assert dataset.notes == ["2 of 3 rows have no GO term to predict and are left out."]
