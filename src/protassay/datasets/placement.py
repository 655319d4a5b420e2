"""Leakage that a search of each row's one sequence does not show: by partner, by structure, or by a task's own rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated, Protein
from protassay.datasets.breakdowns import BY_RELATED_PARTNERS, NO_STRUCTURE, PARTNERS, RELATED, STRUCTURE, UNRELATED
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.earlier_selves import closest_others, earlier_selves
from protassay.datasets.leakage import ClosestRow, find_closest
from protassay.tasks.registry import relatedness_of
from protassay.tasks.task import AnyTask

CLOSEST_STRUCTURE = "closest_structure_id"


def placed_rows(
    task: AnyTask, tests: LabelledRows, training: LabelledRows, searcher: Searcher, relation: Relation
) -> list[ClosestRow] | None:
    """Return each test's closest training row, or None where the usual search finds it."""
    if not (tests and training):
        return None
    if (placements := relatedness_of(task).place(tests, training, searcher, relation)) is not None:
        return [
            ClosestRow(each.closest, related=each.related, identity=each.identity, breakdowns=each.cells)
            for each in placements
        ]
    if any(selves := earlier_selves(task, tests, training)):
        return closest_others(tests, training, selves, searcher, relation)
    return _by_partners(tests, training, searcher, relation) if task.layout.partner else None


def protein_rows(rows: LabelledRows) -> dict[str, Annotated[Any]]:
    """Return a row for each distinct sequence among the rows' proteins, under the first of its ids."""
    proteins = sorted({(protein.sequence, protein.id) for row in rows for protein in row.proteins}, reverse=True)
    return {sequence: Annotated(Protein(name, sequence), "", "") for sequence, name in proteins}


def _by_partners(
    tests: LabelledRows, training: LabelledRows, searcher: Searcher, relation: Relation
) -> list[ClosestRow]:
    """The closest row is the same pair if there is one, and else one with the closer partner's best hit."""
    asked, known = protein_rows(tests), list(protein_rows(training).values())
    of_protein = dict(zip(asked, find_closest(list(asked.values()), {"": known}, searcher, relation), strict=True))
    by_id = sorted(training, key=lambda row: row.protein.id, reverse=True)
    same_pair = {row.sequences: row for row in by_id}
    holding = {protein.sequence: row for row in by_id for protein in row.proteins}
    found = []
    for test in tests:
        partners = [of_protein[sequence] for sequence in test.sequences]
        closer = max(partners, key=lambda each: (each.related, each.identity or 0))
        row = same_pair.get(test.sequences) or (holding[closer.row.protein.sequence] if closer.row else None)
        found.append(
            replace(
                closer,
                row=row,
                labelled_row=None,
                all_hits=tuple(hits for each in partners for hits in each.all_hits),
                breakdowns={PARTNERS: BY_RELATED_PARTNERS[sum(each.related for each in partners)]},
            )
        )
    return found


def with_structural_relatives(
    found: Sequence[ClosestRow], tests: LabelledRows, training: LabelledRows, searcher: Searcher
) -> Sequence[ClosestRow]:
    """Nothing is said of structure unless both sides have some."""
    known = [row.protein for row in training if row.protein.structure]
    if not (known and any(test.protein.structure for test in tests)):
        return found
    from protassay.alignment.structural import StructureIndex

    index = StructureIndex(known, searcher)
    asked = [test.protein for test in tests]
    searched = index.search(asked, top=1)
    described = []
    for closest, protein, hits in zip(found, asked, searched, strict=True):
        cells = {STRUCTURE: UNRELATED if protein.structure else NO_STRUCTURE}
        if hits.related:
            cells = {STRUCTURE: RELATED, CLOSEST_STRUCTURE: known[hits.rows[0]].id}
        described.append(replace(closest, breakdowns={**closest.breakdowns, **cells}))
    return described
