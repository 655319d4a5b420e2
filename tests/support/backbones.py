"""PDB files of made-up proteins with sound geometry."""

import random

import numpy as np

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
NAMES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR"
NAME_OF = dict(zip(LETTERS, NAMES.split(), strict=True))
_HELIX, _STRAND, _TURNS = (-57, -47), (-120, 130), [(-90, 0), (60, 40), (-70, 150)]


def _next_atom(atoms, length, angle, torsion):
    first, second, third = atoms[-3:]
    along = (third - second) / np.linalg.norm(third - second)
    normal = np.cross(second - first, along)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    aside = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return third + length * (np.sin(angle) * aside - np.cos(angle) * along)


def backbone(fold, length):
    """Return N, CA and C of each residue. `fold` seeds the helices, strands and turns."""
    draw, torsions = random.Random(fold), []
    while len(torsions) < length:
        torsions += [draw.choice([_HELIX, _STRAND])] * draw.randint(5, 10) + draw.choices(_TURNS, k=3)
    atoms = [np.array(point) for point in ([0, 1.4, 0.0], [0, 0, 0.0], [1.4, -0.5, 0.0])]
    for phi, psi in torsions[: length - 1]:
        for bond in ((1.33, 116, psi), (1.46, 122, 180), (1.52, 111, phi)):
            atoms.append(_next_atom(atoms, *bond))
    return np.reshape(atoms, (length, 3, 3))


def pdb_text(chains, fold=0, unresolved=()):
    """`chains` maps a name to a sequence. With `unresolved` positions, from 0, the whole sequence is declared."""
    header, lines = [], []
    for chain, sequence in chains.items():
        names = [NAME_OF[letter] for letter in sequence]
        for start in range(0, len(names) if unresolved else 0, 13):
            header.append(f"SEQRES {start // 13 + 1:3} {chain} {len(names):4}  {' '.join(names[start : start + 13])}")
        for place, points in enumerate(backbone(f"{fold} {chain}", len(sequence))):
            for atom, (x, y, z) in zip(("N", "CA", "C"), points, strict=True):
                if place not in unresolved:
                    where = f"{names[place]} {chain}{place + 1:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
                    lines.append(f"ATOM  {len(lines) + 1:5}  {atom:3} {where}  1.00  0.00           {atom[0]}")
        lines.append("TER")
    return "\n".join([*header, *lines, "END", ""])
