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
from protassay.datasets.entries import without_mark
from protassay.datasets.leakage import ClosestRow, related_up_to
from protassay.tasks.registry import relatedness_of
from protassay.tasks.task import AnyTask


def earlier_selves(task: AnyTask, tests: LabelledRows, training: LabelledRows) -> list[list[int]]:
    """Return for each test the training rows that are the same protein, with no more than it is said to have had."""
    known_before = relatedness_of(task).known_before
    had = [frozenset() if test.answer is None else known_before(test.answer) for test in tests]
    if not any(had):
        return [[] for _ in tests]
    labels = [frozenset() if row.answer is None else task.label_parts(row.answer) for row in training]
    by_id = positions_by(without_mark(row.protein.id) for row in training)
    by_sequence = positions_by(row.protein.sequence for row in training)
    selves: list[list[int]] = []
    for test, known in zip(tests, had, strict=True):
        if not known:
            selves.append([])
        elif namesakes := by_id.get(without_mark(test.protein.id)):
            selves.append([row for row in namesakes if labels[row] <= known])
        else:
            # Its accession has changed.
            selves.append([row for row in by_sequence.get(test.protein.sequence, ()) if labels[row] == known][:1])
    return selves


def closest_others(
    tests: LabelledRows, training: LabelledRows, selves: Sequence[Sequence[int]], searcher: Searcher, relation: Relation
) -> list[ClosestRow]:
    index = SequenceIndex([row.protein for row in training], searcher, relation)
    advance, found = begin_stage("Searching the training set", len(tests)), []
    searched = index.search([test.protein.sequence for test in tests], top=EVIDENCE_HITS)
    for test, own, hits in zip(tests, selves, searched, strict=True):
        others = hits.where(np.flatnonzero(np.isin(hits.rows, own, invert=True)))
        if len(others) < len(hits):
            others = replace(others, related=False)
            is_copy = not set(others.rows.tolist()).isdisjoint(index.copies(test.protein.sequence))
            others = replace(others, related=is_copy or (related_up_to(others, relation) or 0) >= relation.identity)
        labelled = others.where(np.flatnonzero([training[row].answer is not None for row in others.rows.tolist()]))
        found.append(replace(ClosestRow.among(training, others), labelled_row=ClosestRow.among(training, labelled).row))
        advance(1)
    return found
