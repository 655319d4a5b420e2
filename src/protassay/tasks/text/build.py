"""Text rows from UniProt's comments on function and catalytic activity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from protassay.formats.comments import without_citations
from protassay.formats.records import Record
from protassay.tasks.build import Change, Gain, RowMaker, RowOptions
from protassay.tasks.text.earlier import EARLIER_COLUMN


class TextRows(RowMaker):
    answer_name, evidence_of = "description", "comments"

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        super().__init__(options, proteins)
        self.columns = {"description": str, "metadata": str, EARLIER_COLUMN: str}

    def cells(self, protein: Record) -> dict[str, Any]:
        return {"description": without_citations(protein.description), "metadata": without_citations(protein.metadata)}

    def gains(self, change: Change) -> list[Gain]:
        earlier = {EARLIER_COLUMN: without_citations(change.said_before.description)}
        return [replace(gain, cells=gain.cells | earlier) for gain in super().gains(change)]
