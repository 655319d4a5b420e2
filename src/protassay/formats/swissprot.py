"""UniProtKB flat files, in the syntax before 2014 and since."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.ontology import GO_ID
from protassay.formats.enzymes import cited_ec_numbers
from protassay.formats.files import numbered_lines
from protassay.formats.kinds import refuse_broken_download
from protassay.formats.origins import gene_of_entry, origin_of_entry
from protassay.formats.records import EvidenceFilter, Record, coded, describe_function
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence

_READ_TAGS = ("ID", "AC", "DE", "GN", "OS", "CC", "DR", "  ")
_FULL_NAME = re.compile(r"(?:Full=|^(?!\w+Name:))([^;{]+)")


def read_swissprot(path: Path, evidence: EvidenceFilter) -> Iterator[Record]:
    entry: defaultdict[str, list[str]] = defaultdict(list)
    start = 0
    for number, line in numbered_lines(path):
        refuse_broken_download(line, path, number)
        tag = line[:2]
        if tag == "//" and entry:
            yield _record(Row(path, start, {"sequence": "".join(entry["  "])}), entry, evidence)
            entry.clear()
        elif tag in _READ_TAGS and line.strip():
            if tag == "ID" and entry:
                break
            start = start if entry else number
            entry[tag].append(line[2:].strip())
    if entry:
        raise InputError(f'{path}, line {start}: this entry does not end in "//"; the file may be cut short')


def _record(row: Row, entry: Mapping[str, Sequence[str]], evidence: EvidenceFilter) -> Record:
    if not entry["AC"]:
        raise row.error("the entry has no AC line")
    go, interpro = [], {}
    for line in entry["DR"]:
        database, *fields = line.removesuffix(".").split("; ")
        if database == "GO" and len(fields) > 2 and GO_ID.fullmatch(fields[0]):
            if evidence.keeps(code := fields[-1].partition(":")[0]):
                go.append((fields[0], code))
        elif database == "InterPro" and len(fields) > 1:
            interpro[fields[0]] = fields[1]
    # Lines are also wrapped after the hyphen inside a word.
    comments = (
        re.sub(r"(?<=\S-)\n", "", "\n".join(entry["CC"]).partition("\n-----")[0]).replace("\n", " ").split("-!- ")
    )
    function, catalysis = (
        " ".join(comment for comment in comments if comment.startswith(topic))
        for topic in ("FUNCTION:", "CATALYTIC ACTIVITY:")
    )
    name = _FULL_NAME.search(entry["DE"][0]) if entry["DE"] else None
    return Record(
        entry["AC"][0].partition(";")[0],
        read_sequence(row, "sequence"),
        name[1].strip() if name else "",
        "",
        *describe_function(evidence.supported(function), evidence.supported(catalysis)),
        frozenset(term for term, _ in go),
        interpro,
        cited_ec_numbers(" ".join([*entry["DE"], catalysis])),
        gene_of_entry(entry),
        origin_of_entry(entry),
        coded(go),
    )
