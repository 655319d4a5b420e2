"""The baselines that look pairs up in the training rows."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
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
from protassay.retrieval.evidence.outside import OutsideHits
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.pair.network import Network, Partner
from protassay.tasks.pair.outside import OutsideRelatives, with_further_relatives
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
        self._hidden: dict[str, set[int]] = {}
        """For each sequence that was searched, the training proteins that it must not see."""
        self._outside = [
            OutsideRelatives(kind, len(self._sequences), _MAX_RELATIVES)
            for kind in reference.other_kinds
            if isinstance(kind, OutsideHits)
        ]
        self._of_sequences: dict[Pair, list[float]] = {}

    def baselines(self) -> list[Predictor]:
        return [
            PairBaseline("prior", lambda pairs: [self._network.prior] * len(pairs)),
            PairBaseline("degree", self._degree),
            PairBaseline("nearest", lambda pairs: (self._network.nearest(*each) for each in self._looked_up(pairs))),
            PairBaseline("consensus", self._consensus),
            *(PairBaseline(f"nearest-{each.name}", partial(self._nearests_among, each)) for each in self._outside),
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
            limit = self.reference.hide_from_identity
            # A protein can be kept from another program's hits only if it was aligned, so then all hits are needed.
            top = len(self._sequences) if self._outside and limit is not None else _MAX_RELATIVES + 1
            for sequence, hits in zip(missing, self._index.search(missing, top=top), strict=True):
                self._partners[sequence] = self._partner(
                    sequence, hits.where(np.arange(len(hits))[: _MAX_RELATIVES + 1])
                )
                self._hidden[sequence] = set() if limit is None else set(hits.rows[hits.identity >= limit].tolist())
                advance(1)
        return [(self._partners[first], self._partners[second]) for first, second in pairs]

    def _by_outside(
        self, outside: OutsideRelatives, pairs: Sequence[Pair], *, only_trusted: bool
    ) -> list[tuple[Partner, Partner]]:
        """Return the partners as another program's hits alone know them."""
        self._looked_up(pairs)
        found = {
            sequence: outside.partner(
                sequence, self._numbers.get(sequence), self._hidden[sequence], only_trusted=only_trusted
            )
            for sequence in {sequence for pair in pairs for sequence in pair}
        }
        return [(found[first], found[second]) for first, second in pairs]

    def _nearests_among(self, outside: OutsideRelatives, pairs: Sequence[Pair]) -> Iterable[float]:
        return (self._network.nearest(*each) for each in self._by_outside(outside, pairs, only_trusted=False))

    def _partner(self, sequence: str, hits: Hits) -> Partner:
        own, limit = self._numbers.get(sequence), self.reference.hide_from_identity
        is_shown = (hits.rows != own) & (hits.identity < (np.inf if limit is None else limit))
        similarities = hits.identity * np.sqrt(hits.mutual_coverage)
        relatives = dict(zip(hits.rows[is_shown].tolist(), similarities[is_shown].tolist(), strict=True))
        return Partner(own if limit is None else None, relatives)

    def _degree(self, pairs: Sequence[Pair]) -> Iterable[float]:
        return map(self._by_records, self._looked_up(pairs))

    def _by_records(self, partners: tuple[Partner, Partner]) -> float:
        return float(expit(logit(self._network.prior) + sum(map(self._network.record, partners))))

    def _consensus(self, pairs: Sequence[Pair]) -> Iterable[float]:
        """Hits that the trees cannot learn about count as further relatives, and half decide where they alone match."""
        can_fit = len(self._training) >= _MIN_ROWS_TO_FIT and 0 < self._truth.mean() < 1
        learned = [each for each in self._outside if can_fit and each.can_be_learned]
        own = partners = self._looked_up(pairs)
        for outside in (each for each in self._outside if each not in learned):
            partners = list(map(with_further_relatives, partners, self._by_outside(outside, pairs, only_trusted=True)))
        probabilities = self._by_trees(pairs, partners, learned) if can_fit else map(self._by_records, partners)
        for probability, before, after in zip(probabilities, own, partners, strict=True):
            if after != before and self._network.similar_pairs(*after) and not self._network.similar_pairs(*before):
                yield (probability + self._network.nearest(*after)) / 2
            else:
                yield probability

    def _by_trees(
        self, pairs: Sequence[Pair], partners: Sequence[tuple[Partner, Partner]], learned: Sequence[OutsideRelatives]
    ) -> Iterable[float]:
        """Pairs with two, one and no training protein each get trees that were fitted on pairs of their own kind."""
        views = [partners, *(self._by_outside(each, pairs, only_trusted=False) for each in learned)]
        in_network = ([self._network.features(*each) for each in view] for view in views)
        features = np.hstack([*in_network, self._sequence_features(pairs)])
        new_partners = np.array([sum(partner.own is None for partner in each) for each in partners])
        probabilities = np.zeros(len(pairs))
        for count in np.unique(new_partners).tolist():
            booster = self._fit(count, learned)
            probabilities[new_partners == count] = booster.predict(features[new_partners == count], num_threads=1)
        return list(probabilities.tolist())

    def _fit(self, new_partners: int, learned: Sequence[OutsideRelatives]) -> Any:
        """A training pair is described by the network of the other folds, with so many of its partners made new."""
        rows = self._shuffled[:_MAX_ROWS_TO_FIT]
        pairs = [(self._sequences[first], self._sequences[second]) for first, second in self._pairs[rows].tolist()]
        in_network: list[list[float]] = [[] for _ in pairs]
        for view in (self._looked_up(pairs), *(self._by_outside(each, pairs, only_trusted=False) for each in learned)):
            for turn, partners in enumerate(view):
                first, second = partners[:: 1 if turn % 2 else -1]
                hidden, network = (first, second)[:new_partners], self._fold_networks[turn % _FOLDS]
                in_network[turn] += network.features(_as_new(first, *hidden), _as_new(second, *hidden))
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
