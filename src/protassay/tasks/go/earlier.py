"""What the old files of a table by date said of a protein, as one more voice in the consensus."""

import numpy as np

from protassay.core.example import Question
from protassay.metrics.fmax import ScoredTerms
from protassay.tasks.go.known import EARLIER_COLUMN, Known
from protassay.tasks.go.task import GoTask

# Training rows cannot teach this, since they have one date. Any value from 0.35 to 0.9 does about as well.
_TRUST = 0.5


def with_earlier_terms(task: GoTask, question: Question, likely: ScoredTerms) -> ScoredTerms:
    """Raise the probabilities of the earlier terms and their ancestors, as independent evidence. Likeliest first."""
    ontology = task.ontology
    stated = task.asked_terms(question.fields.get(EARLIER_COLUMN, "").split(), {})
    if not stated:
        return likely
    scores = dict(zip(likely.terms.tolist(), likely.scores.tolist(), strict=True))
    for term in Known.of(ontology, stated).terms:
        if ontology.parents[term]:
            scores[term] = round(1 - (1 - scores.get(term, 0)) * (1 - _TRUST), 5)
    ranked = sorted(scores, key=lambda term: (-scores[term], term))
    return ScoredTerms(np.array(ranked, np.int64), np.array([scores[term] for term in ranked]))
