"""What a FASTA header says about its protein, in the form of UniProt, NCBI, Ensembl, the PDB, Prokka or Bakta."""

import re
from typing import NamedTuple

from protassay.formats.enzymes import cited_ec_numbers

_UNIPROT_TAG = re.compile(r"(?:^|\s)(OS|OX|GN|PE|SV)=")
_NCBI_TAG = re.compile(r"\[(\w+)=((?:[^\[\]]|\[[^\[\]]*\])*+)\]")
_ENTRY_NAME = re.compile(r"^[A-Z0-9]{1,10}_[A-Z0-9]{3,5}\s+|^MULTISPECIES:\s*")
_ORGANISM = re.compile(r"\s\[(?:[A-Z][a-z]{3}|[A-Z][a-z]+ |uncultured )[^\[\]]*\]$")
_ENSEMBL = re.compile(r"pep(?::\w+)? \w+:")
_UNIREF = re.compile(r"(.*?) n=\d+ Tax=.*?(?:TaxID=(\d+).*)?")
_PDB = re.compile(r"mol:protein length:\d+\s+")
_RECOMMENDED = re.compile(r"(?:RecName|SubName): Full=([^;]+)")
# NCBI's nr joins the headers of equal sequences.
_NEXT_HEADER = re.compile(r"\x01|(?<=\]) ?>")
_CROSS_REFERENCES = re.compile(r"(?:\w+:[^\s,]+,? ?)*")
_BEFORE_AN_EC_NUMBER = re.compile(r"(?i)\bEC(?:_number)?[:=] ?|^(?=[\d.n-]+~~~)")
# Positions and scores, which are no name.
_GENE_FINDER = re.compile(r"^#|\w=\S")


class Header(NamedTuple):
    """Each field is empty where the header does not say."""

    name: str = ""
    gene: str = ""
    taxon: str = ""
    """An NCBI id."""
    ec: tuple[str, ...] = ()


def read_header(header: str) -> Header:
    """Read a header that begins with the id.

    >>> read_header("sp|P13738|NHAA_ECOLI Antiporter NhaA OS=Escherichia coli OX=83333 GN=nhaA PE=1")
    Header(name='Antiporter NhaA', gene='nhaA', taxon='83333', ec=())
    >>> read_header("WP_1.1 MULTISPECIES: DNA gyrase subunit A [Bacillus]").name
    'DNA gyrase subunit A'
    >>> read_header("lcl|NC_1 [gene=thrL] [protein=thr operon leader peptide] [location=190..255]")
    Header(name='thr operon leader peptide', gene='thrL', taxon='', ec=())
    """
    text = _NEXT_HEADER.split(after_id(header), maxsplit=1)[0]
    return _read_names(text)._replace(ec=tuple(sorted(cited_ec_numbers(_BEFORE_AN_EC_NUMBER.sub(" EC ", text)))))


def after_id(header: str) -> str:
    return "".join(header.split(maxsplit=1)[1:])


def _read_names(text: str) -> Header:
    if "~~~" in text:
        return _between_tildes([field.strip() for field in text.split("~~~")])
    if recommended := _RECOMMENDED.search(text):
        return Header(_ORGANISM.sub("", recommended[1]).strip(), "", "")
    if cluster := _UNIREF.fullmatch(text):
        return Header(cluster[1], "", cluster[2] or "")
    if bracketed := dict(_NCBI_TAG.findall(text)):
        name, taxon = bracketed.get("protein", _NCBI_TAG.sub("", text).strip()), bracketed.get("taxid", "")
        return Header(name, bracketed.get("gene", ""), taxon if taxon.isdecimal() else "")
    if _ENSEMBL.match(text):
        symbol, name = re.search(r" gene_symbol:(\S+)", text), text.partition(" description:")[2]
        return Header(name.partition(" [Source:")[0], symbol[1] if symbol else "", "")
    name, *rest = _UNIPROT_TAG.split(text)
    tags = {tag: value.split()[0] for tag, value in zip(rest[::2], rest[1::2], strict=True) if value.strip()}
    taxon = tags.get("OX", "")
    name = "" if _GENE_FINDER.search(name) else _ORGANISM.sub("", _ENTRY_NAME.sub("", _PDB.sub("", name)))
    return Header(name, tags.get("GN", ""), taxon if taxon.isdecimal() else "")


def _between_tildes(fields: list[str]) -> Header:
    """Prokka has EC~~~gene~~~product~~~COG. Bakta has gene~~~product~~~references, after three thresholds or none."""
    if len(fields) == 6:
        gene, product = fields[3:5]
    elif len(fields) == 2 or (len(fields) == 3 and _CROSS_REFERENCES.fullmatch(fields[2])):
        gene, product = fields[:2]
    else:
        gene, product = fields[1:3]
    return Header(product, gene, "")
