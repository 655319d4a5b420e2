"""Folders of structure files: all their proteins, or the structure of each row of a table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Protein
from protassay.core.progress import begin_stage, notices
from protassay.formats.fasta import matching_key, plain_id
from protassay.formats.files import uncompressed_name
from protassay.formats.structures import Chain, is_structure_file, read_chains

# How AlphaFold DB and the PDB's archive name their files.
_PUBLISHED_NAME = re.compile(r"(?i)AF-(.+)-F1(?:-model_v\d+)?|pdb(\d\w{3})")
_ENTRY_AND_CHAIN = re.compile(r"(.+)[_.:]([A-Za-z0-9]{1,4})")


def holds_structures(path: Path) -> bool:
    """Say whether a path is a structure file, or a folder with some."""
    return any(map(is_structure_file, path.rglob("*"))) if path.is_dir() else is_structure_file(path)


def read_structures(path: Path) -> list[Protein]:
    """Return the protein chains of a file or a folder. Each has its file's name, and `_CHAIN` if that has several."""
    files = _files_by_name(path) if path.is_dir() else {_name_of(path): path}
    proteins, empty, advance = [], [], begin_stage("Reading structures", len(files))
    for name, file in files.items():
        if not (chains := read_chains(file)):
            empty.append(file.name)
        for chain in chains:
            own_name = f"{name}_{chain.name}" if len(chains) > 1 else name
            proteins.append(Protein(own_name, chain.sequence, chain.three_di()))
        advance(1)
    if not proteins:
        raise InputError(f"{path}: holds no protein chain")
    if empty:
        notices.warning("%s: left out %s, with no protein chain.", path, listing(empty))
    return proteins


def structures_in(folder: Path, proteins: Sequence[Protein], executor: Executor | None = None) -> list[str]:
    """Return each protein's 3Di from the file that is named for its id, or "" if there is no such file."""
    files = _Files(folder)
    advance = begin_stage("Reading structures", len(proteins))

    def read(protein: Protein) -> str:
        path, chain = files.named_for(protein.id)
        states = _three_di(protein, path, chain) if path else ""
        advance(1)
        return states

    return list((executor.map if executor else map)(read, proteins))


def entry_of(name: str) -> str:
    """Return the accession in a file's name.

    >>> entry_of("AF-P12345-F1-model_v4"), entry_of("pdb1abc"), entry_of("d1asha_")
    ('P12345', '1abc', 'd1asha_')
    """
    if published := _PUBLISHED_NAME.fullmatch(name):
        return published[1] or published[2]
    return matching_key(name)


class _Files:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: is no folder; expected one with PDB or mmCIF files")
        self._exact = _files_by_name(folder)
        self._loose: dict[str, list[Path]] = defaultdict(list)
        for name, path in self._exact.items():
            self._loose[entry_of(name).casefold()].append(path)

    def named_for(self, row_id: str) -> tuple[Path | None, str | None]:
        """Return the file, and the chain if the id names one, as `1abc_B` does."""
        if path := self._find(row_id):
            return path, None
        if parts := _ENTRY_AND_CHAIN.fullmatch(row_id):
            return self._find(parts[1]), parts[2]
        return None, None

    def _find(self, name: str) -> Path | None:
        if name in self._exact:
            return self._exact[name]
        for spelling in (matching_key(name), plain_id(name)):
            if paths := self._loose.get(spelling.casefold()):
                return paths[-1]
        return None


def _files_by_name(folder: Path) -> dict[str, Path]:
    """An entry may be there in both formats; the mmCIF file then counts."""
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        if is_structure_file(path) and not path.name.startswith(".") and path.is_file():
            files.setdefault(_name_of(path), path)
    if not files:
        raise InputError(f"{folder}: holds no .pdb, .ent or .cif file")
    return files


def _name_of(path: Path) -> str:
    return uncompressed_name(path).stem


def _three_di(protein: Protein, path: Path, named: str | None) -> str:
    chains = read_chains(path)
    # What looks like a chain's name may be a version, or the number of an entity.
    is_a_chain = any(chain.name == named for chain in chains)
    if is_a_chain:
        chains = [chain for chain in chains if chain.name == named]
    for chain in chains:
        if states := chain.three_di_of(protein.sequence):
            return states
    if named and not is_a_chain:
        return ""
    raise InputError(
        f'{path}: its residues are not those of the row "{excerpt(protein.id)}": {_difference(protein, chains)}; '
        "correct the row, or move the file"
    )


def _difference(protein: Protein, chains: Sequence[Chain]) -> str:
    if not chains:
        return "it holds no protein chain"
    chain = min(chains, key=lambda each: Levenshtein.distance(each.sequence, protein.sequence))
    theirs, ours = chain.sequence, protein.sequence
    name = f"chain {chain.name}" if chain.name.strip() else "its chain"
    if len(theirs) != len(ours):
        return f"{name} has {len(theirs):,} residues, and the row {len(ours):,}"
    place = next(at for at in range(len(ours)) if theirs[at] != ours[at] and "X" not in (theirs[at], ours[at]))
    return f"{name} has {theirs[place]} at position {place + 1:,}, and the row {ours[place]}"
