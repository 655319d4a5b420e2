"""`audit`: how much of a test set is in its training set, and where."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from protassay.core.example import Annotated
from protassay.core.version import __version__
from protassay.leakage.lookup import Neighbours, by_reference, by_subtask, look_up
from protassay.leakage.rates import IDENTITY_BINS, Leakage, identity_bin, leakage_of, same_label
from protassay.search.paper import first_accepted_hits
from protassay.search.programs import Program
from protassay.search.relation import Relation
from protassay.search.searcher import Searcher
from protassay.tasks.partition import Partition, Reference
from protassay.tasks.task import AnyLabeller

AUDIT_FORMAT = 1
_PAPER_NOTE = (
    "label_match uses the paper's MMseqs2 command, whose hit is the first accepted at E <= 1e5, not the best. "
    "The other figures come from protassay's search."
)


class Closest(BaseModel, frozen=True):
    """A test example and its closest training example."""

    id: str
    subtask: str | None
    closest_id: str | None
    closest_identity: float | None
    evalue: float | None
    related: bool
    duplicate: bool
    same_label: bool | None
    paper_hit_id: str | None
    coverage: float | None = None
    """The share of the shorter sequence that the two align over."""


class Findings(Leakage, frozen=True):
    examples: int
    duplicates: int
    """Test examples whose very sequence is in training."""
    identity: dict[str, int]
    """Test examples by percent identity to their best hit."""


class Audit(Findings, frozen=True):
    """The outcome of an audit, field for field as in `audit.json`."""

    format: int
    version: str
    task: str
    training: int
    max_identity: float
    protocol: str
    subtasks: dict[str, Findings]
    pooled: Findings | None
    """Against the training rows of all subtasks together; None where that changes nothing."""
    closest: list[Closest]
    notes: list[str]


def audit_partition(
    labeller: AnyLabeller, parts: Partition, searcher: Searcher, relation: Relation, paper: Program | None
) -> Audit:
    """With `paper`, labels are compared with the hits of the paper's own search."""
    tests = parts.tests

    def examine(references: Mapping[str, Reference]) -> list[tuple[Neighbours, Closest]]:
        paper_hits = _paper_hits(paper, tests, references) if paper else None
        found = look_up(tests, references, searcher, relation)
        duplicates = _duplicates(tests, references)
        examined = []
        for position, (test, neighbours) in enumerate(zip(tests, found, strict=True)):
            hit = neighbours.labelled_row if paper_hits is None else paper_hits.get(position)
            closest = Closest(
                id=test.protein.id,
                subtask=test.subtask or None,
                evalue=neighbours.best.evalue if neighbours.best else None,
                duplicate=position in duplicates,
                same_label=None if test.answer is None else same_label(labeller, test, hit),
                coverage=_coverage(test, neighbours),
                paper_hit_id=hit.protein.id if paper and hit else None,
                **neighbours.closest(),
            )
            examined.append((neighbours, closest))
        return examined

    examined, subtasks = examine(parts.references), by_subtask(tests)
    is_pooled = all(len(reference) == len(parts.training) for reference in parts.references.values())
    return Audit(
        **_findings(examined).model_dump(),
        format=AUDIT_FORMAT,
        version=__version__,
        task=labeller.name,
        training=len(parts.training),
        max_identity=relation.identity,
        protocol="paper" if paper else "default",
        subtasks={
            name: _findings([examined[position] for position in positions])
            for name, positions in subtasks.items()
            if len(subtasks) > 1
        },
        pooled=None if is_pooled else _findings(examine(dict.fromkeys(subtasks, parts.training))),
        closest=[closest for _, closest in examined],
        notes=[*parts.notes, *([_PAPER_NOTE] if paper else [])],
    )


def _coverage(test: Annotated[Any], found: Neighbours) -> float | None:
    if not (found.best and found.best_row):
        return None
    return found.best.alignment.coverage(len(test.protein.sequence), len(found.best_row.protein.sequence))


def _findings(examined: Sequence[tuple[Neighbours, Closest]]) -> Findings:
    found = [neighbours for neighbours, _ in examined]
    bins = Counter(identity_bin(closest.closest_identity) for _, closest in examined)
    return Findings(
        **leakage_of(found, [closest.same_label for _, closest in examined]).model_dump(),
        examples=len(found),
        duplicates=sum(closest.duplicate for _, closest in examined),
        identity={name: bins[name] for name in IDENTITY_BINS},
    )


def _duplicates(tests: Sequence[Annotated[Any]], references: Mapping[str, Reference]) -> set[int]:
    duplicates = set()
    for reference, positions in by_reference(tests, references):
        sequences = {row.protein.sequence for row in reference}
        duplicates |= {position for position in positions if tests[position].protein.sequence in sequences}
    return duplicates


def _paper_hits(
    mmseqs: Program, tests: Sequence[Annotated[Any]], references: Mapping[str, Reference]
) -> dict[int, Annotated[Any]]:
    hits: dict[int, Annotated[Any]] = {}
    for reference, positions in by_reference(tests, references):
        queries = [tests[position].protein.sequence for position in positions]
        found = first_accepted_hits(mmseqs, queries, [row.protein.sequence for row in reference])
        hits |= {positions[query]: reference[target] for query, target in found.items()}
    return hits
