"""The baselines that look pairs up in the training rows."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import expit, logit

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.core.example import Annotated, Protein, Question
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import begin_stage
from protassay.metrics.metric import Floats
from protassay.retrieval.builder import build_reference
from protassay.retrieval.consensus import BOOSTING, import_lightgbm
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.pair.network import Network, Partner
from protassay.tasks.pair.task import YES, pair_question
from protassay.tasks.pair.untrained import Pair, PairBaseline, bits_beyond_chance, length_ratio
from protassay.tasks.predictor import Predictor
from protassay.tasks.task import AnyTask

_MAX_RELATIVES = 10
_FOLDS, _MIN_ROWS_TO_FIT, _MAX_ROWS_TO_FIT, _TREES = 5, 200, 15_000, 120
_KINDS_OF_RESIDUES = ("AVILMC", "FWY", "KR", "DE", "STNQ", "GP")


class PairBaselines(Baselines):
    fits_a_ranker = reads_weak_hits = False

    def __init__(self, task: AnyTask, reference: ReferenceSet) -> None:
        # Prompts retrieve by a question's first protein, which a training pair may have in either place.
        either_way = [*reference.rows, *map(_reversed, reference.rows)]
        hiding = reference.hide_from_identity
        super().__init__(
            task, build_reference(either_way, reference.searcher, seed=reference.seed, hide_from_identity=hiding)
        )
        self._training = reference.rows
        self._sequences = sorted({sequence for row in self._training for sequence in row.sequences})
        self._numbers = {sequence: number for number, sequence in enumerate(self._sequences)}
        self._pairs = np.array([[self._numbers[each] for each in row.sequences] for row in self._training])
        self._truth = np.array([row.answer == YES for row in self._training], float)
        self._partners: dict[str, Partner] = {}
        self._of_sequences: dict[Pair, list[float]] = {}

    def baselines(self) -> list[Predictor]:
        return [
            PairBaseline("prior", lambda pairs: [self._network.prior] * len(pairs)),
            PairBaseline("degree", self._degree),
            PairBaseline("nearest", lambda pairs: (self._network.nearest(*each) for each in self._looked_up(pairs))),
            PairBaseline("consensus", self._consensus),
        ]

    def prior(self, question: Question) -> str:
        return f"{self._network.prior:.9f}"

    def nearest(self, question: Question, evidence: Evidence) -> str:
        return f"{self._network.nearest(*self._partners_in(question, evidence)):.9f}"

    def answers_from_a_hit(self, question: Question, evidence: Evidence) -> bool:
        return bool(self._network.similar_pairs(*self._partners_in(question, evidence)))

    def _partners_in(self, question: Question, evidence: Evidence) -> tuple[Partner, Partner]:
        """With any row hidden, as for a training pair, the partners are known only by their relatives."""
        [partners] = self._looked_up([(question.fields["sequence_a"], question.fields["sequence_b"])])
        if len(evidence.hidden):
            return _as_new(partners[0], *partners), _as_new(partners[1], *partners)
        return partners

    def annotation(self, answer: str) -> str:
        return "yes" if answer == YES else "no"

    def retrieved(self, row: int, evidence: Evidence) -> str:
        partner, answer = self.rows[row].members[1], self.annotation(self.rows[row].answer)
        return f"it resembles sequence A, and paired with {partner.id or partner.sequence} its answer is {answer}"

    def solution(self, answer: str) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"

    def solved(self, row: Annotated[str], like: Question) -> tuple[Question, str]:
        return pair_question(row.members, like.fields["question"], with_ids="a" in like.fields), self.solution(
            row.answer
        )

    @cached_property
    def _network(self) -> Network:
        return Network(self._pairs, self._truth, len(self._sequences))

    @cached_property
    def _index(self) -> SequenceIndex:
        proteins = [Protein(f"{number:09}", sequence) for number, sequence in enumerate(self._sequences)]
        return SequenceIndex(proteins, self.reference.searcher, Relation(DEFAULT_IDENTITY))

    def _looked_up(self, pairs: Sequence[Pair]) -> list[tuple[Partner, Partner]]:
        if missing := sorted({sequence for pair in pairs for sequence in pair} - self._partners.keys()):
            advance = begin_stage("Searching the training proteins", len(missing))
            for sequence, hits in zip(missing, self._index.search(missing, top=_MAX_RELATIVES + 1), strict=True):
                self._partners[sequence] = self._partner(sequence, hits)
                advance(1)
        return [(self._partners[first], self._partners[second]) for first, second in pairs]

    def _partner(self, sequence: str, hits: Hits) -> Partner:
        own, limit = self._numbers.get(sequence), self.reference.hide_from_identity
        is_shown = (hits.rows != own) & (hits.identity < (np.inf if limit is None else limit))
        similarities = hits.identity * np.sqrt(hits.mutual_coverage)
        relatives = dict(zip(hits.rows[is_shown].tolist(), similarities[is_shown].tolist(), strict=True))
        return Partner(own if limit is None else None, relatives)

    def _degree(self, pairs: Sequence[Pair]) -> Iterable[float]:
        network = self._network
        for partners in self._looked_up(pairs):
            yield float(expit(logit(network.prior) + sum(map(network.record, partners))))

    def _consensus(self, pairs: Sequence[Pair]) -> Iterable[float]:
        """Pairs with two, one and no training protein each get trees that were fitted on pairs of their own kind."""
        if len(self._training) < _MIN_ROWS_TO_FIT or not 0 < self._truth.mean() < 1:
            return self._degree(pairs)
        partners = self._looked_up(pairs)
        in_network = [self._network.features(*each) for each in partners]
        features = np.hstack([in_network, self._sequence_features(pairs)])
        new_partners = np.array([sum(partner.own is None for partner in each) for each in partners])
        probabilities = np.zeros(len(pairs))
        for count in np.unique(new_partners).tolist():
            booster = self._fit(count)
            probabilities[new_partners == count] = booster.predict(features[new_partners == count], num_threads=1)
        return list(probabilities.tolist())

    def _fit(self, new_partners: int) -> Any:
        """A training pair is described by the network of the other folds, with so many of its partners made new."""
        rows = self._shuffled[:_MAX_ROWS_TO_FIT]
        pairs = [(self._sequences[first], self._sequences[second]) for first, second in self._pairs[rows].tolist()]
        in_network = []
        for turn, partners in enumerate(self._looked_up(pairs)):
            first, second = partners[:: 1 if turn % 2 else -1]
            hidden = (first, second)[:new_partners]
            in_network.append(
                self._fold_networks[turn % _FOLDS].features(_as_new(first, *hidden), _as_new(second, *hidden))
            )
        lightgbm, features = import_lightgbm(), np.hstack([in_network, self._sequence_features(pairs)])
        settings = BOOSTING | {"num_threads": 1, "learning_rate": 0.06, "min_data_in_leaf": max(20, len(rows) // 100)}
        return lightgbm.train(settings, lightgbm.Dataset(features, self._truth[rows]), _TREES)

    @cached_property
    def _shuffled(self) -> Indices:
        """The rows in an order that follows from their pairs, whichever partner a table names first."""
        keys = [f"{self.reference.seed} {row.sequences} {row.answer}".encode() for row in self._training]
        return np.array(sorted(range(len(keys)), key=lambda row: hashlib.sha256(keys[row]).digest()))

    @cached_property
    def _fold_networks(self) -> list[Network]:
        folds = np.arange(len(self._training)) % _FOLDS
        others = (self._shuffled[folds != fold] for fold in range(_FOLDS))
        return [Network(self._pairs[rows], self._truth[rows], len(self._sequences)) for rows in others]

    def _sequence_features(self, pairs: Sequence[Pair]) -> Floats:
        missing = sorted(set(pairs) - self._of_sequences.keys())
        for pair, bits in zip(missing, self.reference.searcher.executor.map(bits_beyond_chance, missing), strict=True):
            first, second = map(_composition, pair)
            sizes = [length_ratio(pair), *sorted(map(len, pair))]
            self._of_sequences[pair] = [bits, pair[0] == pair[1], *sizes, *(first + second), *abs(first - second)]
        return np.array([self._of_sequences[pair] for pair in pairs], float)


def _reversed(row: Annotated[str]) -> Annotated[str]:
    return replace(row, protein=replace(row.members[1], id=row.protein.id), members=row.members[::-1])


def _as_new(partner: Partner, *hidden: Partner) -> Partner:
    gone = {each.own for each in hidden}
    relatives = {protein: similarity for protein, similarity in partner.relatives.items() if protein not in gone}
    return Partner(None if partner.own in gone else partner.own, relatives)


@lru_cache(maxsize=50_000)
def _composition(sequence: str) -> Floats:
    return np.array([sum(map(sequence.count, letters)) / len(sequence) for letters in _KINDS_OF_RESIDUES])
