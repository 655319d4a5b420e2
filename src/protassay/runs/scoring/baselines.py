"""The part of a run that no model's reply bears on. It is worked out once for the same data and options."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial

import polars as pl

from protassay.core.background import in_background
from protassay.core.memory import release_freed_memory
from protassay.datasets.export_source import GRADING_FILES, option_files
from protassay.formats.cache import content_digest, read_entry, write_entry
from protassay.formats.files import file_digest
from protassay.formats.remote import local_copy
from protassay.retrieval.saved_hits import engine_version
from protassay.runs.predictions.predictors import predict_baselines
from protassay.runs.run import Run
from protassay.runs.scoring.grading import Sampled
from protassay.runs.scoring.groups import group_examples
from protassay.runs.storage.counts import Counted, pack_counts, unpack_counts
from protassay.runs.storage.example_table import describe_examples, describe_replies


@dataclass(frozen=True)
class BaselineResults:
    examples: pl.DataFrame
    """A row about each, with its closest training row."""
    details: Mapping[str, float]
    notes: list[str]
    counted: Mapping[str, Counted] = field(default_factory=dict)
    packed_replies: Mapping[str, bytes] = field(default_factory=dict)
    """As Parquet, which takes a fraction of a table's memory."""
    to_judge: Mapping[str, Sampled] = field(default_factory=dict)
    """In place of `counted` and the replies, where a judge has yet to add to the grades."""

    def replies(self, baseline: str) -> pl.DataFrame:
        return pl.read_parquet(self.packed_replies[baseline])


def run_baselines(run: Run, *, is_judged: bool) -> BaselineResults:
    name = _entry_name(run) if run.options.baselines and not is_judged else None
    if name and (content := read_entry(name)):
        return _named(_unpacked(content), name)
    grouping = partial(group_examples, run.dataset, run.examples, run.grouping, run.searcher)
    with ExitStack() as stack:
        begin_grouping = cache(lambda: stack.enter_context(in_background(grouping)))
        answers = predict_baselines(run, begin_grouping) if run.options.baselines else {}
        wait_for_groups = begin_grouping()
        about = describe_examples(run, wait_for_groups())
    baselines = BaselineResults(about, run.search_details(), list(run.search_notes()))
    for lookup, _ in run.lookups:
        lookup.forget()
    release_freed_memory(len(run.examples))
    if is_judged:
        graded = {baseline: Sampled(run.task, run.examples, [replies]) for baseline, replies in answers.items()}
        return replace(baselines, to_judge=graded)
    settings, counted, packed = run.task.metric_settings(), {}, {}
    # One at a time, since grades take far more memory than what is kept of them.
    for baseline in list(answers):
        result = Sampled(run.task, run.examples, [answers.pop(baseline)])
        counted[baseline] = result.counted("baseline", None)
        [table] = describe_replies(run, {baseline: result}, settings)
        del result
        release_freed_memory(len(run.examples))
        packed[baseline] = _as_parquet(table)
        del table
    baselines = replace(baselines, counted=counted, packed_replies=packed)
    if not name:
        return baselines
    write_entry(name, _packed(baselines))
    release_freed_memory(len(run.examples))
    return _named(baselines, name)


def _named(baselines: BaselineResults, name: str) -> BaselineResults:
    counted = {baseline: replace(each, digest=f"{name} {baseline}") for baseline, each in baselines.counted.items()}
    return replace(baselines, counted=counted)


def _entry_name(run: Run) -> str | None:
    """None if an option names a pipe, whose content cannot be read again."""
    options = run.task.options
    files = [
        local_copy(source)
        for source in (options.ontology, options.ia, options.enzymes, options.homologs, *options.entities)
        if source
    ]
    if not all(path.is_file() for path in files):
        return None
    return f"baselines/{content_digest([*map(file_digest, files), content_digest(_inputs(run))])}"


def _inputs(run: Run) -> Iterator[object]:
    task, embedder = run.task, run.embedder
    # An export's copies of files lie in a new folder each time. Their content is in the entry's name.
    names = {option: [file.name for file in option_files(task.options, option)] for option in GRADING_FILES}
    yield type(task), vars(task.options) | names, task.metric_settings(), replace(run.options, kb=None), run.base_info
    yield engine_version(run.searcher.engine_name), embedder and embedder.fingerprint
    yield [search.digest for search in run.outside_searches]
    yield run.dataset.split, [example.id for example in run.examples], run.prompts
    training, evaluated = (set(map(id, rows)) for rows in (task.rows.training, task.rows.evaluated))
    for source in run.dataset.sources:
        yield [table.columns for table in source.tables]
        for entry in source.entries:
            yield entry.id, entry.subtask, id(entry.row) in training, id(entry.row) in evaluated, entry.row.cells


def _packed(baselines: BaselineResults) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("about", json.dumps([baselines.details, baselines.notes, list(baselines.counted)]))
        archive.writestr("counts", pack_counts(baselines.counted))
        archive.writestr("examples", _as_parquet(baselines.examples))
        for name, replies in baselines.packed_replies.items():
            archive.writestr(f"replies {name}", replies)
    return content.getvalue()


def _as_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(content := io.BytesIO(), compression_level=1, statistics=False, row_group_size=2048)
    return content.getvalue()


def _unpacked(content: bytes) -> BaselineResults:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        details, notes, names = json.loads(archive.read("about"))
        arrays = unpack_counts(io.BytesIO(archive.read("counts")), [1] * len(names))
        examples = pl.read_parquet(archive.read("examples"))
        replies = {name: archive.read(f"replies {name}") for name in names}
    counted = {
        name: Counted("baseline", counts, tallies, {}, None, None)
        for name, (tallies, counts) in zip(names, arrays, strict=True)
    }
    return BaselineResults(examples, details, notes, counted, replies)
