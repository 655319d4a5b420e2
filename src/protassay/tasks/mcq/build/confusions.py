"""The wrong entries that a fragment is most easily taken for."""

import heapq
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.builtin import unchanging_candidates
from protassay.alignment.comparison import Comparison
from protassay.alignment.residues import Residues, encode
from protassay.alignment.searcher import Searcher, rounds
from protassay.core.progress import begin_stage
from protassay.tasks.mcq.build.draws import draw
from protassay.tasks.mcq.build.fragments import Fragment
from protassay.tasks.mcq.build.interpro import InterPro

_MAX_FRAGMENTS, _MIN_FOR_AN_ENTRY = 30_000, 5
_KEPT, _ALIGNED_AN_ENTRY = 12, 4
# Below this score with its own entry, a fragment can be outdone by alignments too weak for any seed to find.
_CLEAR_SCORE = 70
_CHANCE_SCORE = 25
# On the scale of alignments, where 1 is a wrong entry that aligns as well as the right one.
_SIBLING = 0.9
_MAX_NAMES_A_WORD = 200


def confusions(fragments: Sequence[Fragment], entries: InterPro, searcher: Searcher) -> list[dict[str, float]]:
    """Return for each fragment some wrong entries, each with how confusable it is."""
    labels = {fragment.entry for fragment in fragments}
    alike = _similar_names({label: entries.names[label] for label in labels})
    for label in labels:
        alike[label] |= dict.fromkeys(entries.siblings(label) & labels, _SIBLING)
    return [
        alike[fragment.entry]
        | {entry: max(share, alike[fragment.entry].get(entry, 0)) for entry, share in close.items()}
        for fragment, close in zip(fragments, _closest_entries(fragments, searcher), strict=True)
    ]


def _similar_names(names: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """Compare names by the words that they share, a rare word counting for more."""
    words = {label: set(re.findall(r"[^\W_]{2,}", name.lower())) for label, name in names.items()}
    named = defaultdict(list)
    for label, its_words in words.items():
        for word in its_words:
            named[word].append(label)
    # Whole numbers, so that the order of a sum changes nothing.
    weights = {word: (len(names) // len(labels)).bit_length() for word, labels in named.items()}
    totals = {label: sum(weights[word] for word in its_words) for label, its_words in words.items()}
    similar = {}
    for label, its_words in words.items():
        shared: Counter[str] = Counter()
        for word in its_words:
            shared.update(dict.fromkeys(named[word], weights[word]) if len(named[word]) <= _MAX_NAMES_A_WORD else {})
        dice = {
            other: 2 * weight / (totals[label] + totals[other]) for other, weight in shared.items() if other != label
        }
        similar[label] = {other: _SIBLING * value for other, value in _best(dice).items()}
    return similar


def _closest_entries(fragments: Sequence[Fragment], searcher: Searcher) -> list[dict[str, float]]:
    """Return each wrong entry's best alignment score, as a share of the right entry's."""
    known = _representatives([each for each in fragments if each.split == "train"] or fragments)
    asked = sorted({(each.sequence.replace("|", ""), each.entry) for each in fragments})
    held_out = {(each.sequence.replace("|", ""), each.entry) for each in fragments if each.split != "train"}
    queries, targets = (encode([sequence for sequence, _ in side], searcher.workers) for side in (asked, known))
    unmasked = Residues(targets.plain, targets.plain, targets.starts)
    entry_numbers, everyone = np.unique([entry for _, entry in known], return_inverse=True)[1], np.arange(len(known))
    advance = begin_stage("Finding confusable entries", len(asked))

    def best_scores(wanted: Mapping[int, Indices]) -> Iterator[tuple[int, dict[str, float]]]:
        plain = {number: queries.sequence(number)[0] for number in wanted}
        comparisons = [Comparison(plain[number], plain[number], unmasked, wanted[number]) for number in wanted]
        for number, scores in zip(wanted, searcher.workers.map(_scores, comparisons), strict=True):
            best: dict[str, float] = {}
            for target, score in zip(wanted[number].tolist(), scores.tolist(), strict=True):
                if known[target] != asked[number] and score > best.get(known[target][1], 0):
                    best[known[target][1]] = score
            yield number, best

    def shares(number: int, best: dict[str, float]) -> dict[str, float]:
        own = best.pop(asked[number][1], _CHANCE_SCORE)
        advance(1)
        return {other: score / own for other, score in _best(best).items()}

    closest = {}
    for numbers, proposed in rounds(unchanging_candidates(queries, targets, searcher.workers)):
        few, unclear = (_few_of_each(each, entry_numbers) for each in proposed), []
        for number, best in best_scores(dict(zip(numbers, few, strict=True))):
            if best.get(asked[number][1], 0) < _CLEAR_SCORE and asked[number] in held_out:
                unclear.append(number)
            else:
                closest[asked[number]] = shares(number, best)
        closest |= {asked[at]: shares(at, best) for at, best in best_scores(dict.fromkeys(unclear, everyone))}
    return [closest[each.sequence.replace("|", ""), each.entry] for each in fragments]


def _scores(comparison: Comparison) -> Indices:
    return comparison.ends(comparison.places)[:, 0].copy()


def _few_of_each(candidates: Indices, entry_numbers: Indices) -> Indices:
    """Keep each entry's likeliest candidates: only its best score matters."""
    ordered = candidates[np.argsort(entry_numbers[candidates], kind="stable")]
    entries = entry_numbers[ordered]
    return np.asarray(ordered[np.arange(len(ordered)) - np.searchsorted(entries, entries) < _ALIGNED_AN_ENTRY])


def _representatives(fragments: Collection[Fragment]) -> list[tuple[str, str]]:
    """Return (sequence, entry) pairs, thinning the commonest entries where there are too many to search."""
    by_entry = defaultdict(set)
    for fragment in fragments:
        by_entry[fragment.entry].add(fragment.sequence.replace("|", ""))
    sizes = np.array([len(sequences) for sequences in by_entry.values()])
    allowed = range(_MIN_FOR_AN_ENTRY, _MAX_FRAGMENTS)
    most = allowed.start + bisect_left(allowed, _MAX_FRAGMENTS, key=lambda each: np.minimum(sizes, each).sum())
    return sorted(
        (sequence, entry)
        for entry, sequences in by_entry.items()
        for sequence in heapq.nsmallest(most, sequences, key=draw)
    )


def _best(values: Mapping[str, float]) -> dict[str, float]:
    return dict(heapq.nsmallest(_KEPT, values.items(), key=lambda item: (-item[1], item[0])))
