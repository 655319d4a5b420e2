"""In a table by date, a test protein's own earlier row is no leak: it holds only what the answer leaves out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from protassay.alignment.index import SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.limits import EVIDENCE_HITS
from protassay.core.progress import begin_stage
from protassay.core.text import positions_by
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.leakage import ClosestRow
from protassay.formats.same_protein import ProteinRecords
from protassay.tasks.registry import relatedness_of
from protassay.tasks.relatedness import relatives_among
from protassay.tasks.task import AnyTask


def earlier_selves(task: AnyTask, tests: LabelledRows, training: LabelledRows) -> list[list[int]]:
    """Return for each test the training rows that are the same protein, with no more than it is said to have had."""
    known_before = relatedness_of(task).known_before
    had = [frozenset() if test.answer is None else known_before(test.answer) for test in tests]
    if not any(had):
        return [[] for _ in tests]
    labels = [frozenset() if row.answer is None else task.label_parts(row.answer) for row in training]
    records = ProteinRecords(training)
    by_sequence = positions_by(row.protein.sequence for row in training)
    selves: list[list[int]] = []
    for test, known in zip(tests, had, strict=True):
        if not known:
            selves.append([])
        elif namesakes := records.of(test.protein.id, test.protein.sequence):
            selves.append([row for row in namesakes if labels[row] <= known])
        else:
            # Its accession has changed.
            selves.append([row for row in by_sequence.get(test.protein.sequence, ()) if labels[row] == known][:1])
    return selves


def closest_others(
    tests: LabelledRows,
    training: LabelledRows,
    selves: Sequence[Sequence[int]],
    searcher: Searcher,
    relation: Relation,
    *,
    every_relative: bool,
) -> list[ClosestRow]:
    index = SequenceIndex([row.protein for row in training], searcher, relation)
    advance, found = begin_stage("Searching the training set", len(tests)), [ClosestRow()] * len(tests)
    places = positions_by(test.protein.sequence for test in tests)
    searched = index.search_with_relatives(places, top=EVIDENCE_HITS, depth=0, every_relative=every_relative)
    for sequence, *both in searched:
        for place in places[sequence]:
            hits, related = (
                each.where(np.flatnonzero(np.isin(each.rows, selves[place], invert=True))) for each in both
            )
            # Its own row may be the only one of several copies that `related` has.
            relatives = [
                each for among in (hits, related) for each in relatives_among(training, among, sequence, relation)
            ]
            labelled = hits.where(np.flatnonzero([training[row].answer is not None for row in hits.rows.tolist()]))
            closest = ClosestRow.among(training, hits, relatives)
            found[place] = replace(closest, labelled_row=ClosestRow.among(training, labelled).row)
            advance(1)
    return found
