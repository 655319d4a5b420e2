"""Tables that give proteins' GO terms without their sequences: CAFA's training terms, and eggNOG-mapper's output."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.ontology import GO_ID
from protassay.formats.files import read_text
from protassay.formats.grids import parse_delimited
from protassay.formats.kinds import EGGNOG
from protassay.formats.records import EvidenceFilter, Record, read_terms
from protassay.formats.rows import Row, column_name

_IDS = ("id", "entryid", "entry", "protein_id", "accession", "protein", "target", "query", "query_name")
_TERMS = ("go_ids", "term", "terms", "go_id", "go_term", "go_terms", "gos", "go", "gene_ontology_ids")
_NO_HEADER = re.compile(rf'\s*"?[^\s,;]+"?([\t,;])"?{GO_ID.pattern}')
_COMMENT = re.compile(r"^#(?!query).*", re.MULTILINE)


def is_term_list(head: str, mapping: Mapping[str, str]) -> bool:
    if EGGNOG.fits(head) or _NO_HEADER.match(head):
        return not re.search("[A-Z]{30}", head)
    for line in head.split("\n", 30)[:30]:
        names = {column_name(cell) for cell in re.split(r"[\t,;]", line[:2000])}
        names |= {name for name, theirs in mapping.items() if column_name(theirs) in names}
        if not (names.isdisjoint(_IDS) or names.isdisjoint(_TERMS)):
            return names.isdisjoint(("sequence", "seq_fragment", "input"))
    return False


def read_term_list(path: Path, mapping: Mapping[str, str], evidence: EvidenceFilter) -> Iterator[Record]:
    text = read_text(path)
    is_eggnog = EGGNOG.fits(text)
    ids, terms = ((column_name(mapping.get(names[0], "")), *names) for names in (_IDS, _TERMS))
    for row in _rows(text, path, {*ids, *terms}):
        protein, go = (next((name for name in names if name in row.cells), "") for names in (ids, terms))
        if not (protein and go):
            raise InputError(f"{path}: expected a column of ids and one of GO terms; it has {listing(row.cells, 12)}")
        code = "IEA" if is_eggnog else row.text("evidence").upper()
        found = frozenset(read_terms(row, go) if not code or evidence.accepts(code) else ())
        name, description = (row.text(column) if is_eggnog else "" for column in ("preferred_name", "description"))
        yield Record(row.required(protein), name=name.strip("-"), description=description.strip("-"), go=found)


def _rows(text: str, path: Path, expected: set[str]) -> Iterator[Row]:
    if not (bare := _NO_HEADER.match(text)):
        yield from parse_delimited(_COMMENT.sub("", text), path, expected).rows
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            protein, _, terms = line.replace('"', "").partition(bare[1])
            row = Row(path, number, {"id": protein, "term": terms})
            if re.search(r"[\t,;]0?\.\d+\s*$", terms):
                raise row.error("holds a score, as a prediction does; a knowledge base takes only known terms")
            yield row
