"""What a screen gave to proteins of any family is not passed on as a fact, and the user can exclude terms."""

import json
import random
import shutil
from pathlib import Path

import pytest

import protassay
from protassay import InputError
from protassay.annotation.terms import named_terms
from protassay.formats.obo import load_ontology
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from tests.support.commands import run
from tests.support.genomes import ATP_BINDING, CYTOSOL, KINASE, RIBOSOME, TRANSLATION, known_protein
from tests.support.ontologies import P, write_lines
from tests.support.tables import mutated, protein, read_rows, write_fasta, write_rows

MEMBRANE, PLASMA_MEMBRANE, PERIPHERY, GROWTH = "GO:0016020", "GO:0005886", "GO:0071944", "GO:0040007"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "kb-format-4"
GO = load_ontology(None)
FAMILIES, MEMBERS = 80, 4


def member(family, name):
    return mutated(protein(f"family {family}", 80), 0.8, f"{family} {name}")


def true_terms(family):
    """ATP binding is as common as the screens' terms, but it follows the family."""
    return [ATP_BINDING if family % 5 < 3 else KINASE, TRANSLATION, RIBOSOME if family % 4 else PLASMA_MEMBRANE]


def annotations():
    chance = random.Random(0)
    for family in range(FAMILIES):
        for number in range(MEMBERS):
            screened = [term for term in (PLASMA_MEMBRANE, GROWTH) if chance.random() < 0.6]
            for code, terms in (("IDA", true_terms(family)), ("HDA", screened)):
                yield from ((f"p{family}_{number}", term, code) for term in terms)


def build(folder, *, with_codes):
    sequences = {f"p{family}_{at}": member(family, at) for family in range(FAMILIES) for at in range(MEMBERS)}
    if with_codes:
        rows = [("DB", name, name, "", term, "PMID:1", code, *[""] * 10) for name, term, code in annotations()]
        terms = write_lines(folder / "terms.gaf", [("!gaf-version: 2.2",), *rows])
    else:
        terms = write_lines(folder / "terms.tsv", [row[:2] for row in annotations()])
    protassay.kb_build([write_fasta(folder / "base.fasta", sequences), terms], out=folder / "kb")
    return folder / "kb"


def confidences(kb, sequences, **options):
    """Of every term, as a CAFA file has them."""
    out = kb.with_name("cafa.tsv")
    queries = write_fasta(kb.with_name("q.fasta"), enumerate(sequences))
    summary, scores = protassay.annotate(queries, kb=kb, out=out, format="cafa", **options), [{} for _ in sequences]
    for number, term, score in map(str.split, out.read_text().splitlines()):
        scores[int(number)][term] = float(score)
    return scores, summary


@pytest.mark.slow
def test_a_term_that_ignores_the_families_is_doubted_with_its_ancestors_and_an_equally_common_one_is_not(tmp_path):
    kb, families = build(tmp_path, with_codes=False), [family for family in range(30) if family % 4]
    screened = next(name for name, term, _ in annotations() if term == GROWTH)
    own = member(*map(int, screened[1:].split("_")))
    (*found, same), summary = confidences(kb, [*(member(family, "new") for family in families), own])
    for family, scores in zip(families, found, strict=True):
        assert max(scores.get(term, 0) for term in (GROWTH, PLASMA_MEMBRANE, MEMBRANE, PERIPHERY)) < 0.3
        assert min(scores[term] for term in true_terms(family)) > 0.9
    assert sorted(summary.doubted_terms) == [f"growth ({GROWTH})", f"plasma membrane ({PLASMA_MEMBRANE})"]
    # Nothing is passed on to the very protein that was screened.
    assert same[GROWTH] > 0.3


@pytest.mark.slow
def test_with_evidence_codes_one_term_passes_from_an_assay_and_not_from_a_screen(tmp_path):
    found, _ = confidences(build(tmp_path, with_codes=True), [member(family, "new") for family in range(30)])
    for family, scores in enumerate(found):
        score = scores.get(PLASMA_MEMBRANE, 0)
        assert score < 0.1 if family % 4 else score > 0.7
        assert scores.get(GROWTH, 0) < 0.1


@pytest.mark.slow
def test_every_source_s_codes_are_stored_and_outlast_an_addition(tmp_path):
    flat = tmp_path / "a.dat"
    flat.write_text(f"ID   X\nAC   a;\nDR   GO; {KINASE}; F:x; IDA:X.\n     {protein('a', 60)}\n//\n")
    rows = [{"id": "b", "sequence": protein("b", 60), "go_ids": [GROWTH], "evidence": "imp"}]
    protassay.kb_build([flat, write_rows(tmp_path / "b.jsonl", rows)], out=tmp_path / "kb")
    listed = write_lines(tmp_path / "more.tsv", [("id", "go_id", "evidence"), ("a", KINASE, "IEA"), ("b", CYTOSOL, "")])
    protassay.kb_add(listed, kb=tmp_path / "kb")
    assert [record.go_evidence for record in KnowledgeBase(tmp_path / "kb").records] == [
        (f"{KINASE} IDA", f"{KINASE} IEA"),
        (f"{GROWTH} IMP",),
    ]


def test_a_stored_base_of_format_4_keeps_its_codes_and_what_it_learned(tmp_path):
    kb = Path(shutil.copytree(FIXTURE, tmp_path / "kb"))
    assert KnowledgeBase(kb).records[0].go_evidence == (f"{P} HDA",)
    [scores], summary = confidences(kb, [mutated(protein("first", 60), 0.9)])
    assert (scores[P] < 0.3, len(summary.doubted_terms)) == (True, 1)


@pytest.mark.slow
def test_an_excluded_term_takes_its_descendants_and_leaves_no_ancestor_in_its_row(named, tmp_path):
    queries = write_fasta(tmp_path / "q.fasta", {"q": known_protein("P00002")})
    formats = ("--format", "table", "--format", "cafa", "--format", "gaf")
    excluded = ("--exclude-term", "Gene expression", "--exclude-term", RIBOSOME)
    done = run("annotate", queries, "--kb", named, "--out", tmp_path / "out", *formats, *excluded, "--json")
    assert json.loads(done.stdout)["queries"] == 1
    cafa = (tmp_path / "out" / "cafa.tsv").read_text()
    assert (ATP_BINDING in cafa, TRANSLATION in cafa, RIBOSOME in cafa) == (True, False, False)
    assert "kinds and parts: " in (tmp_path / "out" / "annotations.gaf").read_text()
    protassay.annotate(queries, kb=named, out=tmp_path / "a.jsonl", exclude_term=[RIBOSOME, TRANSLATION])
    assert {GO.aspect(row["label"]) for row in read_rows(tmp_path / "a.jsonl") if row["kind"] == "go"} == {"mf"}


@pytest.mark.parametrize(
    "text", [f"{GROWTH}\n{RIBOSOME}", f'\ufeffGO_id,name\r\n"{GROWTH}",growth\r\n\r\n# mine\r\nRibosome,\r\n']
)
def test_terms_to_exclude_come_as_ids_names_or_a_file(tmp_path, text):
    (tmp_path / "terms.csv").write_text(text)
    for given in ([tmp_path / "terms.csv"], [", ".join(["go_0040007", RIBOSOME] * 20)], ["growth", RIBOSOME]):
        assert {GO.ids[term] for term in named_terms(given, GO)} == {GROWTH, RIBOSOME}


@pytest.mark.parametrize(
    ("value", "cause"),
    [("GO:9999999", "lacks GO:9999999"), ("missing.txt", "no file"), (f"{GROWTH},GO:123", 'holds "GO:123"')],
)
def test_a_term_to_exclude_is_not_guessed(value, cause):
    with pytest.raises(InputError, match=cause):
        named_terms([value], GO)


@pytest.mark.parametrize("text", ["", "GO_id,name\n"])
def test_a_file_with_no_term_to_exclude_is_refused(tmp_path, text):
    (tmp_path / "terms.csv").write_text(text)
    with pytest.raises(InputError, match="names no GO term"):
        named_terms([GROWTH, tmp_path / "terms.csv"], GO)
