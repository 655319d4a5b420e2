"""The hits of another program, such as Foldseek or HHblits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.formats.blast_hits import HitTable
from protassay.formats.cache import content_digest
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.kind import Evidence, Matches, trust_by_evalue

_MIN_BITS, _MIN_TRUST = 0.01, 0.5


@dataclass(frozen=True)
class OutsideMatches(Matches):
    """The scores are bits."""

    evalues: Floats
    spans: NDArray[np.int32]
    """As in `HitTable`."""

    def without(self, hidden: Indices) -> Self:
        shown = self._places_shown(hidden)
        return replace(super().without(hidden), evalues=self.evalues[shown], spans=self.spans[shown])

    def trusted(self) -> Self:
        """Keep those that are more likely to be relatives than not."""
        return self.without(self.rows[[trust_by_evalue(each) < _MIN_TRUST for each in self.evalues.tolist()]])

    @property
    def trust(self) -> float:
        return trust_by_evalue(self.evalues[0]) if len(self) else 0


@dataclass(eq=False)
class OutsideHits:
    name: str
    table: HitTable
    rows_named: Sequence[list[int]]
    """For each of the table's names, the reference rows that it means as a target."""
    names_of_query: Mapping[str, list[int]]
    names_of_row: Mapping[int, list[int]]
    """The names under which a query or a reference row was searched. A query goes by its id, or else its sequence."""

    @cached_property
    def digest(self) -> str:
        return content_digest([self.table.digest, self.rows_named, self.names_of_query, self.names_of_row])

    def find(self, queries: Sequence[Evidence]) -> Iterator[OutsideMatches]:
        for query in queries:
            if query.own_row is None:
                yield self._matches(self.names_of_query.get(query.query.id or query.sequence, []))
            else:
                yield self._matches(self.names_of_row.get(query.own_row, []))

    @cached_property
    def _lines_by_query(self) -> list[Indices]:
        lines = np.argsort(self.table.queries, kind="stable")
        return np.split(lines, np.searchsorted(self.table.queries[lines], np.arange(1, len(self.table.names))))

    def _matches(self, names: Sequence[int]) -> OutsideMatches:
        """Rank by bits, then by E-value, then as in the file. A row that was hit twice counts by its best hit."""
        table = self.table
        lines = np.concatenate([np.empty(0, np.int64), *(self._lines_by_query[name] for name in names)])
        lines = lines[np.lexsort((lines, table.evalues[lines], -table.bits[lines]))]
        line_of: dict[int, int] = {}
        for line, target in zip(lines.tolist(), table.targets[lines].tolist(), strict=True):
            for row in self.rows_named[target]:
                line_of.setdefault(row, line)
        rows, best = np.array(list(line_of), np.int64), np.array(list(line_of.values()), np.int64)
        return OutsideMatches(rows, np.maximum(table.bits[best], _MIN_BITS), table.evalues[best], table.spans[best])
