"""`--template`: a user's own prompt, which can show a row's cells and its hits, and never its answer."""

import hashlib
import json
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Question
from protassay.core.progress import notices
from protassay.core.text import encodable
from protassay.datasets.dataset import Dataset
from protassay.formats.files import read_text
from protassay.formats.rows import Row, column_name
from protassay.models.model import Settings
from protassay.retrieval.evidence.kind import Evidence
from protassay.tasks.baselines import Baselines
from protassay.tasks.registry import prompts_of
from protassay.tasks.task import AnyTask

_BUILT_IN = ("sequence", "prompt", "hits")
Hit = Mapping[str, str | float]


class PromptTemplate:
    def __init__(self, path: Path, dataset: Dataset) -> None:
        self._path, self._dataset, self._text = path, dataset, read_text(path).replace("\r\n", "\n")
        environment = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined)
        try:
            named = meta.find_undeclared_variables(environment.parse(self._text))
            self._template = environment.from_string(self._text)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {excerpt(error.message or '', 200)}") from None
        self._columns = {name: column_name(name) for name in sorted(named)}
        self.shows_hits = "hits" in self._columns.values()
        self._check(set(self._columns.values()))

    def _check(self, named: set[str]) -> None:
        task, columns = self._dataset.task, self._dataset.sources[0].columns
        fields = prompts_of(task).template_fields(self._dataset.examples[0].question).keys() - task.layout.never_shown
        answers = task.layout.never_shown | {name for name in named - fields if self._copies_an_answer(name)}
        if shown := named & answers:
            raise InputError(f"{self._path}: names {listing(sorted(shown))}, which holds the answer")
        offered = dict.fromkeys([*_BUILT_IN, *sorted((fields | columns) - answers)])
        if unknown := named - offered.keys():
            raise InputError(f"{self._path}: names {listing(sorted(unknown))}; it may name {listing(offered, 30)}")
        if not named:
            notices.warning("%s names no column, as in {{ sequence }}, so every example gets one prompt.", self._path)

    def _copies_an_answer(self, column: str) -> bool:
        rows = self._dataset.task.rows.evaluated
        return any(
            all(row.cells.get(column) == row.cells.get(answer) for row in rows)
            for answer in self._dataset.task.layout.answers
            if any(row.cells.get(answer) is not None for row in rows)
        )

    @property
    def settings(self) -> Settings:
        """What a resumed run must repeat, then what the report says about it."""
        dataset, named = self._dataset, list(self._columns.values())
        cells = sorted([key, *(row.text(name, join=", ") for name in named)] for key, row in dataset.rows_by_id.items())
        # An instruction or the options are part of the question, and say no more about the protein.
        asking = (
            prompts_of(dataset.task).template_fields(dataset.examples[0].question).keys()
            - prompts_of(dataset.task).context
        )
        shown = [name for name in named if name not in (*asking, "prompt")]
        shown += (
            prompts_of(dataset.task).context
            if "prompt" in named
            else (["sequence"] if dataset.task.layout.sequence in named else [])
        )
        return {
            "template": self._text,
            "template_values": hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:16],
            "template_name": encodable(self._path.stem),
            "context": ",".join(dict.fromkeys(shown)),
        }

    def render(self, task: AnyTask, question: Question, row: Row | None = None, hits: Sequence[Hit] = ()) -> str:
        """A solved example of a few-shot prompt has no row, and shows only what its question holds."""
        known: dict[str, Any] = {
            **prompts_of(task).template_fields(question),
            "sequence": question.sequence,
            "hits": hits,
        }
        values = {
            name: task.prompt(question) if column == "prompt" else known.get(column, _cell(row, column, known))
            for name, column in self._columns.items()
        }
        where = f"{row.path}, row {row.number}" if row else "a solved example"
        try:
            text = self._template.render(values)
        except Exception as error:  # A template's expressions can raise whatever Python's do.
            lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == "<template>"]
            place = f"{self._path}, line {lines[-1]}" if lines else self._path
            raise InputError(f"{place}: fails on {where}: {excerpt(str(error), 200)}") from None
        if not text.strip():
            raise InputError(f"{self._path}: gives an empty prompt for {where}")
        return encodable(text)


def _cell(row: Row | None, column: str, known: Mapping[str, Any]) -> str:
    return row.text(column, join=", ") if row and column not in known else ""


def shown_hits(lookup: Baselines, evidence: Evidence, top: int) -> list[Hit]:
    """Return the best hits as plain values. The example's own records are left out."""
    hits, proteins = lookup.reference.without_own(evidence, evidence.query).hits, lookup.reference.proteins
    identity, coverage, bits = hits.identity, hits.mutual_coverage, hits.bits
    return [
        {
            "id": proteins[row].id,
            "identity": round(float(identity[place]), 3),
            "coverage": round(float(coverage[place]), 3),
            "evalue": float(f"{hits.evalue(place):.2g}"),
            "bits": round(float(bits[place]), 1),
            "sequence": proteins[row].sequence,
            "annotation": lookup.annotation(lookup.rows[row].answer),
        }
        for place, row in enumerate(hits.rows[:top].tolist())
    ]
