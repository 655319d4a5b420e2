"""Recognising a table's task, and giving published layouts the canonical column names."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from protassay.core.errors import InputError, listing
from protassay.core.ontology import ASPECTS
from protassay.formats.records import describe_function
from protassay.formats.rows import Row, Table, column_name
from protassay.tasks.go import ANSWER_COLUMNS, HEADINGS
from protassay.tasks.mcq import OPTION_COLUMNS
from protassay.tasks.text import UNIPROT_COMMENTS


@dataclass(frozen=True)
class Layout:
    sequence: str
    answers: tuple[str, ...]
    """A table needs at least one of these."""
    question: tuple[str, ...]
    """Columns that evaluated rows need, and training rows do not."""
    aliases: Mapping[str, tuple[str, ...]]

    def lacks(self, table: Table) -> list[str]:
        columns = {*table.columns}
        columns.update(name for name, others in self.aliases.items() if columns.intersection(others))
        needs = ((self.sequence,), self.answers)
        return [" or ".join(names) for names in needs if names and columns.isdisjoint(names)]


_OBJECT_AS_TEXT = re.compile(r"""\s*\{\s*["']""")
_SEQUENCE = re.compile(r"[\s`]*+(?:[A-Z*\s.-]++|[a-z*\n]++)[\s`]*+")
_HOLDS_SEQUENCE = re.compile(r"[A-Z]{20}|```\s*[A-Z]+\s*```")
_ID_ALIASES = ("protein_id", "entry")
# In the order of recognition: a GO table may well have a description too.
LAYOUTS = {
    "mcq": Layout(
        "seq_fragment",
        ("correct_letter", "correct_ipr"),
        tuple(column for pair in OPTION_COLUMNS for column in pair),
        {"id": ("uid",), "subtask": ("annotation",), "correct_ipr": ("interpro_id",)},
    ),
    "go": Layout(
        "sequence",
        ANSWER_COLUMNS,
        (),
        {
            "id": _ID_ALIASES,
            "go_ids": ("gene_ontology_ids", "gene_ontology_go"),
            **{f"go_{aspect}": (column_name(f"Gene Ontology {name}"),) for aspect, name in ASPECTS.items()},
            "protein_function": ("function_cc",),
            "interpro_formatted": ("interpro",),
            "subcellular_location": ("subcellular_location_cc",),
        },
    ),
    "text": Layout(
        "sequence",
        ("description",),
        (),
        {"id": _ID_ALIASES, "sequence": ("input",), "description": ("output", *UNIPROT_COMMENTS)},
    ),
    "sequences": Layout("sequence", (), (), {"id": (*_ID_ALIASES, "uid"), "sequence": ("seq_fragment", "input")}),
}
KNOWN_COLUMNS = frozenset({"split", "instruction", "metadata", *HEADINGS}).union(
    *(
        {layout.sequence, *layout.answers, *layout.question}.union(*layout.aliases.values())
        for layout in LAYOUTS.values()
    )
)


def map_columns(table: Table, mapping: Mapping[str, str]) -> None:
    for name, theirs in mapping.items():
        if column_name(theirs) in table.columns:
            table.copy_column(column_name(theirs), column_name(name))


def has_sequences(table: Table) -> bool:
    return any(layout.sequence not in layout.lacks(table) for layout in LAYOUTS.values())


def recognise_task(table: Table, *, needs_labels: bool) -> str:
    for task, layout in LAYOUTS.items():
        if not layout.lacks(table) and (layout.answers or not needs_labels):
            return task
    raise InputError(
        f"{table.path}: the columns ({listing(table.columns, 12)}) fit no task; go needs sequence and go_ids, "
        "text needs sequence and description, mcq needs seq_fragment and correct_letter; "
        "map yours with --column NAME=THEIRS"
    )


def conform(table: Table, task: str) -> None:
    """Give a table the task's canonical columns."""
    layout = LAYOUTS[task]
    if missing := layout.lacks(table):
        raise missing_columns(table, task, missing)
    if task == "text" and {"description", "output"}.isdisjoint(table.columns):
        _describe_from_comments(table)
    for name, others in layout.aliases.items():
        present = [other for other in others if other in table.columns]
        if present and name not in table.columns:
            table.copy_column(present[0], name)
    for row in table.rows:
        # Mol-Instructions nests the entities and the split.
        if (nested := _nested_metadata(row)) is not None:
            row.put("metadata", nested.get("annots"))
            row.put("split", row.cells.get("split") or nested.get("split"))


def _nested_metadata(row: Row) -> dict[str, object] | None:
    """Conversions to Parquet and CSV store the object as text, in JSON or as Python prints it."""
    cell = row.cells.get("metadata")
    if isinstance(cell, str) and _OBJECT_AS_TEXT.match(cell):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                if isinstance(nested := read(cell.strip()), dict):
                    return nested
        raise row.error("metadata begins as an object, but cannot be read as one; it may have been cut short")
    return cell if isinstance(cell, dict) else None


def drop_other_instructions(table: Table, notes: list[str]) -> str | None:
    """Mol-Instructions also asks for sequences, and about molecules. Say why a table has no row that is left."""
    if "input" not in table.columns or not {"sequence", "seq_fragment"}.isdisjoint(table.columns) or not table.rows:
        return None
    others = [row for row in table.rows if not _SEQUENCE.fullmatch(str(row.cells.get("input")))]
    designs = {row.number for row in others if _HOLDS_SEQUENCE.search(str(row.cells.get("output")))}
    if len(others) == len(table.rows) and not any(
        _HOLDS_SEQUENCE.search(str(row.cells.get("input"))) for row in others
    ):
        if designs:
            return "its outputs are the sequences, as in protein_design, which is no function task"
        return "its input column holds no protein sequences"
    if designs:
        table.rows = [row for row in table.rows if row.number not in designs]
        notes.append(f"{table.path.name}: {len(designs):,} rows ask for a sequence (protein_design) and are left out.")
    return None


def _describe_from_comments(table: Table) -> None:
    table.columns.append("description")
    for row in table.rows:
        description, reactions = describe_function(*map(row.text, UNIPROT_COMMENTS))
        row.put("description", description)
        row.put("metadata", row.cells.get("metadata") or reactions)


def missing_columns(table: Table, task: str, missing: list[str]) -> InputError:
    return InputError(
        f"{table.path}: the {task} task needs the column {listing(missing)}, and the table has "
        f"{listing(table.columns, 12)}; map yours with --column NAME=THEIRS"
    )
