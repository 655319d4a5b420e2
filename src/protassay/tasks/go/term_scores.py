"""A baseline's scored GO terms. It gives hundreds for each example, which as dicts would fill the memory."""

import numpy as np

from protassay.core.ontology import Ontology
from protassay.metrics.fmax import ScoredTerms
from protassay.tasks.predictor import ListedScores


class TermScores(ListedScores):
    def __init__(self, ontology: Ontology, scored: ScoredTerms, reply: str) -> None:
        self._ids, self.reply = ontology.ids, reply
        self.numbered = ScoredTerms(scored.terms.astype(np.int32), scored.scores)

    def as_dict(self) -> dict[str, float]:
        terms, scores = self.numbered
        return dict(zip(map(self._ids.__getitem__, terms.tolist()), scores.tolist(), strict=True))

    def lowest(self) -> float:
        return float(self.numbered.scores.min(initial=1))

    def __len__(self) -> int:
        return len(self.numbered.terms)
