"""`kb build`, `kb add` and `kb info`."""

from collections.abc import Mapping, Sequence

from protassay.api.arguments import AnyPath, local, require_not_negative, require_positive, several
from protassay.formats.downloads import local_copy
from protassay.formats.hub import located, pinned
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.formats.records import EvidenceFilter
from protassay.knowledge.base import KnowledgeBase
from protassay.knowledge.building import Recipe, write_base
from protassay.knowledge.sources import gather
from protassay.knowledge.store import KbInfo, claim_store, read_info
from protassay.search.esm import Embedder
from protassay.search.searcher import open_searcher
from protassay.tasks.partition import DataOptions


def kb_build(
    sources: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath,
    embedding: str | None = None,
    evidence: str = "all",
    split: str | None = None,
    columns: Mapping[str, str] | None = None,
    ontology: AnyPath | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> KbInfo:
    """Store annotated proteins with their indexes, in place of any base in `out`: `protassay kb build`."""
    require_positive(threads=threads)
    require_not_negative(seed=seed)
    options, codes = _options(sources, columns, split), EvidenceFilter.parse(evidence)
    with open_searcher(engine, threads, scheduler) as searcher, claim_store(local(out)):
        records = gather([], options, codes)
        embedder = Embedder(embedding, searcher) if embedding else None
        recipe = Recipe(_names(options), local_copy(ontology or BUNDLED_ONTOLOGY), embedder, seed)
        return write_base(local(out), records, recipe, searcher)


def kb_add(
    sources: AnyPath | Sequence[AnyPath],
    *,
    kb: AnyPath,
    embedding: str | None = None,
    evidence: str = "all",
    split: str | None = None,
    columns: Mapping[str, str] | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    threads: int | None = None,
) -> KbInfo:
    """Add proteins, or annotations of the stored ones, to a base: `protassay kb add`."""
    require_positive(threads=threads)
    options, codes = _options(sources, columns, split), EvidenceFilter.parse(evidence)
    read_info(local(kb))
    with open_searcher(engine, threads, scheduler) as searcher, claim_store(local(kb)):
        base = KnowledgeBase(local(kb), read_info(local(kb)))
        embedder = base.embedder(embedding, searcher, required=True)
        recipe = Recipe([*base.info.sources, *_names(options)], base.ontology_file, embedder, base.info.seed)
        return write_base(local(kb), gather(base.all_records, options, codes), recipe, searcher)


def kb_info(kb: AnyPath) -> KbInfo:
    """Describe a base: `protassay kb info`."""
    return read_info(local(kb))


def _options(
    sources: AnyPath | Sequence[AnyPath], columns: Mapping[str, str] | None, split: str | None
) -> list[DataOptions]:
    return [DataOptions(located(source), columns=columns or {}, split=split) for source in several(sources)]


def _names(options: Sequence[DataOptions]) -> list[str]:
    return [pinned(each.data) for each in options]
