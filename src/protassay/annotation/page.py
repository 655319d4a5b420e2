"""Annotations as one page with nothing to fetch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from protassay.annotation.findings import NO_EVIDENCE, Annotation, Finding
from protassay.core.ontology import ASPECTS, Ontology
from protassay.core.text import counted
from protassay.formats.files import BUNDLED, read_text
from protassay.reports.html import write_page

GO_SLIM = BUNDLED / "goslim.txt"
_BARS = 12
_REMOTE_IDENTITY, _SURE_CONFIDENCE = 0.3, 0.7
_SCRIPTS = ("protein_search.js", "protein_evidence.js", "annotations.js")


def write_annotation_page(
    path: Path, annotations: Iterable[Annotation], ontology: Ontology, title: str, about: Sequence[str]
) -> int:
    @cache
    def lineage(term: str) -> set[int]:
        return ontology.closure(ontology.resolve(term))

    texts: dict[str | None, int] = {}
    proteins = []
    shares, tallies, with_term = Counter[str](), Counter[str](), Counter[int]()
    for each in annotations:
        proteins.append(_listed(each, texts))
        shares.update(_holdings(each))
        tallies.update(_tallies(each))
        with_term.update(set().union(*map(lineage, each.labels("go"))))
    write_page(
        path,
        "annotations.html.j2",
        _SCRIPTS,
        title=title,
        about=about,
        total=len(proteins),
        annotated=tallies["annotated"],
        removed=tallies["removed"],
        shares=shares,
        sureness=list(_sureness(tallies)),
        charts=_charts(ontology, with_term),
        data={"texts": list(texts), "proteins": proteins, **_terms(ontology, sorted(with_term))},
    )
    return len(proteins)


def _listed(protein: Annotation, texts: dict[str | None, int]) -> dict[str, Any]:
    """Return a protein as `protein_search.js` reads it. Each distinct text stands once in `texts`, by its number."""

    def numbers(*some: str | None) -> list[int]:
        return [texts.setdefault(text, len(texts)) for text in some]

    order = {term.id: place for place, term in enumerate(protein.terms)}
    findings = []
    for each in sorted(_findings(protein), key=lambda finding: order.get(finding.label or "", len(order))):
        named = numbers(each.kind, each.label, each.name, each.evidence)
        findings.append([*named, each.confidence, each.supporters, int(_is_withheld(each, protein))])
    hits = []
    for hit in protein.hits:
        scores = hit.identity, hit.bits, float(f"{hit.evalue:.1g}")
        hits.append([*numbers(hit.id, hit.name), hit.length, *scores, hit.start, hit.stop, hit.hit_start, hit.hit_stop])
    plain = ("id", "description", "length", "product", "gene", "ec", "note", "removed")
    return {name: getattr(protein, name) for name in plain} | {
        "predicted": protein.inferred_product if protein.inferred_source else "",
        "source": protein.inferred_source,
        "annotated": _is_annotated(protein),
        "hits": hits,
        "findings": findings,
    }


def _findings(protein: Annotation) -> list[Finding]:
    return [finding for finding in protein.findings if finding.confidence is not None]


def _is_withheld(finding: Finding, protein: Annotation) -> bool:
    """2.7.1.- is not withheld from a protein that has 2.7.1.1."""
    if finding.kind != "ec" or not finding.label:
        return False
    levels = finding.label.rstrip(".-") + "."
    return not any(f"{number}.".startswith(levels) for number in protein.ec)


def _is_annotated(protein: Annotation) -> bool:
    """What the user's own header says does not count."""
    has_finding = any(not _is_withheld(finding, protein) for finding in _findings(protein))
    return has_finding or bool(protein.inferred_source)


def _holdings(protein: Annotation) -> dict[str, bool]:
    return {
        "a predicted name": bool(protein.inferred_source),
        "their header's name": protein.product_source == "header",
        "GO terms": bool(protein.terms),
        "an InterPro entry": bool(protein.labels("interpro")),
        "an EC number": bool(protein.ec),
        "no hit": protein.findings == [NO_EVIDENCE],
    }


def _tallies(protein: Annotation) -> dict[str, int]:
    findings = _findings(protein)
    kept = [finding.confidence or 0 for finding in findings if not _is_withheld(finding, protein)]
    return {
        "annotated": _is_annotated(protein),
        "removed": protein.removed,
        f"named: {protein.inferred_source}": 1,
        "best hit": bool(protein.hits),
        "remote": bool(protein.hits) and protein.hits[0].identity < _REMOTE_IDENTITY,
        "finding": len(kept),
        "sure": sum(confidence >= _SURE_CONFIDENCE for confidence in kept),
        "withheld": len(kept) < len(findings),
    }


def _sureness(tallies: Counter[str]) -> Iterator[str]:
    def share(part: str, whole: str) -> str:
        return f"{tallies[part]:,} of {counted(tallies[whole], whole)} ({tallies[part] / tallies[whole]:.0%})"

    sure, putative, by_entry = (tallies[f"named: {source}"] for source in ("hit", "putative", "entry"))
    if names := sure + putative + by_entry:
        entries = f" {by_entry:,} only name a domain or a family," if by_entry else ""
        yield (
            f'Of {counted(names, "predicted name")}, {putative:,} are "putative",{entries} '
            f"and {sure:,} came unchanged from a close hit."
        )
    if tallies["best hit"]:
        yield f"{share('remote', 'best hit')} are under {_REMOTE_IDENTITY:.0%} identical, where function often differs."
    if tallies["finding"]:
        yield f"{share('sure', 'finding')} have a confidence of {_SURE_CONFIDENCE} or more."
    if withheld := tallies["withheld"]:
        yield f"An EC number is withheld from {counted(withheld, 'protein')}."


def _charts(ontology: Ontology, with_term: Counter[int]) -> dict[str, list[tuple[str, str, int]]]:
    """Return for each aspect its commonest terms of the slim: the id, the name and the number of proteins."""
    slim = {term for name in read_text(GO_SLIM).split() for term in ontology.resolve(name)}
    ranked = sorted(slim & with_term.keys(), key=lambda term: (-with_term[term], term))
    bars = [(ontology.ids[term], ontology.names[term], with_term[term]) for term in ranked]
    return {
        name: [bar for bar in bars if ontology.aspect(bar[0]) == aspect][:_BARS] for aspect, name in ASPECTS.items()
    }


def _terms(ontology: Ontology, terms: Sequence[int]) -> dict[str, Any]:
    """Return the part of the ontology that a search needs: these terms, and the ids that they once had."""
    place = {term: at for at, term in enumerate(terms)}
    described = [
        {
            "id": ontology.ids[term],
            "name": ontology.names[term],
            "aspect": ASPECTS.get(ontology.aspect(ontology.ids[term]) or ""),
            "parents": [place[parent] for parent in ontology.parents[term]],
        }
        for term in terms
    ]
    former = ontology.replacements | ontology.alternatives
    return {
        "terms": described,
        "otherIds": {name: place[now[0]] for name, now in former.items() if now and now[0] in place},
    }
