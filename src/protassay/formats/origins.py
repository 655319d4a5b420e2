"""A protein's organism, gene and name, in each kind of file."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from protassay.formats.rows import Row

_TAXON = "NCBI taxon "
_ORGANISM_COLUMNS = ("organism", "organism_name", "species")
_TAXON_COLUMNS = ("organism_id", "taxon_id", "taxon", "taxid")
_GENE_COLUMNS = ("gene", "gene_names_primary", "gene_names_prim", "gene_symbol", "gene_names", "gene_name")
_NAME_COLUMNS = ("protein_names", "protein_name", "product")
ORIGIN_COLUMNS = (*_NAME_COLUMNS, *_ORGANISM_COLUMNS, *_TAXON_COLUMNS, *_GENE_COLUMNS, "entry_name")
_IN_HEADER = re.compile(r" OS=(.+?)(?= [A-Z]{2}=|$)")
_SPECIES_CODE = re.compile(r"\w+_([A-Z0-9]{3,5})")
_GENE_NAME = re.compile(r"(?:Name|OrderedLocusNames|ORFNames)=([^;,{]+)")
_TAXON_ID = re.compile(r"(?i)(?:(?:ncbi)?taxon[:_])?([1-9]\d*)")
_NUMBER = re.compile(r"\d+")


class Origin(NamedTuple):
    organism: str = ""
    former_ids: tuple[str, ...] = ()
    """The accessions of entries that were merged into this one."""
    md5: str = ""
    """Of the sequence that an annotation was made for, if its file says."""

    def updated(self, newer: "Origin") -> "Origin":
        """An organism's name is kept over its number."""
        organism = max(newer.organism, self.organism, key=lambda name: (bool(name), not name.startswith(_TAXON)))
        return Origin(organism, newer.former_ids or self.former_ids)


def numbered_taxon(text: str) -> str:
    """Return the first taxon in a cell; in a GAF, a second one is the host's.

    >>> numbered_taxon("taxon:559292|taxon:9606")
    'NCBI taxon 559292'
    """
    return _TAXON + number[0] if (number := _NUMBER.search(text)) else ""


def origin_of_entry(entry: Mapping[str, Sequence[str]]) -> Origin:
    """`entry` has a flat file's lines by their tags."""
    accessions = " ".join(entry["AC"]).replace(";", " ").split()
    return Origin(" ".join(entry["OS"]).removesuffix("."), tuple(accessions[1:]))


def gene_of_entry(entry: Mapping[str, Sequence[str]]) -> str:
    return gene[1].strip() if (gene := _GENE_NAME.search(" ".join(entry["GN"]))) else ""


def origin_of_row(row: Row) -> Origin:
    tag, code = _IN_HEADER.search(row.text("header")), _SPECIES_CODE.fullmatch(row.text("entry_name"))
    organism = _first(row, _ORGANISM_COLUMNS) or (tag and tag[1]) or numbered_taxon(_first(row, _TAXON_COLUMNS))
    return Origin(organism or (code[1] if code else ""))


def taxon_of_row(row: Row) -> str:
    """Return an NCBI id, or nothing: a strain's name has numbers too."""
    return found[1] if (found := _TAXON_ID.fullmatch(_first(row, _TAXON_COLUMNS))) else ""


def name_of_row(row: Row) -> str:
    return next(filter(None, (row.text(column, join="; ") for column in _NAME_COLUMNS)), "")


def gene_of_row(row: Row) -> str:
    """UniProt lists the gene's own name first, and then synonyms and locus tags."""
    return _first(row, _GENE_COLUMNS).partition(" ")[0].rstrip(";,").strip("-")


def _first(row: Row, columns: Sequence[str]) -> str:
    return next(filter(None, (row.text(column, join=" ") for column in columns)), "")
