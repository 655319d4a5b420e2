"""A GO reply earns what it commits to, and a model sees what a search sees."""

import pytest

import protassay
from protassay.rewards import reward
from tests.support.tables import KINASE, NUCLEUS, TRANSLATION, go_row, protein, write_rows

NEWER, ALSO_NEWER = "GO:0141048", "GO:0141049"
DNA_BINDING = "GO:0003677"


@pytest.mark.parametrize("name", ["ontology_f1", "strict_ontology_f1"])
@pytest.mark.parametrize("form", ["{} 0.99\n{} 0.01", "- {} (confidence: 90%)\n- {} (confidence: 20%)"])
def test_a_term_under_one_half_is_not_named(name, form):
    assert reward(name, form.format(KINASE, DNA_BINDING), [KINASE]) == 1
    assert reward(name, form.format(DNA_BINDING, KINASE), [KINASE]) == reward(name, DNA_BINDING, [KINASE])


def test_an_unlikely_term_still_counts_in_fmax_and_in_the_published_f1():
    scores = protassay.grade("go", [f"{KINASE} 0.3\n{DNA_BINDING} 0.1"], [[KINASE]])
    assert (scores["ontology_f1"], scores["list_fmax"], scores["fmax"]) == (0, 0, 1)
    assert scores["f1"] == pytest.approx(2 / 3)
    assert reward("ontology_f1", f"{KINASE} 0.5", [KINASE]) == 1


def test_a_true_term_that_the_ontology_lacks_is_graded_as_itself():
    assert reward("ontology_f1", NEWER, [NEWER]) == reward("strict_ontology_f1", NEWER, [NEWER]) == 1
    assert reward("ontology_f1", ALSO_NEWER, [NEWER]) == 0
    assert reward("ontology_f1", NEWER, [NEWER, ALSO_NEWER]) == pytest.approx(2 / 3)
    assert 0 < reward("ontology_f1", KINASE, [KINASE, NEWER]) < 1
    assert reward("ontology_f1", f"{KINASE} {NEWER}", [KINASE, NEWER]) == 1


def test_padding_such_a_term_is_not_free():
    assert reward("ontology_f1", f"{NEWER} {KINASE} {NUCLEUS} {TRANSLATION}", [NEWER]) < 0.5


def test_a_run_keeps_the_context_that_it_was_begun_with(server, tmp_path, out):
    rows = [go_row(f"p{at}", protein(at), [KINASE], protein_names=f"Kinase {at}") for at in range(2)]
    data, model = write_rows(tmp_path / "go.jsonl", rows), {"models": "openai:m", "base_url": server.url}
    protassay.evaluate(data, out=out, context="standard", limit=1, **model)
    assert protassay.evaluate(data, out=out, **model).context == ["id", "protein_names", "sequence"]
    assert "Kinase 1" in str(server.bodies[-1])
    assert protassay.evaluate(data, **model).context == ["sequence"]
    assert "Kinase" not in str(server.bodies[-1])
