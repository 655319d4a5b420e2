from dataclasses import astuple

import pytest

from protassay import InputError
from protassay.formats.obo import load_ontology
from tests.support.ontologies import P2, PROCESS, TOY, B, P, Q, R, X, stanza, write_obo

NEW, NEWER = "GO:0000020", "GO:0000021"


def closure(ontology, term):
    return {ontology.ids[number] for number in ontology.closure(ontology.resolve(term))}


@pytest.mark.parametrize(
    ("lines", "closed"),
    [
        ([f"is_a: {R}", f"relationship: part_of {PROCESS}"], {NEW, R}),
        ([f"relationship: part_of {Q} ! q", f"relationship: regulates {P}"], {NEW, Q, B, R}),
        (["is_obsolete: false", f'is_a: {B} {{source="x"}} ! name'], {NEW, B, R}),
        (["is_obsolete: true", f"consider: {P}"], set()),
        (["is_obsolete: true", f"replaced_by: {X}", f"replaced_by: {NEW}"], {P, B, R}),
        (["is_obsolete: true", f"replaced_by: {P2}", f"replaced_by: {Q}"], {P, Q, B, R}),
    ],
    ids=["another aspect", "regulates", "qualifiers", "obsolete", "replaced twice", "split"],
)
def test_a_term_closes_over_is_a_and_part_of_in_its_aspect(tmp_path, lines, closed):
    assert closure(load_ontology(write_obo(tmp_path, TOY + stanza(NEW, *lines))), NEW) == closed


def test_a_cycle_is_an_error_that_names_its_terms(tmp_path):
    text = TOY + stanza(NEW, f"is_a: {NEWER}") + stanza(NEWER, f"relationship: part_of {NEW}")
    with pytest.raises(InputError, match=f"go.obo: .*cycle through {NEW}, {NEWER}$"):
        load_ontology(write_obo(tmp_path, text))


def test_a_term_with_no_id_is_named_by_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3"):
        load_ontology(write_obo(tmp_path, "format-version: 1.2\n\n[Term]\nname: x\n"))


def test_an_ontology_is_compiled_once_and_again_when_it_or_the_cache_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    first = load_ontology(write_obo(tmp_path))
    with monkeypatch.context() as patch:
        patch.delattr("protassay.formats.obo._compile")
        assert astuple(load_ontology(tmp_path / "go.obo")) == astuple(first)
    [cached] = (tmp_path / "cache").rglob("*.entry")
    cached.write_text(cached.read_text().replace(first.release, "damaged"))
    assert astuple(load_ontology(tmp_path / "go.obo")) == astuple(first)
    assert NEW in load_ontology(write_obo(tmp_path, TOY + stanza(NEW))).ids


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(write_obo(tmp_path)))
    assert closure(load_ontology(tmp_path / "go.obo"), P2) == {P, B, R}
