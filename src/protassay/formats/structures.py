"""PDB and mmCIF files. gemmi reads them, and mini3di turns each chain into 3Di letters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import read_text, uncompressed_name
from protassay.formats.three_di import UNKNOWN_STATE

STRUCTURE_SUFFIXES = (".cif", ".mmcif", ".pdb", ".ent")
_ATOMS = ("CA", "CB", "N", "C")
# The names that Amber and CHARMM give to residues by their charge or bonds.
_PROTONATED = dict.fromkeys(("HID", "HIE", "HIP", "HSD", "HSE", "HSP"), "HIS") | {
    "CYX": "CYS",
    "CYM": "CYS",
    "ASH": "ASP",
    "GLH": "GLU",
    "LYN": "LYS",
}
_NOWHERE = [np.nan] * 3


@dataclass(frozen=True)
class Chain:
    """The residues of one protein chain that have coordinates."""

    name: str
    sequence: str
    atoms: Any
    """The coordinates of CA, CB, N and C, by residue; NaN for an atom that is missing."""
    longer_sequences: list[tuple[str, list[int]]]
    """The chain with the residues that are unusual or were not resolved, and the places of its own residues there."""

    @property
    def has_backbone(self) -> bool:
        return bool(np.isfinite(self.atoms[:, 2:]).all(axis=(1, 2)).any())

    def three_di(self) -> str:
        import mini3di

        if len(self.sequence) < 3:
            return UNKNOWN_STATE * len(self.sequence)
        encoder = mini3di.Encoder()
        with np.errstate(all="ignore"):
            return str(encoder.build_sequence(encoder.encode_atoms(*self.atoms.transpose(1, 0, 2).copy())))

    def three_di_of(self, sequence: str) -> str | None:
        """Return a letter for each residue of a sequence, or None if that is not this chain's."""
        if _are_same(sequence, self.sequence):
            return self.three_di()
        for longer, places in self.longer_sequences:
            if _are_same(sequence, longer):
                states = np.full(len(sequence), UNKNOWN_STATE)
                states[places] = list(self.three_di())
                return "".join(states)
        return None


def is_structure_file(path: Path) -> bool:
    return uncompressed_name(path).suffix.lower() in STRUCTURE_SUFFIXES


def read_chains(path: Path) -> list[Chain]:
    """Return the protein chains of a file's first model."""
    if not (find_spec("gemmi") and find_spec("mini3di")):
        raise InputError(f'{path}: reading it needs gemmi and mini3di; in a clone, run: pip install ".[structure]"')
    structure = _parse(path)
    structure.setup_entities()
    structure.assign_label_seq_id()
    chains = list(_protein_chains(structure))
    if chains and not any(chain.has_backbone for chain in chains):
        raise InputError(f"{path}: holds only CA atoms; 3Di needs the backbone's N and C atoms too")
    return [chain for chain in chains if chain.has_backbone]


def _parse(path: Path) -> Any:
    import gemmi

    text = read_text(path)
    try:
        structure = gemmi.read_structure_string(text, format=gemmi.CoorFormat.Detect)
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{path}: is no whole PDB or mmCIF file ({excerpt(str(error), 150)})") from None
    if not (len(structure) and structure[0].count_atom_sites()):
        raise InputError(f"{path}: holds no atoms; expected a PDB or mmCIF file")
    return structure


def _protein_chains(structure: Any) -> Iterator[Chain]:
    import gemmi

    for chain in structure[0]:
        polymer = chain.get_polymer()
        if polymer.check_polymer_type() in (gemmi.PolymerType.Dna, gemmi.PolymerType.Rna):
            continue
        resolved = [residue for residue in polymer.first_conformer() if residue.find_atom("CA", "*")]
        # Like Foldseek, leave out the residues that are no known amino acid.
        usual = [place for place, residue in enumerate(resolved) if _is_amino_acid(residue.name)]
        if not (residues := [resolved[place] for place in usual]):
            continue
        longer = [(_sequence(residue.name for residue in resolved), usual)]
        entity, places = structure.get_entity_of(polymer), [(residue.label_seq or 0) - 1 for residue in residues]
        if entity and all(0 <= place < len(entity.full_sequence) for place in places):
            longer.append((_sequence(entity.full_sequence), places))
        atoms = np.array(list(map(_positions, residues)), np.float32)
        yield Chain(chain.name, _sequence(residue.name for residue in residues), atoms, longer)


def _positions(residue: Any) -> list[list[float]]:
    """Of an atom's alternative positions the last counts, as in Foldseek."""
    by_name = {atom.name: atom for atom in residue}
    return [by_name[name].pos.tolist() if name in by_name else _NOWHERE for name in _ATOMS]


def _is_amino_acid(name: str) -> bool:
    return name == "UNK" or _letter(name) != "X"


def _sequence(names: Iterable[str]) -> str:
    return "".join(map(_letter, names))


@cache
def _letter(name: str) -> str:
    """A modified residue, such as selenomethionine, counts as its parent."""
    import gemmi

    known = gemmi.find_tabulated_residue(_PROTONATED.get(name) or name.partition(",")[0])
    return known.one_letter_code.upper() if known and known.one_letter_code.isalpha() else "X"


def _are_same(first: str, second: str) -> bool:
    """X, an unknown residue, may stand for any."""
    return len(first) == len(second) and all(a == b or "X" in (a, b) for a, b in zip(first, second, strict=True))
