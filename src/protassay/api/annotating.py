"""`annotate`."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from itertools import chain, islice

from protassay.api import arguments
from protassay.api.arguments import AnyPath, local
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.formats.files import prepare_output
from protassay.formats.hub import located
from protassay.formats.table_output import require_text_name
from protassay.knowledge.base import KnowledgeBase
from protassay.knowledge.fusion import Fusion
from protassay.metrics.fmax import LEAST_SCORE
from protassay.models.model import CallOptions, Model
from protassay.models.specs import make_client
from protassay.predictors.annotator import Annotator
from protassay.runs.annotation import AnnotationRun, AnnotationSummary
from protassay.search.searcher import open_searcher
from protassay.tasks.queries import stream_proteins


def annotate(
    queries: AnyPath,
    *,
    kb: AnyPath,
    out: AnyPath,
    format: str = "table",
    min_confidence: float | None = None,
    max_identity: float | None = None,
    embedding: str | None = None,
    model: str | Model | None = None,
    base_url: str | None = None,
    top_k: int = limits.DEFAULT_TOP_K,
    alpha: float = limits.DEFAULT_ALPHA,
    confidence: str = "calibrated",
    concurrency: int = limits.DEFAULT_CONCURRENCY,
    max_tokens: int = limits.DEFAULT_MAX_TOKENS,
    timeout: float = limits.DEFAULT_TIMEOUT,
    retries: int = limits.DEFAULT_RETRIES,
    columns: Mapping[str, str] | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    threads: int | None = None,
) -> AnnotationSummary:
    """Write each query's likely GO terms, InterPro entries and description, with evidence: `protassay annotate`."""
    arguments.require_choice("format", format, ("table", "cafa"))
    arguments.require_choice("confidence", confidence, ("calibrated", "paper"))
    arguments.require_share(min_confidence=min_confidence, max_identity=max_identity, alpha=alpha)
    arguments.require_positive(
        top_k=top_k, concurrency=concurrency, max_tokens=max_tokens, timeout=timeout, threads=threads
    )
    arguments.require_not_negative(retries=retries)
    fusion, calls = (
        Fusion(top_k, alpha, confidence == "calibrated"),
        CallOptions(base_url, max_tokens, concurrency, timeout, retries),
    )
    if model and format == "cafa":
        raise InputError("--format cafa has no place for a model's answer; use --format table")
    if min_confidence is None:
        min_confidence = LEAST_SCORE if format == "cafa" else limits.DEFAULT_CONFIDENCE
    proteins = stream_proteins(source := located(queries), columns or {})
    # A query file that cannot be read at all should fail before the base is opened.
    proteins = chain(list(islice(proteins, 1)), proteins)
    base = KnowledgeBase(local(kb))
    if format == "cafa" and not base.info.with_go:
        raise InputError(f"{kb}: holds no GO terms, which --format cafa needs")
    require_text_name(local(out), or_table=format != "cafa")
    prepare_output(local(out), [source, local(kb) / "kb.json"])
    client = make_client(model, calls) if model else None
    with open_searcher(engine, threads, scheduler) as searcher, ExitStack() as stack:
        if client:
            stack.enter_context(closing(client)).open()
            client.check()
        retriever = base.retriever(searcher, base.embedder(embedding, searcher))
        run = AnnotationRun(Annotator(base, retriever, min_confidence, fusion), retriever, max_identity)
        if format == "cafa":
            run.write_cafa(local(out), proteins)
        else:
            run.write_table(local(out), proteins, client)
    return run.summary
