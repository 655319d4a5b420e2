"""Annotations as one page with nothing to fetch."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from protassay.annotation.findings import NO_EVIDENCE, Annotation
from protassay.annotation.naming import UNNAMED
from protassay.core.ontology import ASPECTS, Ontology
from protassay.formats.files import BUNDLED, read_text
from protassay.reports.html import write_page

GO_SLIM = BUNDLED / "goslim.txt"
_BARS = 12


def write_annotation_page(
    path: Path, annotations: Iterable[Annotation], ontology: Ontology, title: str, about: Sequence[str]
) -> int:
    slim = {term for name in read_text(GO_SLIM).split() for term in ontology.resolve(name)}

    @cache
    def categories(term: str) -> set[int]:
        return slim & ontology.closure(ontology.resolve(term))

    # Each distinct text stands once, and findings hold its number.
    texts: dict[str | None, int] = {}
    proteins: list[dict[str, Any]] = []
    shares, in_category, removed = Counter[str](), Counter[int](), 0
    for each in annotations:
        order = {term.id: place for place, term in enumerate(each.terms)}
        findings = sorted(each.findings, key=lambda finding: order.get(finding.label or "", len(order)))
        listed = [
            [*(texts.setdefault(text, len(texts)) for text in (kind, label, name, evidence)), confidence, supporters]
            for kind, label, name, confidence, supporters, evidence in findings
            if confidence is not None
        ]
        holds = {
            "anything": listed or each.product not in ("", UNNAMED),
            "a name": each.product not in ("", UNNAMED),
            "GO terms": each.terms,
            "an InterPro entry": each.labels("interpro"),
            "an EC number": each.ec,
            "no hit": each.findings == [NO_EVIDENCE],
        }
        shares.update({name: bool(found) for name, found in holds.items()})
        in_category.update(mine := sorted(set().union(*map(categories, order))))
        removed += each.removed
        proteins.append(
            {name: getattr(each, name) for name in ("id", "length", "product", "gene", "ec", "note", "hits", "removed")}
            | {"findings": listed, "slim": mine, "annotated": bool(holds["anything"])}
        )
    ranked = [(term, ontology.names[term], count) for term, count in in_category.most_common()]
    charts = {
        name: [bar for bar in ranked if ontology.aspect(ontology.ids[bar[0]]) == aspect][:_BARS]
        for aspect, name in ASPECTS.items()
    }
    # With no "<", nothing in it can end the script element or open a comment.
    data = json.dumps({"texts": list(texts), "proteins": proteins}, separators=(",", ":")).replace("<", "\\u003c")
    values = {"title": title, "about": about, "total": len(proteins), "shares": shares, "removed": removed}
    write_page(path, "annotations.html.j2", "annotations.js", charts=charts, data=data, **values)
    return len(proteins)
