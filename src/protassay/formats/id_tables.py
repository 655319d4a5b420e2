"""Tables that give GO terms or EC numbers to proteins by id, with their sequences in another file."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.ontology import GO_ID
from protassay.formats.enzymes import EC_COLUMNS
from protassay.formats.files import read_text
from protassay.formats.grids import parse_delimited
from protassay.formats.kinds import EGGNOG, refuse_broken_download
from protassay.formats.rows import Row, Table, column_name, map_columns

_IDS = (
    *("id", "entryid", "entry", "protein_id", "accession", "protein", "target", "query", "query_name"),
    *("gene_product_id", "db_object_id", "geneid"),
)
_TERMS = ("go_ids", "term", "terms", "go_id", "go_term", "go_terms", "gos", "go", "gene_ontology_ids")
_EVIDENCE = ("evidence", "evidence_code", "go_evidence_code", "go_evidence")
_SEQUENCES = ("sequence", "seq_fragment", "seq_full", "protein_sequence", "input")
_BY_ASPECT = re.compile(r"(?:go|gene_ontology)_(?:terms?_)?(?:mf|bp|cc|molecular_f|biological_p|cellular_c)\w*")
_EC_NUMBER = r"(?:EC[: ]?)?[1-7](?:\.(?:n?\d+|-)){3}"
_NO_HEADER = re.compile(rf'\s*"?[^\s,;]+"? *([\t,;]) *"?(?:((?i:{GO_ID.pattern}))|{_EC_NUMBER})')
_COMMENT = re.compile(r'^ *"?#.*', re.MULTILINE)
_COMMENTS_SEARCHED = 100
# eggNOG-mapper 2.0 writes these after the columns that it names.
_EGGNOG_UNNAMED = ("tax_scope", "eggNOG_OGs", "best_OG", "COG_category", "Description")


def is_id_table(head: str, mapping: Mapping[str, str]) -> bool:
    if re.search("[A-Z]{30}", head) or head.lstrip().startswith(("{", "[")):
        return False
    if EGGNOG.fits(head) or _NO_HEADER.match(_COMMENT.sub("", head)):
        return True
    for line in head.split("\n", 30)[:30]:
        names = _names_in(line)
        names |= {name for name, theirs in mapping.items() if column_name(theirs) in names}
        if len(names) > 1 and any(map(_names_labels, names)):
            return names.isdisjoint(_SEQUENCES)
    return False


def _names_labels(column: str) -> bool:
    return column in _TERMS or column in EC_COLUMNS or bool(_BY_ASPECT.fullmatch(column))


def read_id_table(path: Path, mapping: Mapping[str, str]) -> Table:
    """Return a table with `id`, and `go_ids` or a column of EC numbers. It has `evidence` if the file states any."""
    refuse_broken_download(text := read_text(path), path)
    expected = {*_IDS, *_TERMS, *EC_COLUMNS, *map(column_name, mapping.values())}
    text = _without_comments(text, expected)
    expected.update(filter(_names_labels, _names_in(text.lstrip().partition("\n")[0])))
    table = _headerless(text, path) or parse_delimited(text, path, expected)
    map_columns(table, mapping)
    for names in (_IDS, _TERMS, _EVIDENCE):
        if (found := next((name for name in names if name in table.columns), names[0])) != names[0]:
            table.copy_column(found, names[0])
    if "go_ids" not in table.columns and (aspects := list(filter(_BY_ASPECT.fullmatch, table.columns))):
        table.add_column("go_ids", [" ".join(row.text(name) for name in aspects) for row in table.rows])
        table.taken_from["go_ids"] = aspects
    if not any(map(_names_labels, table.columns)):
        there = listing(table.columns, 12)
        raise InputError(f"{path}: expected a column of ids, and one of GO terms or EC numbers; it has {there}")
    if "id" not in table.columns:
        table.copy_column(next(name for name in table.columns if not name.startswith("#")), "id")
    return table


def _without_comments(text: str, expected: set[str]) -> str:
    """Blank the comments. One of them may be the header, and then all that stands above it is a preamble."""
    if not _COMMENT.match(text.lstrip()):
        return _COMMENT.sub("", text)
    for comment in islice(_COMMENT.finditer(text), _COMMENTS_SEARCHED):
        header = comment[0].replace('"', "").lstrip("# ").rstrip("\t,; ")
        below = text[comment.end() : comment.end() + 100_000]
        first_row = _COMMENT.sub("", below).lstrip("\n").partition("\n")[0]
        names, cells = _names_in(header), _names_in(first_row)
        if len(names) > 1 and any(_names_labels(name) or name in expected for name in names) and not cells & expected:
            if EGGNOG.fits(text) and first_row.count("\t") - header.count("\t") == len(_EGGNOG_UNNAMED):
                header = "\t".join([header, *_EGGNOG_UNNAMED])
            return "\n" * text.count("\n", 0, comment.start()) + header + _COMMENT.sub("", text[comment.end() :])
        if cells & expected:
            break
    return _COMMENT.sub("", text)


def _names_in(line: str) -> set[str]:
    return {column_name(cell) for cell in re.split(r"[\t,;]", line[:2000])} - {""}


def _headerless(text: str, path: Path) -> Table | None:
    if not (first := _NO_HEADER.match(text)):
        return None
    column, rows = "go_ids" if first[2] else "ec_number", []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip(" \t,;"):
            protein, _, labels = line.replace('"', "").partition(first[1])
            rows.append(row := Row(path, number, {"id": protein, column: labels}))
            if re.search(r"(?:[\t,;|]0?|/\d+)\.\d+\s*$", labels):
                raise row.error("holds a score, as a prediction does; expected only known labels")
    return Table(path, ["id", column], rows, {"id": "id", column: column})
