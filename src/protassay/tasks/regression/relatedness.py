"""Leakage among variants. Each is related to every other, so what matters is how near, and at which position."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Annotated
from protassay.core.progress import notices
from protassay.core.text import positions_by
from protassay.tasks.regression.splits import split_by_mutations, split_by_position
from protassay.tasks.regression.task import RegressionTask
from protassay.tasks.regression.variants import Variant, find_variants, first_differences
from protassay.tasks.relatedness import (
    Breakdown,
    Grouping,
    Placement,
    Relatedness,
    Relative,
    Rows,
    Share,
    relatives_among,
)

if TYPE_CHECKING:
    from protassay.alignment.relation import Relation
    from protassay.alignment.searcher import Searcher

_DISTANCES = ("0", "1", "2", "3", "4+")
# With fewer groups there is no interval.
_MIN_GROUPS = 10
_NEARLY_ALL = 0.99


class RegressionRelatedness(Relatedness):
    task: RegressionTask
    breakdowns = {  # noqa: RUF012
        "distance": Breakdown(
            "by substitutions from the closest training row",
            _DISTANCES,
            {"within_one": Share(("0", "1"), "are at most one substitution from a training row")},
        ),
        "position": Breakdown(
            "by whether training has variants at the position",
            ("seen", "unseen"),
            {"position_seen": Share(("seen",), "differ only at positions that training rows differ at")},
        ),
    }
    split_methods = ("position", "mutations")
    compares_labels = False

    def place(
        self, tests: Rows, training: Rows, searcher: "Searcher", relation: "Relation", *, every_relative: bool
    ) -> list[Placement] | None:
        from protassay.tasks.regression.distances import NO_ROW, find_neighbours

        sequences, variant_of = [test.protein.sequence for test in tests], self.task.variant_of
        if not self.task.are_variants(sequences):
            return None
        training = sorted(training, key=lambda row: row.protein.id)
        known = [row.protein.sequence for row in training]
        seen = {site for each in known if each in variant_of for site in variant_of[each].sites}
        found = find_neighbours(sequences, known, np.zeros(len(known)))
        far = [sequence for sequence, row in zip(sequences, found.rows, strict=True) if row == NO_ROW]
        searched, placed = self._search(far, training, searcher, relation, every_relative=every_relative), []
        further = _near_rows(sequences, training) if every_relative else {}
        for sequence, row, distance in zip(sequences, found.rows.tolist(), found.distances.tolist(), strict=True):
            cells = {"distance": _DISTANCES[min(distance, len(_DISTANCES) - 1)]}
            if variant := variant_of.get(sequence):
                cells["position"] = "seen" if seen.issuperset(variant.sites) else "unseen"
            if row == NO_ROW:
                placed.append(searched[sequence]._replace(cells=cells))
            else:
                near = [_substituted(training[row], distance), *further.pop(sequence, ())]
                relatives = [each for each in near if each.identity >= relation.identity]
                placed.append(Placement(training[row], near[0].identity, relatives, cells))
        return placed

    def _search(
        self,
        sequences: Sequence[str],
        training: Rows,
        searcher: "Searcher",
        relation: "Relation",
        *,
        every_relative: bool,
    ) -> dict[str, Placement]:
        from protassay.alignment.columns import align_pair
        from protassay.alignment.index import SequenceIndex
        from protassay.alignment.residues import plain_codes

        placed = dict.fromkeys(sequences, Placement(None, None, ()))
        if not (sequences and training):
            return placed
        queries = positions_by(map(self.task.searched_as, sequences))
        index = SequenceIndex([row.protein for row in training], searcher, relation)
        for query, hits, related in index.search_with_relatives(queries, top=1, depth=0, every_relative=every_relative):
            relatives = list(relatives_among(training, related, query, relation))
            for sequence in (sequences[place] for place in queries[query] if len(hits)):
                closest, alignment = training[hits.rows[0]], hits.alignment(0)
                if sequence not in queries:
                    alignment = align_pair(plain_codes(sequence), plain_codes(closest.protein.sequence)) or alignment
                placed[sequence] = Placement(closest, alignment.identity, relatives)
                # The other variants of this protein have the same.
                relatives = relatives[:1]
        return placed

    def grouping(self, examples: Rows) -> Grouping | None:
        """Variants go by their position. Where an assay spans many proteins, or few positions, that would mislead."""
        groups, kinds = [example.protein.id for example in examples], Counter[str]()
        for assay, rows in positions_by(example.subtask for example in examples).items():
            sequences, places = {at: examples[at].protein.sequence for at in rows}, rows
            if self.task.are_variants(list(sequences.values())):
                places = [at for at in places if sequences[at] in self.task.variant_of]
                kind, names = _groups([self.task.variant_of[sequences[at]] for at in places])
            elif starts := first_differences(list(sequences.values())):
                kind, names = "position", [str(start + 1) for start in starts]
            else:
                continue
            kinds[kind] += len(names)
            for at, name in zip(places, names, strict=True):
                groups[at] = f"{assay}/{name}" if assay else name
        if 2 * kinds.total() <= len(examples):
            return None
        return Grouping(kinds.most_common(1)[0][0], groups)

    def are_all_related(self, rows: Rows) -> bool:
        variants = [self.task.variant_of.get(row.protein.sequence) for row in rows]
        commonest = Counter(variant.wild_type for variant in variants if variant).most_common(1)
        return bool(commonest) and commonest[0][1] > _NEARLY_ALL * len(rows)

    def split(self, method: str, rows: Rows, shares: Sequence[float], seed: int) -> list[int | None]:
        parts: list[int | None] = [None] * len(rows)
        for places in positions_by(row.subtask for row in rows).values():
            variants = self._variants([rows[at] for at in places], method)
            assigned = (
                split_by_position(variants, shares, seed)
                if method == "position"
                else split_by_mutations(variants, shares)
            )
            for at, part in zip(places, assigned, strict=True):
                parts[at] = part
        return parts

    def _variants(self, rows: Rows, method: str) -> list[Variant]:
        sequences, variant_of = [row.protein.sequence for row in rows], self.task.variant_of
        if any(each in variant_of and variant_of[each].wild_type in self.task.guessed_wild_types for each in sequences):
            # Fitness is commonly given as a multiple of the wild type's, and FLIP puts the wild type first.
            ones = [row for row in rows if row.answer == 1]
            chosen, why = (ones[0], "whose value is exactly 1") if len(ones) == 1 else (rows[0], "the first")
            # In place, so that the leakage figures of this split count from the same wild type.
            variant_of.update(find_variants(sequences, self.task.stated_wild_types, [chosen.protein.sequence]))
            notices.warning(
                "The sequences do not show which is the wild type, so it is taken to be the row with the id %s, %s; "
                "a column wild_type can say.",
                excerpt(chosen.protein.id),
                why,
            )
        if others := [row.protein.id for row in rows if row.protein.sequence not in variant_of]:
            raise InputError(
                f"--method {method} is for variants that differ from a wild type by substitutions, and {len(others):,} "
                f"of {len(rows):,} rows do not ({listing(others)}); leave those out, or use another method"
            )
        return [variant_of[sequence] for sequence in sequences]


def _substituted(row: Annotated[Any], distance: int) -> Relative:
    return Relative(row, 1 - distance / len(row.protein.sequence), is_copy=not distance)


def _near_rows(sequences: Sequence[str], training: Rows) -> dict[str, list[Relative]]:
    """Return each training row under the sequence that it is the fewest substitutions from, if any is near."""
    from protassay.tasks.regression.distances import NO_ROW, find_neighbours

    distinct, near = sorted(set(sequences)), defaultdict(list)
    found = find_neighbours([row.protein.sequence for row in training], distinct, np.zeros(len(distinct)))
    for row, closest, distance in zip(training, found.rows.tolist(), found.distances.tolist(), strict=True):
        if closest != NO_ROW:
            near[distinct[closest]].append(_substituted(row, distance))
    return near


def _groups(variants: Sequence[Variant]) -> tuple[str, list[str]]:
    """A variant with several substitutions goes with the rarest."""
    numbers = {each: number for number, each in enumerate(sorted({variant.wild_type for variant in variants}), 1)}
    if len(numbers) >= _MIN_GROUPS:
        return "wild type", [f"protein {numbers[variant.wild_type]}" for variant in variants]
    prefixes = {each: f"protein {number} " if len(numbers) > 1 else "" for each, number in numbers.items()}
    sites = {site for variant in variants for site in variant.sites}
    is_library = len(sites) < _MIN_GROUPS and any(len(variant.substitutions) > 1 for variant in variants)
    named = [
        [prefixes[wild_type] + (each.name if is_library else each.name[:-1]) for each in substitutions]
        for wild_type, substitutions in variants
    ]
    uses = Counter(name for names in named for name in names)
    return "substitution" if is_library else "position", [
        min(its, key=uses.__getitem__, default="wild type") for its in named
    ]
