"""Which papers the new annotations cite, and whether the old files could have known them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from protassay.datasets.entries import without_mark
from protassay.datasets.reading import DataOptions
from protassay.formats.citations import Citation, newest_paper_in, read_citations
from protassay.formats.fasta import accessions, matching_key, plain_id
from protassay.formats.records import EvidenceFilter, Record


class Papers:
    """The citations of the annotations that `--evidence` keeps."""

    def __init__(self, new: Sequence[DataOptions], old: Sequence[DataOptions], evidence: EvidenceFilter) -> None:
        self._by_protein: dict[str, list[Citation]] = defaultdict(list)
        cites_papers = False
        for source in new:
            for citation in read_citations(source.data, source.columns) if isinstance(source.data, Path) else ():
                if not citation.is_negated and (not citation.evidence or evidence.accepts(citation.evidence)):
                    self._by_protein[matching_key(citation.protein)].append(citation)
                    cites_papers = cites_papers or bool(citation.newest_paper)
        newest = [newest_paper_in(each.data, each.columns) for each in old if isinstance(each.data, Path)]
        self.newest_old = max(newest, default=0) if cites_papers else 0
        """The highest PubMed id in the old files; 0 unless both sides cite papers, so that none can be called new."""

    def of(self, protein: Record) -> list[Citation]:
        spellings = accessions(protein.id) | accessions(without_mark(protein.id)) | {*protein.origin.former_ids}
        names = {*map(matching_key, spellings), *map(plain_id, spellings)}
        return [citation for name in sorted(names) for citation in self._by_protein.get(name, ())]
