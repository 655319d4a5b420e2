"""GO's taxon constraints, and the small taxonomy that they refer to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.ontology import GO_ID
from protassay.formats.cache import cache_folder
from protassay.formats.files import COMPRESSED_SUFFIXES, numbered_lines, read_text
from protassay.formats.releases import DATABASES, Release

_DATABASE = "go-taxon"
_FILES = DATABASES[_DATABASE].files
# A union is NCBITaxon_Union:0000004 in one file and NCBITaxon:Union_0000004 in another.
_TAXON = re.compile(r"NCBITaxon[:_](Union)?[:_]?(\d+)")
_TYPED_ID = re.compile(r"(?:ncbi)?(?:taxon|taxid|txid|ox)?[:=_ ]*0*(\d+)", re.IGNORECASE)
_TAG = re.compile(r"^[ \t]*(id|name|alt_id|is_a|union_of|synonym):[ \t]*(.*)", re.MULTILINE)
_SYNONYM = re.compile(r'"(.*)" (\w+)')
_LACKS = "GO's small taxonomy lacks"
NAME_AN_ANCESTOR = "name an ancestor with --taxon, such as its genus, its family, or bacteria"


class TaxonConstraints:
    """Taxa are NCBI ids as text. A union of taxa, such as Prokaryota, counts as a parent of each."""

    def __init__(self, folder: Path) -> None:
        only_in, never_in, *taxonomies = (_find(folder, name) for name in _FILES)
        self.names: dict[str, str] = {}
        self._parents: defaultdict[str, set[str]] = defaultdict(set)
        self._merged: dict[str, str] = {}
        self._exact: defaultdict[str, set[str]] = defaultdict(set)
        self._loose: defaultdict[str, set[str]] = defaultdict(set)
        for path in taxonomies:
            self._read_taxonomy(path)
        self._only_in, self._never_in = (list(self._read_rules(path)) for path in (only_in, never_in))

    @classmethod
    def downloaded(cls) -> "TaxonConstraints":
        folder = cache_folder() / "downloads" / _DATABASE
        if not all((folder / name).exists() for name in _FILES):
            Release(_DATABASE, "").fetch(folder)
        return cls(folder)

    def taxon(self, text: str) -> str:
        """Return the id of the taxon with this id or name."""
        if typed := _TYPED_ID.fullmatch(text.strip()):
            if not (found := self.known(typed[1])):
                raise InputError(f"{_LACKS} the taxon {excerpt(typed[1])}; {NAME_AN_ANCESTOR}")
            return found
        if not (meant := self._exact.get(_spelled(text)) or self._loose.get(_spelled(text))):
            raise InputError(f'{_LACKS} the name "{excerpt(text)}"; {NAME_AN_ANCESTOR}')
        if len(meant) > 1:
            raise InputError(
                f'--taxon "{excerpt(text)}" may mean {listing(sorted(map(self.title, meant)))}; give an id'
            )
        return min(meant)

    def known(self, taxon: str) -> str | None:
        """Return the id that a taxon has today, if the taxonomy holds it."""
        return taxon if taxon in self.names else self._merged.get(taxon)

    def title(self, taxon: str) -> str:
        return f"{self.names[taxon]} ({taxon})"

    def is_within(self, taxon: str, group: str) -> bool:
        return group in self._lineage(taxon)

    def forbidden(self, taxon: str) -> set[str]:
        """Return the GO ids whose own rules allow them in no organism of this taxon.

        So a term that is only in cyanobacteria stays possible for a user who could say no more than "bacteria".
        """
        lineage = self._lineage(taxon)
        overlapping = set().union(*(above for other in self.names if taxon in (above := self._lineage(other))))
        return {term for term, other in self._only_in if other not in overlapping} | {
            term for term, other in self._never_in if other in lineage
        }

    def _lineage(self, taxon: str) -> set[str]:
        lineage, waiting = set(), {taxon}
        while waiting:
            lineage |= waiting
            waiting = {parent for each in waiting for parent in self._parents.get(each, ())} - lineage
        return lineage

    def _read_taxonomy(self, path: Path) -> None:
        if not (stanzas := read_text(path).split("[Term]")[1:]):
            raise InputError(f"{path}: holds no [Term]; expected taxa in OBO format")
        for stanza in stanzas:
            taxon = ""
            for tag, value in _TAG.findall(stanza.partition("[Typedef]")[0]):
                other = _taxon_in(value)
                if tag == "id":
                    taxon = other
                elif tag == "is_a" and other:
                    self._parents[taxon].add(other)
                elif tag == "union_of":
                    self._parents[other].add(taxon)
                elif tag == "alt_id":
                    self._merged[other] = taxon
                elif tag == "name" and taxon.isdecimal():
                    self.names[taxon] = value.partition("<")[0].strip()
                    self._exact[_spelled(self.names[taxon])].add(taxon)
                elif tag == "synonym" and taxon.isdecimal() and (synonym := _SYNONYM.match(value)):
                    self._loose[_spelled(synonym[1])].add(taxon)

    def _read_rules(self, path: Path) -> Iterator[tuple[str, str]]:
        unions, has_header = set().union(*self._parents.values()), False
        for number, line in numbered_lines(path):
            term, taxon = GO_ID.search(line), _taxon_in(line)
            if term and taxon:
                if not (taxon.isdecimal() or taxon in unions):
                    raise InputError(f"{path}, line {number}: names a union of taxa that the OBO files beside it lack")
                yield term[0], self._merged.get(taxon, taxon)
            elif term or taxon:
                raise InputError(
                    f'{path}, line {number}: holds "{excerpt(line)}"; expected a GO id and an NCBITaxon id'
                )
            has_header = has_header or bool(term) or "defined_class" in line.lower()
        if not has_header:
            raise InputError(f"{path}: holds no constraints; expected a GO id and an NCBITaxon id on each line")


def _taxon_in(text: str) -> str:
    return "".join(found.groups("")) if (found := _TAXON.search(text)) else ""


def _spelled(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _find(folder: Path, name: str) -> Path:
    for suffix in ("", *COMPRESSED_SUFFIXES):
        if (path := folder / f"{name}{suffix}").is_file():
            return path
    raise InputError(f"{folder}: holds no {name}; `protassay data fetch {_DATABASE}` gets the files for --constraints")
