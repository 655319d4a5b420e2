"""The proteins of one date, and the count of those that each step loses."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from protassay.core.progress import notices, readings
from protassay.datasets.building.manifest import Step
from protassay.datasets.kb_sources import gather
from protassay.datasets.reading import DataOptions
from protassay.formats.fasta import matching_key
from protassay.formats.records import EvidenceFilter, Record

_Item = TypeVar("_Item")


@dataclass
class Funnel:
    role: str
    steps: list[Step] = field(default_factory=list)
    unstated: int = 0
    """Annotations that state no evidence, and so are kept whatever is asked."""

    def count(self, unit: str, losses: dict[str, int], left: int) -> None:
        """Record a reading that left so many after these losses."""
        left += sum(losses.values())
        for step, lost in {"read": 0, **losses}.items():
            self.steps.append(Step(role=self.role, unit=unit, step=step, lost=lost, left=(left := left - lost)))

    def keep(self, step: str, items: Sequence[_Item], is_kept: Callable[[_Item], object]) -> list[_Item]:
        kept = list(filter(is_kept, items))
        self.steps.append(Step(role=self.role, unit="proteins", step=step, lost=len(items) - len(kept), left=len(kept)))
        return kept


def read_proteins(
    sources: Sequence[DataOptions], evidence: EvidenceFilter, funnel: Funnel, unit: str, later: Sequence[Record] = ()
) -> list[Record]:
    """Join the sources by accession. `later` proteins lend their sequences, and no more, to those that have none."""
    lent = [Record(each.id, each.sequence, subtask=each.subtask, origin=each.origin) for each in later]
    lent += [replace(each, id=name) for each in lent for name in each.origin.former_ids]
    tally, unplaced = Counter[tuple[str, str]](), set[str]()
    records = gather(lent, sources, replace(evidence, tally=tally), unplaced)
    funnel.unstated = tally["unstated", unit]
    if read := {step: count for (counted, step), count in sorted(tally.items()) if counted == unit}:
        left = read.pop("kept", 0)
        funnel.count(unit, read, left)
    # A record is replaced whenever a source adds to it.
    untouched, keys = set(map(id, lent)), {(each.id, each.sequence) for each in lent}
    records = [each for each in records if id(each) not in untouched]
    own = {matching_key(each.id) for each in records if (each.id, each.sequence) not in keys}
    records = [each for each in records if (each.id, each.sequence) not in keys or matching_key(each.id) not in own]
    proteins = _merged(records)
    repeats = tally["proteins", "repeated"] + len(records) - len(proteins)
    losses = {"repeats, joined to the first": repeats} if repeats else {}
    funnel.count("proteins", losses | {"no sequence": len(unplaced)}, len(proteins))
    return proteins


@dataclass(frozen=True)
class OldProteins:
    """What the files of `--since` hold."""

    kept: Sequence[Record]
    with_any_evidence: Sequence[Record]
    funnel: Funnel


class _AnyEvidence(EvidenceFilter):
    def accepts(self, code: str) -> bool:
        # A row that says that nothing is known still names its protein.
        return True


def read_old_proteins(
    sources: Sequence[DataOptions], evidence: EvidenceFilter, unit: str, later: Sequence[Record]
) -> OldProteins:
    kept = read_proteins(sources, evidence, funnel := Funnel("old"), unit, later)
    if not any(step.lost for step in funnel.steps if step.unit != "proteins"):
        return OldProteins(kept, kept, funnel)
    with _unannounced():
        return OldProteins(kept, read_proteins(sources, _AnyEvidence(None), Funnel("old"), unit, later), funnel)


@contextmanager
def _unannounced() -> Iterator[None]:
    """The first reading of the same files has said all there is to say."""

    def is_shown(record: object) -> bool:
        return False

    for logger in (notices, readings):
        logger.addFilter(is_shown)
    try:
        yield
    finally:
        for logger in (notices, readings):
            logger.removeFilter(is_shown)


def _merged(records: Iterable[Record]) -> list[Record]:
    proteins: dict[tuple[str, str, str], Record] = {}
    for record in records:
        key = matching_key(record.id), record.sequence, record.subtask
        proteins[key] = proteins[key].updated(record) if key in proteins else record
    return [proteins[key] for key in sorted(proteins)]


def earlier_selves(old: Sequence[Record]) -> Callable[[Record], Record]:
    """Return what gives all that was known of a protein, under its accession or under those merged into it."""
    by_id = defaultdict(list)
    for record in old:
        by_id[matching_key(record.id), record.subtask].append(record)

    def earlier(protein: Record) -> Record:
        known = Record(protein.id)
        for name in (*protein.origin.former_ids, matching_key(protein.id)):
            for record in by_id.get((name, protein.subtask), ()):
                known = known.updated(record)
        return known

    return earlier
