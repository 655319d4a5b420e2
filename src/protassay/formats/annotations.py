"""Files that annotate proteins without their sequences: GAF, InterProScan, eggNOG-mapper and plain lists of terms."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import GO_ID
from protassay.formats.enzymes import stated_ec_numbers
from protassay.formats.files import numbered_lines, read_head
from protassay.formats.kinds import EGGNOG, refuse_broken_download
from protassay.formats.origins import Origin, numbered_taxon
from protassay.formats.records import INTERPRO_ID, EvidenceFilter, Record, coded, is_negated, read_terms
from protassay.formats.rows import Table

_COLUMNS_READ, _NAME_COLUMN, _TAXON_COLUMN = 7, 9, 12

_MIN_CELLS, _MAX_CELLS = 11, 15
# Those who rewrite such files fill the column with zeros or the like.
_MD5 = re.compile(r"(?!(.)\1*$)[0-9a-f]{32}")


def read_gaf(path: Path, evidence: EvidenceFilter) -> list[Record]:
    """Return each protein's terms, name and gene. A NOT row is no annotation."""
    terms, records = defaultdict(set), {}
    for number, line in numbered_lines(path):
        if not line.strip() or line.lstrip('\ufeff"').startswith("!"):
            continue
        cells = [cell.strip(' "') for cell in line.split("\t", _COLUMNS_READ)[:_COLUMNS_READ]]
        if len(cells) < _COLUMNS_READ or not cells[1] or not GO_ID.fullmatch(cells[4]):
            refuse_broken_download(line, path, number)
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
            terms[protein].add(_shared(term, code.upper()))
    return [
        replace(record, go=frozenset(term for term, _ in terms[protein]), go_evidence=coded(terms[protein]))
        for protein, record in records.items()
    ]


@lru_cache(maxsize=1 << 17)
def _shared(term: str, code: str) -> tuple[str, str]:
    """Millions of rows hold the same few pairs."""
    return term, code


class Match(NamedTuple):
    line: int
    protein: str
    md5: str
    length: int
    start: int
    stop: int
    """Both count from 1, and both are included."""
    entry: str
    name: str
    go: list[str]


@lru_cache(maxsize=64)
def was_scanned(sequence: str, md5: str) -> bool:
    """Say whether InterProScan's digest is this protein's, whose stops it may have counted. No digest fits any."""
    if not _MD5.fullmatch(md5):
        return True
    forms = (form + end for form in (sequence, sequence.replace("X", "*")) for end in ("", "*", "X"))
    return any(hashlib.md5(form.encode(), usedforsecurity=False).hexdigest() == md5 for form in forms)


def read_matches(path: Path) -> Iterator[Match]:
    """Yield the matches that give an InterPro entry or GO terms; PANTHER's may give terms with no entry."""
    has_begun = False
    for number, line in numbered_lines(path):
        cells = [cell.strip(' "\ufeff') for cell in line.split("\t")]
        if not line.strip() or line.startswith("#"):
            continue
        positions = [cells[at] for at in (2, 6, 7)] if len(cells) >= _MIN_CELLS else [""]
        if not all(cell.isdecimal() and len(cell) < 10 for cell in positions):
            # People add a header.
            if not has_begun and len(cells) >= _MIN_CELLS and not any(map(str.isdecimal, positions)):
                has_begun = True
                continue
            raise InputError(
                f'{path}, line {number}: "{excerpt(line)}" is not an InterProScan row; expected at least '
                f"{_MIN_CELLS} cells between tabs, with the length in cell 3 and positions in cells 7 and 8"
            )
        has_begun = True
        entry, name, terms, _ = (cells + [""] * _MAX_CELLS)[_MIN_CELLS:_MAX_CELLS]
        entry, go = entry if INTERPRO_ID.fullmatch(entry) else "", GO_ID.findall(terms)
        if entry or go:
            length, start, stop = map(int, positions)
            yield Match(number, cells[0], cells[1].lower(), length, start, stop, entry, name, go)


def read_labels_by_id(table: Table, evidence: EvidenceFilter) -> Iterator[Record]:
    """Yield a record for each row of a table of ids. A NOT row is no annotation."""
    is_eggnog = EGGNOG.fits(read_head(table.path))
    for row in table.rows:
        code, is_not = "IEA" if is_eggnog else row.text("evidence").upper(), is_negated(row)
        has_evidence = not code or evidence.keeps(code, is_negated=is_not)
        if is_not:
            yield Record(row.required("id"))
            continue
        terms = read_terms(row, "go_ids") if has_evidence else ()
        if not code:
            evidence.note_unstated(terms)
        gene, description = (row.text(column).strip("-") * is_eggnog for column in ("preferred_name", "description"))
        numbers = stated_ec_numbers(row)
        record = Record(row.required("id"), description=description, go=frozenset(terms), ec=numbers, gene=gene)
        record.go_evidence = coded((term, code) for term in terms) if code else ()
        yield record
