"""Label rows from proteins' EC numbers or InterPro entries."""

from collections.abc import Iterator, Sequence
from typing import Any

from protassay.formats.records import Record
from protassay.tasks.build import RowMaker, RowOptions


class LabelRows(RowMaker):
    # An enzyme's name is that of its EC number, and often cites it.
    shows_names = False

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        super().__init__(options, proteins)
        has_enzymes, has_entries = any(each.ec for each in proteins), any(each.interpro for each in proteins)
        self._of_enzymes = options.labels == "ec" if options.labels else has_enzymes
        self._had_a_choice = has_enzymes and has_entries and not options.labels
        self.answer_name = "EC number" if self._of_enzymes else "InterPro entry"
        self.columns = {"ec_number" if self._of_enzymes else "interpro_id": list[str]}

    def cells(self, protein: Record) -> dict[str, Any]:
        return dict.fromkeys(self.columns, sorted(protein.ec if self._of_enzymes else protein.interpro))

    def notes(self) -> Iterator[str]:
        if self._had_a_choice:
            yield "The labels are EC numbers. For InterPro entries, add --labels interpro."
