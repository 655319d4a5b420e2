"""What an annotation rests on: its evidence code, its references and its date."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from protassay.formats.files import numbered_lines, read_head
from protassay.formats.id_tables import is_id_table, read_id_table
from protassay.formats.kinds import FASTA, FLAT_FILE, GAF
from protassay.formats.records import is_negated, read_terms

_PUBMED_ID = re.compile(r"\b(?:PMID|PubMed) ?[:=] ?(\d{1,9})\b", re.IGNORECASE)
_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)")
_DATE_COLUMN = 13
_GAF_COLUMNS = (1, 3, 4, 5, 6, _DATE_COLUMN)
# As QuickGO, AmiGO and NCBI's gene2go name them.
_REFERENCES = ("reference", "references", "db_reference")
_PUBMED_NUMBERS = ("pubmed", "pubmed_id", "pmid")


class Citation(NamedTuple):
    protein: str
    term: str
    evidence: str
    references: str = ""
    """Joined by "|"."""
    date: str = ""
    is_negated: bool = False

    @property
    def newest_paper(self) -> int:
        """The highest PubMed id among its references, or 0."""
        return highest_pubmed_id(self.references)


@lru_cache(maxsize=4096)
def highest_pubmed_id(text: str) -> int:
    """PubMed numbers papers as they arrive, so a higher id is a later paper.

    >>> highest_pubmed_id("SGD_REF:S000123456|PMID:8384702"), highest_pubmed_id("GO_REF:0000015")
    (8384702, 0)
    """
    return max(map(int, _PUBMED_ID.findall(text)), default=0)


def read_citations(path: Path, mapping: Mapping[str, str]) -> Iterator[Citation]:
    """Yield a citation for each GO annotation. The file has been read for its annotations, and so is sound."""
    head = read_head(path)
    if FLAT_FILE.fits(head):
        yield from _in_flat_file(path)
    elif GAF.fits(head):
        yield from _in_gaf(path)
    elif not FASTA.fits(head) and is_id_table(head, mapping):
        yield from _in_table(path, mapping)


def newest_paper_in(path: Path, mapping: Mapping[str, str]) -> int:
    """Return the highest PubMed id that a file cites, for any protein and with any evidence; 0 if it cites none."""
    if FLAT_FILE.fits(read_head(path)):
        return max((highest_pubmed_id(line) for _, line in numbered_lines(path) if line.startswith("RX")), default=0)
    return max((citation.newest_paper for citation in read_citations(path, mapping)), default=0)


def _in_gaf(path: Path) -> Iterator[Citation]:
    for _, line in numbered_lines(path):
        if line.strip() and not line.lstrip('\ufeff"').startswith("!"):
            cells = line.split("\t", _DATE_COLUMN + 1) + [""] * _DATE_COLUMN
            protein, qualifiers, term, references, code, date = [cells[at].strip(' "') for at in _GAF_COLUMNS]
            is_not = "NOT" in qualifiers.upper().split("|")
            yield Citation(protein, term, code.upper(), _joined(references), _date(date), is_not)


def _in_flat_file(path: Path) -> Iterator[Citation]:
    """UniProt gives a term's evidence code, but not its paper."""
    protein = ""
    for _, line in numbered_lines(path):
        if line.startswith("//"):
            protein = ""
        elif line.startswith("AC") and not protein:
            protein = line[2:].partition(";")[0].strip()
        elif line.startswith("DR   GO; "):
            fields = line.split("; ")
            yield Citation(protein, fields[1], fields[-1].partition(":")[0])


def _in_table(path: Path, mapping: Mapping[str, str]) -> Iterator[Citation]:
    for row in read_id_table(path, mapping).rows:
        references = [row.text(column) for column in _REFERENCES]
        for column in _PUBMED_NUMBERS:
            references += (f"PMID:{number}" for number in re.findall(r"(?<![.\d])\d+", row.text(column)))
        rests_on = row.text("evidence").upper(), _joined("|".join(references)), _date(row.text("date"))
        for term in read_terms(row, "go_ids"):
            yield Citation(row.required("id"), term, *rests_on, is_negated(row))


@lru_cache(maxsize=4096)
def _joined(references: str) -> str:
    return "|".join(filter(None, re.split(r"[|,;]", references.replace(" ", ""))))


@lru_cache(maxsize=4096)
def _date(cell: str) -> str:
    """A spreadsheet's own way to write it is kept, since its day and month may stand in either order."""
    return (
        "-".join(found.groups())
        if (found := _DATE.match(re.sub(r"(?<=\d)[,. ](?=\d{3}\b)", "", cell)))
        else "-".join(cell.split())
    )
