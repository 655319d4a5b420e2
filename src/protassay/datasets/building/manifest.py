"""The manifest beside a built table: its sources, and what was lost at each step."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.formats.downloads import recorded
from protassay.formats.files import file_digest, read_head
from protassay.formats.hub import pinned
from protassay.formats.kinds import FLAT_FILE, GAF, INTERPROSCAN
from protassay.formats.rows import Table
from protassay.formats.stored import manifest_path, read_stored, write_stored

BUILD_FORMAT = 1
_UNIPROT = "UniProt", "CC BY 4.0"
ONTOLOGY_CREDIT = "The Gene Ontology Consortium", "CC BY 4.0"
_CREDITS = {
    FLAT_FILE.start: _UNIPROT,
    GAF.start: ("The Gene Ontology Consortium and its member databases", "CC BY 4.0"),
    INTERPROSCAN.start: ("InterPro", "CC0 1.0"),
    re.compile(r'\A\s*>(?:sp|tr)\||\A"?Entry"?[\t,;].*Entry.[Nn]ame'): _UNIPROT,
}
_GAF_DATE = re.compile(r"(?im)^! ?(?:date[ -]generated|date|generated): *(\d{4})-?(\d\d)-?(\d\d)")


class SourceFile(BaseModel, frozen=True):
    role: str
    """`new`, `old` (given with `--since`) or `ontology`."""
    name: str
    sha256: str
    date: str | None = None
    url: str | None = None
    """Known for what `data fetch` downloaded."""
    credit: str | None = None
    licence: str | None = None
    """Known where the format says whose file it is."""


class Step(BaseModel, frozen=True):
    role: str
    unit: str
    step: str
    lost: int
    left: int


class BuiltTable(BaseModel, frozen=True):
    """What `data_build` made, field for field as in its manifest."""

    format: int
    version: str
    task: str
    evidence: str
    ontology: str | None
    sources: list[SourceFile]
    steps: list[Step]
    rows: int
    splits: dict[str, int]
    gains: dict[str, dict[str, int]] | None
    """For GO terms split by date, how many proteins gain in each setting and aspect."""
    newest_old_paper: int | None = None
    """The highest PubMed id in the old files, if the sources tell which papers are new."""
    new_papers: bool = False
    """Whether only gains that cite a later paper were kept."""
    sha256: str = ""
    """Of the table's file."""
    later_splits: list[dict[str, str | int | float]] = []
    """The options of each `split` that the table has been through."""
    notes: list[str]

    @property
    def evidence_kept(self) -> str:
        """Earlier releases stored the evidence that was asked for, even if no source stated any."""
        return self.evidence if any(step.unit != "proteins" for step in self.steps) else "all"

    @property
    def has_old_sources(self) -> bool:
        return any(each.role == "old" for each in self.sources)

    @property
    def is_split_by_date(self) -> bool:
        return self.has_old_sources and all(each["method"] == "purge" for each in self.later_splits)


def describe_source(role: str, source: Path | Table) -> SourceFile:
    if isinstance(source, Table):
        cells = json.dumps([row.as_read for row in source.rows], default=str, sort_keys=True)
        return SourceFile(role=role, name=str(source), sha256=hashlib.sha256(cells.encode()).hexdigest())
    if source.is_dir():
        files = (path for path in sorted(source.rglob("*")) if path.is_file())
        digests = json.dumps({path.relative_to(source).as_posix(): file_digest(path) for path in files})
        return SourceFile(role=role, name=pinned(source), sha256=hashlib.sha256(digests.encode()).hexdigest())
    if source.exists() and not source.is_file():
        raise InputError(f"{source} is not a plain file, so it has no digest; save it first")
    head, download = read_head(source), recorded(source)
    credit, licence = next((found for start, found in _CREDITS.items() if start.search(head)), (None, None))
    return SourceFile(
        role=role,
        name=pinned(source),
        sha256=download.sha256 if download else file_digest(source),
        date="-".join(date.groups()) if (date := _GAF_DATE.search(head)) else None,
        url=download.url if download else None,
        credit=credit,
        licence=licence,
    )


def write_manifest(table: Path, built: BuiltTable) -> BuiltTable:
    built = built.model_copy(update={"sha256": file_digest(table)})
    write_stored(manifest_path(table), built)
    return built


def carry_through_split(
    source: Path, table: Path, splits: Sequence[str], options: dict[str, str | int | float]
) -> list[str]:
    """Give the output of `split` its input's manifest, and return notes."""
    if not (built := manifest_of(source)):
        return []
    undoes_dates = built.is_split_by_date and options["method"] != "purge"
    changes = {"splits": dict(Counter(splits)), "later_splits": [*built.later_splits, options]}
    write_manifest(table, built.model_copy(update=changes))
    return (
        ["The table was split by date, which this split undoes; --method purge keeps its test rows."]
        if undoes_dates
        else []
    )


def manifest_of(table: Path) -> BuiltTable | None:
    """Return a table's manifest, if `data build` wrote one and the table is unchanged."""
    path = manifest_path(table)
    # A table of questions has a manifest of another kind under the same name.
    if not (table.is_file() and path.is_file() and b'"steps"' in path.read_bytes()):
        return None
    built = read_stored(path, BuiltTable, BUILD_FORMAT, "a built table")
    return built if built.sha256 == file_digest(table) else None
