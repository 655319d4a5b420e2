"""Opening the files that replies come in, each as a table."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.text import encodable, numbered_repeats
from protassay.datasets.folders import is_table
from protassay.formats.cafa import is_prediction_file, read_as_replies
from protassay.formats.caid import is_caid_file, read_caid
from protassay.formats.files import read_head, uncompressed_name
from protassay.formats.harness_logs import unwrapped
from protassay.formats.label_rows import LabelRowReader
from protassay.formats.rows import Table, column_name, map_columns
from protassay.formats.tables import read_table
from protassay.runs.predictions.columns import ABOUT_AN_EXAMPLE, ID_COLUMNS, REPLY_COLUMNS, SCORE_COLUMNS
from protassay.runs.predictions.example_ids import pair_key
from protassay.tasks.registry import predictions_of
from protassay.tasks.task import AnyTask

_OTHER_SUFFIXES = (".caid",)


def reply_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "manifest.json").exists() and (path / "replies.jsonl").exists():
        return [path / "replies.jsonl"]
    files = [each for each in sorted(path.iterdir()) if each.is_file()]
    if not (files := [each for each in files if is_table(each) or uncompressed_name(each).suffix in _OTHER_SUFFIXES]):
        raise InputError(f"{path}: holds no table of replies")
    return files


class ReplyFiles:
    def __init__(
        self, task: AnyTask, is_example: Callable[[str], bool], mapping: Mapping[str, str], columns: Collection[str]
    ) -> None:
        """`mapping` is `--column`, and `columns` are those that the user named as holding replies."""
        self._rows, self._mapping = LabelRowReader(is_example, predictions_of(task).named_label), mapping
        self._named = [column_name(name) for name in (*columns, mapping.get("reply", "reply"))]
        self._expected = {*ID_COLUMNS, *self._named, *map(column_name, mapping.values())}
        # CAFA's quick reader keeps only GO ids, which would lose the labels of a file that mixes kinds.
        self._takes_go_ids = bool(predictions_of(task).named_label("GO:0005515")) or not task.layout.lists_labels
        self._layout = task.layout
        self.notes: list[str] = []

    def table(self, source: Path | Table) -> Table:
        table = unwrapped(self._read(source) if isinstance(source, Path) else source, (*ID_COLUMNS, *ABOUT_AN_EXAMPLE))
        if table.headers or not isinstance(source, Path):
            map_columns(table, self._mapping)
        self._name_pairs(table)
        return table

    def _name_pairs(self, table: Table) -> None:
        """Predictions for pairs seldom have an id: they name the two partners, or repeat their sequences."""
        layout = self._layout
        columns = layout.id_columns(table) or layout.sequences
        if layout.partner and "id" not in table.columns and set(columns) <= set(table.columns):
            table.add_column("id", [pair_key(map(row.required, columns)) for row in table.rows])
            table.taken_from["id"] = list(columns)

    def _read(self, path: Path) -> Table:
        if path.suffix == ".eval":
            raise InputError(f"{path}: is Inspect's binary log; make JSON of it with `inspect log convert --to json`")
        if is_caid_file(head := read_head(path)):
            self.notes.append(f"{path.name}: took the third column as each residue's score.")
            return read_caid(path)
        if self._layout.partner:
            return read_table(path, self._expected | self._layout.names | {*self._layout.partner_ids})
        if self._takes_go_ids and is_prediction_file(path, self._named[0]) and not self._needs_its_header(head):
            self.notes.append(f"{path.name}: took the first three columns as an id, a label and its score.")
            return read_as_replies(path)
        if line := self._rows.first_line(head, self._expected):
            return self._rows.read(path, line, self.notes)
        return read_table(path, self._expected | set(REPLY_COLUMNS))

    def _needs_its_header(self, head: str) -> bool:
        """Beside a model's name or a rank, only the header tells which column is the score."""
        header = set(map(column_name, re.split("[,;\t]", head.lstrip().partition("\n")[0])))
        is_mapped = not header.isdisjoint(map(column_name, self._mapping.values()))
        has_score = any(word in SCORE_COLUMNS for name in header for word in name.split("_"))
        return is_mapped or (len(header) > 3 and has_score) or not header.isdisjoint(("rank", "sample", "epoch"))


def file_names(tables: Sequence[Table]) -> list[str]:
    """Name each table for its file, or for its folder where files share a name."""
    stems = [uncompressed_name(table.path).stem.strip("<>") for table in tables]
    names = [
        table.path.absolute().parent.name if stems.count(stem) > 1 and table.path.exists() else stem
        for stem, table in zip(stems, tables, strict=True)
    ]
    return numbered_repeats(list(map(encodable, names)))
