"""`audit`."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Unpack

from protassay.alignment.programs import Program
from protassay.alignment.relation import Relation
from protassay.api.arguments import data_options, local, public, searcher_for, task_options
from protassay.api.options import AuditOptions, Data
from protassay.core.errors import InputError
from protassay.core.progress import announce
from protassay.core.text import AnyPath
from protassay.datasets.audit import Audit, audit_dataset
from protassay.datasets.closest import Closest
from protassay.datasets.corpus import Corpus
from protassay.datasets.corpus_search import audit_corpus
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.datasets.related_rows import RelatedRow
from protassay.formats.outputs import Outputs
from protassay.formats.stored import held_folder, write_stored
from protassay.formats.table_output import write_table

_FILES = ("audit.json", "closest.tsv", "relatives.tsv", "audit.html")


@public
def audit(data: Data, *, out: AnyPath | None = None, **options: Unpack[AuditOptions]) -> Audit:
    """Measure how much of the test set is in the training set: `protassay audit`.

    With `out`, `audit.json`, `closest.tsv`, `relatives.tsv` and `audit.html` are saved in that folder. FASTA given as
    `train` may be of any size, and its audit then resumes where it stopped.
    """
    paper = Program("mmseqs", options["threads"]) if options["protocol"] == "paper" else None
    given, relation = data_options(data, options), Relation(options["max_identity"])
    corpus = None if paper or given.structures else Corpus.of(given.train, given.data, allow_dna=given.allow_dna)
    folder = local(out) if out else None
    with searcher_for(options) as searcher, ExitStack() as stack:
        read = replace(given, train=corpus.stand_in()) if corpus else given
        dataset = Dataset(read, task_options(options, protocol="default"), needs_labels=False, scores=False)
        if not (dataset.training or len(dataset.folds) > 1):
            raise InputError(
                f"{given.data}: an audit needs test rows and other, training rows; give those with --train"
            )
        if folder:
            inputs = [options, *(source.paths for source in dataset.sources)]
            outputs = Outputs("audit", [folder / name for name in _FILES], inputs)
        if progress := folder / "progress.json" if folder and corpus else None:
            stack.enter_context(held_folder(progress.parent))
        if corpus:
            result = audit_corpus(corpus, dataset, searcher, relation, progress)
        else:
            result = audit_dataset(dataset, searcher, relation, paper)
        if folder:
            with outputs:
                _save_audit(folder, result, given)
        if progress:
            progress.unlink(missing_ok=True)
    announce(result.notes)
    return result


def _save_audit(folder: Path, result: Audit, given: DataOptions) -> None:
    from protassay.reports.html import write_audit

    ranked = [*result.closest_relatives(), *(row for row in result.closest if not row.related)]
    rows = [row.model_dump() for row in ranked]
    write_table(folder / "closest.tsv", rows, dict.fromkeys(chain(Closest.model_fields, *rows)))
    relatives = [row.model_dump() for row in result.relatives]
    write_table(folder / "relatives.tsv", relatives, dict.fromkeys(RelatedRow.model_fields))
    write_audit(folder / "audit.html", result, *(Path(str(each or "")).name for each in (given.data, given.train)))
    write_stored(folder / "audit.json", result)
