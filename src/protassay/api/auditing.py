"""`audit`."""

from collections.abc import Mapping

from protassay.api.arguments import AnyPath, announce, local, require_choice, require_positive, require_share
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.formats.files import prepare_output, write_text
from protassay.formats.hub import located
from protassay.formats.table_output import write_table
from protassay.leakage.audit import Audit, Closest, audit_partition
from protassay.search.programs import Program
from protassay.search.relation import Relation
from protassay.search.searcher import open_searcher
from protassay.tasks.dataset import make_labeller
from protassay.tasks.partition import DataOptions, partition, read_sources
from protassay.tasks.task import TaskOptions


def audit(
    data: AnyPath,
    *,
    train: AnyPath | None = None,
    out: AnyPath | None = None,
    protocol: str = "default",
    max_identity: float = limits.DEFAULT_IDENTITY,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    split: str | None = None,
    aspect: str | None = None,
    ontology: AnyPath | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    threads: int | None = None,
) -> Audit:
    """Measure how much of the test set is in the training set: `protassay audit`."""
    require_positive(threads=threads)
    require_share(max_identity=max_identity)
    require_choice("protocol", protocol, ("default", "paper"))
    paper = Program("mmseqs", threads) if protocol == "paper" else None
    options = DataOptions(
        located(data), located(train) if train else None, task, columns or {}, split, needs_answers=False
    )
    with open_searcher(engine, threads, scheduler) as searcher:
        sources = read_sources(options, needs_labels=False)
        labeller = make_labeller(sources, TaskOptions(aspect, None, ontology))
        parts = partition(labeller, sources, options)
        if not parts.training:
            raise InputError(f"{data}: an audit needs test rows and other, training rows; give those with --train")
        files = [local(out) / name for name in ("audit.json", "closest.tsv")] if out else []
        for file in files:
            prepare_output(file, (table.path for source in sources for table in source.tables))
        result = audit_partition(labeller, parts, searcher, Relation(max_identity), paper)
    if files:
        write_table(files[1], [row.model_dump() for row in result.closest], dict.fromkeys(Closest.model_fields))
        write_text(files[0], result.model_dump_json(indent=2) + "\n")
    announce(result.notes)
    return result
