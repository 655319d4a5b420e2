"""Telling what a text file is from how it begins."""

import re
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError


class Kind(NamedTuple):
    name: str
    start: re.Pattern[str]
    use: str

    def fits(self, text: str) -> bool:
        return bool(self.start.search(text, 0, 50_000))


_FOR_KB = "`protassay kb build` reads it"
FASTA = Kind("FASTA", re.compile(r"\A(?:\s*+[#;].*+)*+\s*+>"), "`protassay search`, `audit` and `split` read it")
FLAT_FILE = Kind("a UniProt flat file", re.compile(r"\A\s*ID   \S"), _FOR_KB)
GAF = Kind(
    "a GO annotation file (GAF)",
    re.compile(r'(?m)^"?! ?gaf-version|\A(?:"?!.*\n|\n)*+(?:[^\t\n]*\t){4}GO:\d{7}\t[^\t\n]*\t[A-Z]{2,3}\t'),
    f"{_FOR_KB}, beside the proteins' FASTA",
)
INTERPROSCAN = Kind(
    "InterProScan output",
    re.compile(
        r'(?m)^[^\t\n]+\t"?[0-9a-fA-F]{32}"?\t"?\d+"?\t(?:[^\t\n]*\t){3}"?\d+"?\t"?\d+"?\t'
        # With commas or semicolons it is not read, but can be named.
        r'|\A[^,;\n]+[,;]"?[0-9a-fA-F]{32}"?[,;]"?\d+"?[,;]'
    ),
    "`protassay kb build` and `mcq build --fasta` read it",
)
EGGNOG = Kind("eggNOG-mapper output", re.compile(r"(?m)^#query(?:_name)?\tseed_"), f"{_FOR_KB}, beside the FASTA")
OBO = Kind("an ontology (OBO)", re.compile(r"\A\s*(?:format-version:|\[Term\])"), "give it as --ontology")
_GENBANK = Kind("a GenBank file", re.compile(r"\A\s*LOCUS {3}"), "export its proteins as FASTA")
_KINDS = (FASTA, FLAT_FILE, GAF, INTERPROSCAN, EGGNOG, OBO, _GENBANK)


BROKEN_OFF = "Error encountered when streaming data"
# At the end of a line, since a reply or a description may quote it.
_BROKEN_OFF_LINE = re.compile(rf"{BROKEN_OFF}(?:\.? Please try again later)?[. \t,;]*(?:[\r\n>]|\Z)")


def refuse_broken_download(text: str, path: Path, first_line: int = 1) -> None:
    """UniProt can end a download with a line of complaint, and still report success."""
    if BROKEN_OFF in text and (found := _BROKEN_OFF_LINE.search(text)):
        line = first_line + text.count("\n", 0, found.start())
        raise InputError(
            f'{path}, line {line}: UniProt broke this download off ("{BROKEN_OFF}"), so the file is incomplete; '
            "download it again"
        )


def refuse_other_kinds(head: str, path: Path, expected: str) -> None:
    if kind := next((kind for kind in _KINDS if kind.fits(head)), None):
        raise InputError(f"{path}: is {kind.name}, not {expected}; {kind.use}")
