"""Recognising a table's task, and giving published layouts the canonical column names."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from protassay.core.errors import InputError, excerpt, listing
from protassay.datasets.label_layouts import flag_columns
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import NOT_GIVEN
from protassay.tasks.parts import Parts
from protassay.tasks.registry import SEQUENCES, TASKS, parts_of
from protassay.tasks.task import AnyTask, PlainSequences, TaskOptions, TaskRows

_OBJECT_AS_TEXT = re.compile(r"""\s*\{\s*["']""")
_SEQUENCE = re.compile(r"[\s`]*+(?:[A-Z*\s.-]++|[a-z*\n]++)[\s`]*+")
_HOLDS_SEQUENCE = re.compile(r"[A-Z]{20}|```\s*[A-Z]+\s*```")


def _readable() -> dict[str, Parts]:
    return {**TASKS, PlainSequences.name: SEQUENCES}


def every_form() -> list[type[AnyTask]]:
    return [form for parts in _readable().values() for form in parts.forms]


def known_columns() -> set[str]:
    """Return the names that mark a header. The aliases of partners, such as seq1, are too often the ids of rows."""
    layouts = [task.layout for task in every_form()]
    return {"split"}.union(*(each.sequences if each.partner else each.names for each in layouts))


def task_named(name: str, *, needs_labels: bool) -> Parts:
    tasks = TASKS if needs_labels else _readable()
    if name not in tasks:
        raise InputError(f'--task is "{excerpt(name)}"; expected {" or ".join(TASKS)}')
    return tasks[name]


def has_sequences(table: Table) -> bool:
    layouts = (task.layout for task in every_form())
    return any(each.fits(table) if each.partner else each.sequence not in each.lacks(table) for each in layouts)


def recognise_task(tables: Sequence[Table], among: Sequence[type[AnyTask]], *, needs_labels: bool) -> type[AnyTask]:
    table, columns = tables[0], {column for each in tables for column in each.columns}
    if fitting := [task for task in among if task.layout.fits(table) and (task.layout.answers or not needs_labels)]:
        # Labelled fragments can train a task that asks with options, but are themselves asked without.
        askable = (task for task in fitting if not task.layout.question or columns.intersection(task.layout.question))
        return next(askable, fitting[0]) if needs_labels else fitting[0]
    for task in among:
        if not task.layout.lacks(table) and (cause := task.layout.misfit(table)):
            raise InputError(f"{table.path}: {cause}")
    if len({task.name for task in among}) == 1:
        # A task that the user named is taken at their word, if the columns allow it.
        lacking = {task: task.layout.lacks(table) for task in among}
        if not lacking[closest := min(among, key=lambda task: len(lacking[task]))]:
            return closest
        raise missing_columns(table, closest, lacking.pop(closest), *lacking.values())
    layouts = ((name, parts.task.layout) for name, parts in TASKS.items())
    needs = (
        f"{name} needs {', '.join([*each.sequences, *each.required])} and {each.answers[0]}" for name, each in layouts
    )
    raise InputError(
        f"{table.path}: the columns ({listing(table.columns, 12)}) fit no task; {', '.join(needs)}; "
        f"map yours with --column NAME=THEIRS{_other_remedy(table)}"
    )


def _other_remedy(table: Table) -> str:
    if _sequence_alone_lacking(table):
        return "; give the sequences with --sequences FASTA, though `score --no-baselines` needs no sequence"
    if len(flags := flag_columns(table)) > 1:
        classes = excerpt(",".join(map(table.spelling, flags)), 400)
        return f'; if these columns of 0 and 1 are the classes, add --label-columns "{classes}"'
    if table.is_fasta:
        return "; for a label that is the second word of each header, add --column label=field2"
    return "" if has_sequences(table) else "; for a table of ids, add --sequences FASTA"


def _sequence_alone_lacking(table: Table) -> str | None:
    """Return the sequence column of a task whose other columns are all there."""
    lacking = (task.layout.lacks(table) for task in every_form() if task.layout.answers and not task.layout.partner)
    names = {task.layout.sequence for task in every_form()}
    return None if has_sequences(table) else next((each[0] for each in lacking if names.issuperset(each)), None)


def set_up(task: type[AnyTask], options: TaskOptions, rows: TaskRows, source: object) -> AnyTask:
    """Refuse an option that would change nothing, though the user expects it to."""
    given = {
        "rotate": options.rotate,
        options.protocol: options.protocol != "default",
        "aspect": options.aspect,
        "homologs": options.homologs,
        "context": list(options.fields or ["sequence"]) != ["sequence"],
    }
    for name, is_given in given.items():
        if not is_given or name in parts_of(task).takes or not task.layout.answers:
            continue
        takers = " and ".join(other for other, parts in TASKS.items() if name in parts.takes)
        flag = f"--protocol {name}" if name == options.protocol else f"--{name}"
        raise InputError(f"{flag} is for the {takers} task, and {source} holds the {task.name} task")
    return task(options, rows)


def do_without_sequences(table: Table) -> None:
    """Let a table that has answers and no sequences be graded all the same."""
    if column := _sequence_alone_lacking(table):
        table.columns.append(column)
        for row in table.rows:
            row.put(column, NOT_GIVEN)


def conform(table: Table, task: type[AnyTask]) -> None:
    """Give a table the task's canonical columns."""
    layout = task.layout
    if missing := layout.lacks(table):
        raise missing_columns(table, task, missing)
    task.layout.prepare(table)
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


def missing_columns(table: Table, task: type[AnyTask], missing: list[str], *in_other_layouts: list[str]) -> InputError:
    others = "".join(f" (in another layout: {listing(names)})" for names in in_other_layouts)
    return InputError(
        f"{table.path}: the {task.name} task needs the column {listing(missing)}{others}, and the table has "
        f"{listing(table.columns, 12)}; map yours with --column NAME=THEIRS{_other_remedy(table)}"
    )
