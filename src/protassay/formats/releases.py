"""The public databases' releases by name, such as `go@2023-01-01`, and their official addresses."""

import os
import re
import shutil
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.formats.downloads import Download, NotOnServerError, download, record_path, recorded, refuse_foreign
from protassay.formats.files import file_digest, replacing
from protassay.formats.stored import write_stored

_DATE, _NUMBER = r"\d{4}-\d\d-\d\d", r"\d+"
_GO, _GO_ARCHIVE = "current.geneontology.org", "release.geneontology.org/{release}"
_GOA, _INTERPRO = "ftp.ebi.ac.uk/pub/databases/GO/goa", "ftp.ebi.ac.uk/pub/databases/interpro"
_UNIPROT = "ftp.uniprot.org/pub/databases/uniprot"
_GO_SOURCE = "raw.githubusercontent.com/geneontology/go-ontology/master/src"
_GOA_SPECIES = "human mouse rat zebrafish fly worm yeast arabidopsis dicty chicken cow dog pig"
# GO now has a file for each organism, named by UniProt's code, where it had one for each database.
_FIRST_GO_BY_ORGANISM = "2026-06-19"
_MODEL_ORGANISMS = {
    "sgd": "YEAST",
    "pombase": "SCHPO",
    "mgi": "MOUSE",
    "rgd": "RAT",
    "zfin": "DANRE",
    "fb": "DROME",
    "wb": "CAEEL",
    "tair": "ARATH",
    "dictybase": "DICDI",
    "ecocyc": "ECOLI",
    "xenbase": "XENLA XENTR",
    "cgd": "CANAL CANCO CANDC CANGB CANPA CANTI CLALU DEBHA LODEL PICGU",
}


@dataclass(frozen=True)
class Database:
    title: str
    licence: str
    files: Mapping[str, tuple[str, str]]
    """By name, each file's address in the current release and in the archive."""
    release: str = ""
    """A pattern; empty where no archive is kept."""
    example: str = ""
    earlier: Mapping[str, str] = field(default_factory=dict)
    """By name, each file's address in the archive before its files were renamed."""
    renamed_in: str = ""
    """The first release with today's names, if that is known."""


DATABASES = {
    "go": Database(
        "The Gene Ontology",
        "CC BY 4.0",
        {"go-basic.obo": (f"{_GO}/ontology/go-basic.obo", f"{_GO_ARCHIVE}/ontology/go-basic.obo")},
        _DATE,
        "2023-01-01",
    ),
    "go-taxon": Database(
        "The Gene Ontology's list of taxon constraints",
        "CC BY 4.0",
        {
            name: (f"{_GO_SOURCE}/{folder}/{name}", "")
            for folder, names in (
                ("taxon_constraints", ("only_in_taxon.tsv", "never_in_taxon.tsv")),
                ("ontology/imports", ("ncbitaxon_import.obo", "go-taxon-groupings.obo")),
            )
            for name in names
        },
    ),
    "swissprot": Database(
        "UniProtKB/Swiss-Prot",
        "CC BY 4.0",
        {
            "uniprot_sprot.dat.gz": (
                f"{_UNIPROT}/current_release/knowledgebase/complete/uniprot_sprot.dat.gz",
                f"{_UNIPROT}/previous_releases/release-{{release}}/knowledgebase/uniprot_sprot-only{{release}}.tar.gz",
            )
        },
        r"\d{4}_\d\d",
        "2023_01",
    ),
    "interpro": Database(
        "InterPro",
        "CC0 1.0",
        {
            name: (f"{_INTERPRO}/current_release/{name}", f"{_INTERPRO}/releases/{{release}}/{name}")
            for name in ("entry.list", "ParentChildTreeFile.txt")
        },
        r"\d+\.\d",
        "94.0",
    ),
    "enzyme": Database(
        "ENZYME",
        "CC BY 4.0",
        {name: (f"ftp.expasy.org/databases/enzyme/{name}", "") for name in ("enzyme.dat", "enzclass.txt")},
    ),
    **{
        f"goa-{name}": Database(
            "UniProt-GOA",
            "CC BY 4.0",
            {
                f"goa_{name}.gaf.gz": (
                    f"{_GOA}/{name.upper()}/goa_{name}.gaf.gz",
                    f"{_GOA}/old/{name.upper()}/goa_{name}.gaf.{{release}}.gz",
                )
            },
            _NUMBER,
            "128",
            {f"goa_{name}.gaf.gz": f"{_GOA}/old/{name.upper()}/gene_association.goa_{name}.{{release}}.gz"},
            # Each species numbers its own releases.
            "158" if name == "human" else "",
        )
        for name in _GOA_SPECIES.split()
    },
    **{
        name: Database(
            "The Gene Ontology Consortium's annotations",
            "CC BY 4.0",
            {
                f"{name}{f'-{code}' if ' ' in codes else ''}.gaf.gz": (
                    f"{_GO}/annotations/gaf/{code}-mod.gaf.gz",
                    f"{_GO_ARCHIVE}/annotations/gaf/{code}-mod.gaf.gz",
                )
                for code in codes.split()
            },
            _DATE,
            "2023-01-01",
            {f"{name}.gaf.gz": f"{_GO_ARCHIVE}/annotations/{name}.gaf.gz"},
            _FIRST_GO_BY_ORGANISM,
        )
        for name, codes in _MODEL_ORGANISMS.items()
    },
}


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    """Empty for the current one."""

    @classmethod
    def parse(cls, text: str) -> "Release":
        """Read NAME[@RELEASE].

        >>> Release.parse("GOA_human@current"), Release.parse("go@2023-01-01").version
        (Release(name='goa-human', version=''), '2023-01-01')
        """
        name, _, version = text.strip().partition("@")
        name, version = _spelled(name), "" if version.lower() in ("current", "latest") else version
        if not (database := DATABASES.get(name)):
            raise InputError(f'"{excerpt(text)}" names no database; expected one of {", ".join(DATABASES)}')
        if version and not database.release:
            raise InputError(f"{excerpt(text)}: {database.title} offers only its current release; leave out the @")
        if version and not re.fullmatch(database.release, version, re.ASCII):
            raise InputError(f"{excerpt(text)}: expected a release such as {name}@{database.example}")
        return cls(name, version)

    def fetch(self, folder: Path) -> dict[Path, Download]:
        first, *others = self._layouts()
        try:
            return self._fetch(first, folder)
        except NotOnServerError as absent:
            for layout in others:
                with suppress(NotOnServerError):
                    return self._fetch(layout, folder)
            raise absent from None

    def _layouts(self) -> list[Mapping[str, str]]:
        """Return the files' addresses by name, or two sets of them if it is not known which this release has."""
        database = DATABASES[self.name]
        today = {name: archived if self.version else current for name, (current, archived) in database.files.items()}
        if not (self.version and database.earlier):
            return [today]
        if not database.renamed_in:
            return [today, database.earlier]
        # Padded, numbers sort as dates do.
        return [database.earlier if self.version.zfill(10) < database.renamed_in.zfill(10) else today]

    def _fetch(self, places: Mapping[str, str], folder: Path) -> dict[Path, Download]:
        """A named release is part of each file's name, so that an old and a new one can share a folder."""
        paths = {
            name: folder / (name.replace(".", f"_{self.version}.", 1) if self.version else name) for name in places
        }
        for path in paths.values():
            refuse_foreign(path)
        fetched = {}
        for name, path in paths.items():
            url = _address(places[name].format(release=self.version))
            is_packed = url.endswith(".tar.gz")
            fetched[path] = _unpack(url, name, path) if is_packed else download(url, path, may_change=not self.version)
        return fetched


def names_release(text: str) -> bool:
    """A file of that name comes first."""
    name, at, _ = text.partition("@")
    return bool(at) and _spelled(name) in DATABASES and not Path(text).exists()


def _spelled(name: str) -> str:
    return name.lower().replace("_", "-").replace("swiss-prot", "swissprot")


def _address(place: str) -> str:
    mirror = os.environ.get("PROTASSAY_MIRROR")
    return f"{mirror.rstrip('/')}/{place}" if mirror else f"https://{place}"


def _unpack(url: str, member: str, path: Path) -> Download:
    """Keep one file of an archive. The record gives the archive's address and the file's digest."""
    if (kept := recorded(path)) and kept.url == url:
        return kept
    archive = path.with_name(url.rpartition("/")[2])
    record = download(url, archive)
    try:
        with tarfile.open(archive, "r|gz") as opened, replacing(path) as temporary, temporary.open("wb") as file:
            wanted = next((each for each in opened if each.isfile() and Path(each.name).name == member), None)
            if not wanted or not (content := opened.extractfile(wanted)):
                raise tarfile.TarError(f"it holds no {member}")
            shutil.copyfileobj(content, file)
    except tarfile.TarError as error:
        raise InputError(f"{archive}: cannot be unpacked: {error}; delete it to download it again") from None
    record = record.model_copy(update={"sha256": file_digest(path), "bytes": path.stat().st_size})
    write_stored(record_path(path), record)
    archive.unlink()
    record_path(archive).unlink()
    return record
