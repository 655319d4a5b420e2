"""Leakage that a search of each row's one sequence does not show: by partner, by structure, or by a task's own rule."""

from collections import defaultdict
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
from protassay.tasks.relatedness import Relative
from protassay.tasks.task import AnyTask

CLOSEST_STRUCTURE = "closest_structure_id"


def placed_rows(
    task: AnyTask,
    tests: LabelledRows,
    training: LabelledRows,
    searcher: Searcher,
    relation: Relation,
    *,
    every_relative: bool = False,
) -> list[ClosestRow] | None:
    """Return each test's closest training row, or None where the usual search finds it."""
    if not (tests and training):
        return None
    placements = relatedness_of(task).place(tests, training, searcher, relation, every_relative=every_relative)
    if placements is not None:
        return [
            ClosestRow(each.closest, relatives=each.relatives, identity=each.identity, breakdowns=each.cells)
            for each in placements
        ]
    if any(selves := earlier_selves(task, tests, training)):
        return closest_others(tests, training, selves, searcher, relation, every_relative=every_relative)
    if task.layout.partner:
        return _by_partners(tests, training, searcher, relation, every_relative=every_relative)
    return None


def protein_rows(rows: LabelledRows) -> dict[str, Annotated[Any]]:
    """Return a row for each distinct sequence among the rows' proteins, under the first of its ids."""
    proteins = sorted({(protein.sequence, protein.id) for row in rows for protein in row.proteins}, reverse=True)
    return {sequence: Annotated(Protein(name, sequence), "", "") for sequence, name in proteins}


def _by_partners(
    tests: LabelledRows, training: LabelledRows, searcher: Searcher, relation: Relation, *, every_relative: bool
) -> list[ClosestRow]:
    """The closest row is the same pair if there is one, and else one with the closer partner's best hit."""
    asked, known = protein_rows(tests), list(protein_rows(training).values())
    searched = find_closest(list(asked.values()), {"": known}, searcher, relation, every_relative=every_relative)
    of_protein = dict(zip(asked, searched, strict=True))
    same_pair: dict[tuple[str, ...], Annotated[Any]] = {}
    holding = defaultdict(list)
    for row in sorted(training, key=lambda row: row.protein.id):
        same_pair.setdefault(row.sequences, row)
        for sequence in row.sequences:
            holding[sequence].append(row)
    # A protein may be in thousands of pairs, which are named once.
    found, unnamed = [ClosestRow()] * len(tests), dict(holding) if every_relative else {}
    for position, test in sorted(enumerate(tests), key=lambda each: each[1].protein.id):
        partners = [of_protein[sequence] for sequence in test.sequences]
        closer = max(partners, key=lambda each: (each.related, each.identity or 0))
        copy, relatives = same_pair.get(test.sequences), list[Relative]()
        for relative in (relative for partner in partners for relative in partner.relatives):
            sequence = relative.row.protein.sequence
            rows = unnamed.pop(sequence, holding[sequence][:1])
            relatives += (relative._replace(row=row, is_copy=False) for row in rows)
            if copy and relative.is_copy:
                relatives.append(relative._replace(row=copy))
        found[position] = replace(
            closer,
            row=copy or (holding[closer.row.protein.sequence][0] if closer.row else None),
            relatives=relatives,
            labelled_row=None,
            all_hits=tuple(hits for each in partners for hits in each.all_hits),
            breakdowns={PARTNERS: BY_RELATED_PARTNERS[sum(each.related for each in partners)]},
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

    asked, described = [test.protein for test in tests], []
    for closest, protein, row in zip(
        found, asked, StructureIndex(known, searcher).closest_relatives(asked), strict=True
    ):
        cells = {STRUCTURE: UNRELATED if protein.structure else NO_STRUCTURE}
        if row is not None:
            cells = {STRUCTURE: RELATED, CLOSEST_STRUCTURE: known[row].id}
        described.append(replace(closest, breakdowns={**closest.breakdowns, **cells}))
    return described
