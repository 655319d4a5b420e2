"""`kb` and `annotate`."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from protassay.api.arguments import data_options, local, opened, pick, public, searcher_for, several
from protassay.api.options import AnnotateOptions, Data, KbAddOptions, KbBuildOptions
from protassay.core.errors import InputError
from protassay.core.text import AnyPath
from protassay.datasets.kb_sources import gather
from protassay.datasets.sources import stream_proteins
from protassay.embeddings.embedder import Embedder
from protassay.formats.cache import local_copy
from protassay.formats.files import make_folder, prepare_output
from protassay.formats.hub import pinned
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.formats.records import EvidenceFilter
from protassay.formats.table_output import require_text_name
from protassay.metrics.fmax import LEAST_SCORE
from protassay.models.model import CallOptions, Client, Model
from protassay.models.specs import make_client
from protassay.retrieval.annotation_writer import AnnotationSummary, AnnotationWriter
from protassay.retrieval.annotator import Annotator, Finding
from protassay.retrieval.knowledge_base import BuildPlan, KnowledgeBase, write_base
from protassay.retrieval.rapm import Fusion
from protassay.retrieval.store import KbInfo, claim_store, read_info
from protassay.runs.asking import Job, ask_job
from protassay.runs.grading import whole_texts
from protassay.runs.journal import Journal, Reply
from protassay.tasks.text.task import final_text

_DEFAULT_CONFIDENCE = 0.3


@public
def kb_build(sources: Data | Sequence[Data], *, out: AnyPath, **options: Unpack[KbBuildOptions]) -> KbInfo:
    """Store annotated proteins with their indexes, in place of any base in `out`: `protassay kb build`."""
    given, codes = [data_options(each, options) for each in several(sources)], EvidenceFilter.parse(options["evidence"])
    with searcher_for(options) as searcher, claim_store(local(out)):
        records = gather([], given, codes)
        embedder = Embedder(options["embedding"], searcher) if options["embedding"] else None
        ontology = local_copy(options["ontology"] or BUNDLED_ONTOLOGY)
        plan = BuildPlan([pinned(each.data) for each in given], ontology, embedder, options["seed"])
        return write_base(local(out), records, plan, searcher)


@public
def kb_add(sources: Data | Sequence[Data], *, kb: AnyPath, **options: Unpack[KbAddOptions]) -> KbInfo:
    """Add proteins, or annotations of the stored ones, to a base: `protassay kb add`."""
    given, codes = [data_options(each, options) for each in several(sources)], EvidenceFilter.parse(options["evidence"])
    read_info(folder := local(kb))
    with searcher_for(options) as searcher, claim_store(folder):
        base = KnowledgeBase(folder, read_info(folder))
        embedder = base.embedder(options["embedding"], searcher, required=True)
        names = [*base.info.sources, *(pinned(each.data) for each in given)]
        plan = BuildPlan(names, base.ontology_file, embedder, base.info.seed)
        return write_base(folder, gather(base.all_records, given, codes), plan, searcher)


@public
def kb_info(kb: AnyPath) -> KbInfo:
    """Describe a base: `protassay kb info`."""
    return read_info(local(kb))


@public
def annotate(
    queries: Data, *, kb: AnyPath, out: AnyPath, model: str | Model | None = None, **options: Unpack[AnnotateOptions]
) -> AnnotationSummary:
    """Write the likely GO terms, entries, EC numbers and descriptions, with evidence: `protassay annotate`."""
    is_cafa, path, least = options["format"] == "cafa", local(out), options["min_confidence"]
    if model and is_cafa:
        raise InputError("--format cafa has no place for a model's answer; use --format table")
    require_text_name(path, or_table=not is_cafa)
    proteins = stream_proteins(source := opened(queries, "queries"), options["columns"] or {})
    # A query file that cannot be read at all should fail before the base is opened.
    proteins = chain(list(islice(proteins, 1)), proteins)
    base = KnowledgeBase(local(kb))
    if is_cafa and not base.info.with_go:
        raise InputError(f"{kb}: holds no GO terms, which --format cafa needs")
    prepare_output(path, [Path(str(source)), local(kb) / "kb.json"])
    client = make_client(model, pick(CallOptions, options)) if model else None
    with searcher_for(options) as searcher, ExitStack() as stack:
        if client:
            stack.enter_context(closing(client)).open()
            client.check()
        reference = base.reference_set(searcher, base.embedder(options["embedding"], searcher), options["max_identity"])
        least = least if least is not None else LEAST_SCORE if is_cafa else _DEFAULT_CONFIDENCE
        writer = AnnotationWriter(Annotator(base, reference, least, pick(Fusion, options)))
        # Replies cost money, so they are kept beside the output until it is whole.
        saved = path.with_name(f".{path.name}.replies")
        if is_cafa:
            writer.write_cafa(path, proteins)
        else:
            writer.write_table(path, proteins, partial(_answers, client, saved) if client else None)
    if client and not writer.summary.failed:
        shutil.rmtree(saved, ignore_errors=True)
    return writer.summary


def _answers(client: Client, saved: Path, batch: int, texts: Sequence[str]) -> Iterator[Finding]:
    keys = [hashlib.sha256(json.dumps([dict(client.settings), text]).encode()).hexdigest() for text in texts]
    prompts = dict(zip(keys, texts, strict=True))
    make_folder(saved)
    with Journal(saved / f"{batch}.jsonl") as journal:
        ask_job(Job(client.name, client, client.settings, lambda: prompts), list(prompts), journal)
    not_asked = Reply(model=client.name, id="", reply=None, error="not asked, after repeated failures")
    replies = [journal.get(client.name, key) or not_asked for key in keys]
    for reply, text in zip(replies, whole_texts(replies), strict=True):
        if reply.reply is None:
            yield Finding("failed", client.name, evidence=reply.error)
        else:
            yield Finding(
                "answer", client.name, final_text(text), evidence="cut at --max-tokens" if reply.truncated else None
            )
