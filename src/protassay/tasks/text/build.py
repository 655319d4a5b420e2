"""Text rows from UniProt's comments on function and catalytic activity."""

from collections.abc import Sequence
from typing import Any

from protassay.formats.comments import without_citations
from protassay.formats.records import Record
from protassay.tasks.build import RowMaker, RowOptions


class TextRows(RowMaker):
    answer_name, evidence_of = "description", "comments"

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        super().__init__(options, proteins)
        self.columns = {"description": str, "metadata": str}

    def cells(self, protein: Record) -> dict[str, Any]:
        return {"description": without_citations(protein.description), "metadata": without_citations(protein.metadata)}
