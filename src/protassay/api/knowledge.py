"""`kb`."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from protassay.api.arguments import data_options, local, public, searcher_for, several
from protassay.api.options import Data, KbAddOptions, KbBuildOptions
from protassay.core.text import AnyPath
from protassay.datasets.kb_sources import gather
from protassay.embeddings.from_file import open_embedder
from protassay.formats.hub import pinned
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.formats.records import EvidenceFilter
from protassay.formats.remote import local_copy
from protassay.retrieval.kb.embedding import base_embedder, stored_proteins
from protassay.retrieval.kb.integrity import require_whole
from protassay.retrieval.kb.knowledge_base import BuildPlan, KnowledgeBase, write_base
from protassay.retrieval.kb.store import KbInfo, claim_store, read_info


@public
def kb_build(sources: Data | Sequence[Data], *, out: AnyPath, **options: Unpack[KbBuildOptions]) -> KbInfo:
    """Store annotated proteins with their indexes, in place of any base in `out`: `protassay kb build`."""
    given, codes = [data_options(each, options) for each in several(sources)], EvidenceFilter.parse(options["evidence"])
    with searcher_for(options) as searcher, claim_store(local(out), [several(sources), options]):
        records = gather([], given, codes)
        wanted = partial(stored_proteins, records)
        embedder = open_embedder(options["embedding"], searcher, wanted) if options["embedding"] else None
        ontology = local_copy(options["ontology"] or BUNDLED_ONTOLOGY)
        plan = BuildPlan([pinned(each.data) for each in given], ontology, embedder, options["seed"])
        return write_base(local(out), records, plan, searcher)


@public
def kb_add(sources: Data | Sequence[Data], *, kb: AnyPath, **options: Unpack[KbAddOptions]) -> KbInfo:
    """Add proteins, or annotations of the stored ones, to a base: `protassay kb add`."""
    given, codes = [data_options(each, options) for each in several(sources)], EvidenceFilter.parse(options["evidence"])
    read_info(folder := local(kb))
    with searcher_for(options) as searcher, claim_store(folder, [several(sources), options]):
        base = KnowledgeBase(folder)
        records, known = gather(base.all_records, given, codes), {record.sequence for record in base.records}
        wanted = partial(stored_proteins, [record for record in records if record.sequence not in known])
        embedder = base_embedder(base, options["embedding"], searcher, wanted, required=True)
        names = [*base.info.sources, *(pinned(each.data) for each in given)]
        plan = BuildPlan(names, base.ontology_file, embedder, base.info.seed)
        # Old files stay for as long as a reader lives.
        del base
        return write_base(folder, records, plan, searcher)


@public
def kb_info(kb: AnyPath) -> KbInfo:
    """Check that a base is whole, and describe it: `protassay kb info`."""
    require_whole(local(kb), info := read_info(local(kb)))
    return info
