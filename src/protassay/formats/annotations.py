"""Files that annotate proteins without their sequences: GAF, InterProScan, eggNOG-mapper and plain lists of terms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.ontology import GO_ID
from protassay.formats.enzymes import stated_ec_numbers
from protassay.formats.files import numbered_lines, read_text
from protassay.formats.grids import parse_delimited
from protassay.formats.kinds import EGGNOG
from protassay.formats.origins import Origin, numbered_taxon
from protassay.formats.records import INTERPRO_ID, EvidenceFilter, Record, read_terms
from protassay.formats.rows import Row, column_name

_COLUMNS_READ, _NAME_COLUMN, _TAXON_COLUMN = 7, 9, 12

_LEAST_CELLS, _MOST_CELLS = 11, 15
_IDS = ("id", "entryid", "entry", "protein_id", "accession", "protein", "target", "query", "query_name")
_TERMS = ("go_ids", "term", "terms", "go_id", "go_term", "go_terms", "gos", "go", "gene_ontology_ids")
_NO_HEADER = re.compile(rf'\s*"?[^\s,;]+"?([\t,;])"?{GO_ID.pattern}')
_COMMENT = re.compile(r"^#(?!query).*", re.MULTILINE)


def read_gaf(path: Path, evidence: EvidenceFilter) -> list[Record]:
    """Return each protein's terms, name and gene. A NOT row is no annotation."""
    terms, records = defaultdict(set), {}
    for number, line in numbered_lines(path):
        if not line.strip() or line.lstrip('\ufeff"').startswith("!"):
            continue
        cells = [cell.strip(' "') for cell in line.split("\t", _COLUMNS_READ)[:_COLUMNS_READ]]
        if len(cells) < _COLUMNS_READ or not cells[1] or not GO_ID.fullmatch(cells[4]):
            raise InputError(
                f'{path}, line {number}: "{excerpt(line)}" is not a GAF row; expected cells between tabs, '
                "with a protein in the second and a GO id in the fifth"
            )
        _, protein, symbol, qualifiers, term, _, code = cells
        if evidence.keeps(code.upper(), is_negated="NOT" in qualifiers.upper().split("|")):
            if protein not in records:
                whole = line.split("\t") + [""] * _TAXON_COLUMN
                name, origin = whole[_NAME_COLUMN].strip(' "'), Origin(numbered_taxon(whole[_TAXON_COLUMN]))
                # The symbol may not be empty, so a protein with none has its id there.
                records[protein] = Record(protein, name=name, gene=symbol * (symbol != protein), origin=origin)
            terms[protein].add(term)
    return [replace(record, go=frozenset(terms[protein])) for protein, record in records.items()]


class Match(NamedTuple):
    line: int
    protein: str
    length: int
    start: int
    stop: int
    """Both count from 1, and both are included."""
    entry: str
    name: str
    go: list[str]


def read_matches(path: Path) -> Iterator[Match]:
    """Yield the matches that give an InterPro entry or GO terms; PANTHER's may give terms with no entry."""
    has_begun = False
    for number, line in numbered_lines(path):
        cells = [cell.strip(' "\ufeff') for cell in line.split("\t")]
        if not line.strip() or line.startswith("#"):
            continue
        positions = [cells[at] for at in (2, 6, 7)] if len(cells) >= _LEAST_CELLS else [""]
        if not all(cell.isdecimal() and len(cell) < 10 for cell in positions):
            # People add a header.
            if not has_begun and len(cells) >= _LEAST_CELLS and not any(map(str.isdecimal, positions)):
                has_begun = True
                continue
            raise InputError(
                f'{path}, line {number}: "{excerpt(line)}" is not an InterProScan row; expected at least '
                f"{_LEAST_CELLS} cells between tabs, with the length in cell 3 and positions in cells 7 and 8"
            )
        has_begun = True
        entry, name, terms, _ = (cells + [""] * _MOST_CELLS)[_LEAST_CELLS:_MOST_CELLS]
        entry, go = entry if INTERPRO_ID.fullmatch(entry) else "", GO_ID.findall(terms)
        if entry or go:
            length, start, stop = map(int, positions)
            yield Match(number, cells[0], length, start, stop, entry, name, go)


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
        found = frozenset(read_terms(row, go) if not code or evidence.keeps(code) else ())
        gene, description = (row.text(column).strip("-") * is_eggnog for column in ("preferred_name", "description"))
        yield Record(row.required(protein), description=description, go=found, ec=stated_ec_numbers(row), gene=gene)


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
