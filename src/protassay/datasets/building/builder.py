"""Making a task's rows from annotated proteins, either all of them or split by date."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from protassay.core.errors import InputError
from protassay.datasets.building.papers import Papers
from protassay.datasets.building.proteins import Funnel, OldProteins, earlier_selves
from protassay.datasets.entries import fingerprint, told_apart
from protassay.formats.records import Record
from protassay.tasks.build import Change, Gain, RowMaker

Cells = dict[str, Any]
_ALWAYS = ("id", "sequence", "organism")


def whole_table(maker: RowMaker, proteins: Sequence[Record], funnel: Funnel) -> list[Cells]:
    labelled = _with_own_ids(_labelled(maker, proteins, funnel))
    return [_cells(protein, maker) | maker.cells(protein) for protein in labelled]


def table_by_date(
    maker: RowMaker, new: Sequence[Record], old: OldProteins, papers: Papers, new_funnel: Funnel
) -> tuple[list[Cells], list[Gain]]:
    """Train on what the old proteins had, and test on what the new ones gained."""
    for proteins in (new, old.kept):
        if all(each.id.isdecimal() for each in proteins) and any(each.id == "0" for each in proteins):
            raise InputError("--since matches proteins by id, and a table has only row numbers; add --column id=THEIRS")
    training = whole_table(maker, old.kept, old.funnel)
    before, said_before = earlier_selves(old.kept), earlier_selves(old.with_any_evidence)
    changes = []
    for protein in _labelled(maker, new, new_funnel):
        said = said_before(protein)
        gains = maker.gains(Change(protein, before(protein), said, papers.of(protein)))
        # A protein and its gene are often renamed for what was found out, and prompts may show the names.
        changes.append((replace(protein, name=said.name, gene=said.gene), gains))
    changes = new_funnel.keep("no gain", changes, lambda change: change[1])
    for reason in maker.uncounted_gains:
        changes = [(protein, [gain for gain in gains if gain.uncounted != reason]) for protein, gains in changes]
        changes = new_funnel.keep(reason, changes, lambda change: change[1])
    if not changes and maker.options.new_papers:
        newest = maker.options.newest_old_paper
        raise InputError(f"no gain cites a paper after PMID:{newest}, the newest in --since; leave out --new-papers")
    if not changes:
        raise InputError(f"no protein has gained a {maker.answer_name}; --since takes the earlier files")
    tests = []
    for protein, (_, gains) in zip(_with_own_ids([protein for protein, _ in changes]), changes, strict=True):
        for gain in gains:
            # A protein may gain one aspect and add to another, and then has a row in each setting.
            name = f"{protein.id}#{gain.setting}" if len(gains) > 1 else protein.id
            tests.append(_cells(protein, maker) | gain.cells | {"id": name, "split": "test", "setting": gain.setting})
    return [row | {"split": "train"} for row in training] + tests, [gain for _, gains in changes for gain in gains]


def column_types(rows: Sequence[Cells], maker: RowMaker) -> dict[str, Any]:
    names = dict.fromkeys((*_ALWAYS, "gene", "protein_names", *maker.columns, "subtask", "split", "setting"), str)
    return {name: kind for name, kind in (names | maker.columns).items() if name in _ALWAYS or any(_filled(rows, name))}


def _filled(rows: Sequence[Cells], name: str) -> Iterator[Any]:
    # An empty list still says that the column applies, as for a protein with no known terms.
    return (row.get(name) not in (None, "") for row in rows)


def _labelled(maker: RowMaker, proteins: Sequence[Record], funnel: Funnel) -> list[Record]:
    kept = list(proteins)
    for step, is_kept in maker.requirements().items():
        kept = funnel.keep(step, kept, is_kept)
    if not kept:
        where = "--since" if funnel.role == "old" else "the sources"
        raise InputError(f"no protein in {where} has a {maker.answer_name}; check --task and --evidence")
    return kept


def _with_own_ids(proteins: Sequence[Record]) -> list[Record]:
    """Two sources may give one id to different sequences."""
    names = [f"{each.subtask}\n{each.id}" for each in proteins]
    if len(set(names)) == len(names):
        return list(proteins)
    names = told_apart(names, [fingerprint([each.sequence]) for each in proteins])
    return [
        replace(each, id=name.removeprefix(f"{each.subtask}\n")) for each, name in zip(proteins, names, strict=True)
    ]


def _cells(protein: Record, maker: RowMaker) -> Cells:
    cells = {
        "id": protein.id,
        "sequence": protein.sequence,
        "organism": protein.origin.organism,
        "gene": protein.gene,
        "protein_names": protein.name * maker.shows_names,
        "subtask": protein.subtask,
    }
    return {name: text or None for name, text in cells.items()}
