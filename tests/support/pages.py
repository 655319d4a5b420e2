"""Annotations made by hand, for the genome page."""

from protassay.annotation.findings import NO_EVIDENCE, Annotation, Finding, Hit, Term
from protassay.annotation.naming import UNNAMED
from protassay.annotation.page import write_annotation_page
from protassay.formats.obo import load_ontology


def hit(name="", identity=0.5, accession="P9WHB1"):
    spans = {"start": 21, "stop": 120, "hit_start": 1, "hit_stop": 100}
    return Hit(id=accession, name=name, identity=identity, bits=80, length=400, evalue=3.2e-12, **spans)


def annotation(name, labels=None, *, product="", source="putative", hits=None, **others):
    """`labels` gives the confidence of each GO id and EC number."""
    ontology, findings, terms = load_ontology(None), [], []
    for label, confidence in (labels or {}).items():
        is_term = label in ontology.numbers
        title = ontology.names[ontology.numbers[label]] if is_term else None
        findings.append(Finding("go" if is_term else "ec", label, title, confidence, 1, "P9WHB1 (identity 50%)"))
        terms += [Term(label, ontology.aspect(label), "P9WHB1")] if is_term else []
    product, source = (product, source) if product else (UNNAMED, "")
    naming = {"product": product, "product_source": source, "inferred_product": product, "inferred_source": source}
    hits = hits or ([hit()] if findings else [])
    return Annotation(name, 200, findings=findings or [NO_EVIDENCE], terms=terms, hits=hits, **naming | others)


def genome_page(folder, annotations):
    write_annotation_page(path := folder / "annotations.html", annotations, load_ontology(None), "genome.faa", [])
    return path
