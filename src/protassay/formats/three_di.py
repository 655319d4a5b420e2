"""Foldseek's 3Di letters in a table: a letter for each residue, which describes its surroundings in the structure."""

import re

UNKNOWN_STATE = "X"
# SaProt writes a lower-case 3Di letter after each residue, and # for either where it is not known.
_PAIRED = re.compile(r"(?=.*[a-z#])(?:[A-Z#][a-z#]){3,}+[A-Z]?")
_NOT_A_STATE = re.compile(r"[^ACDEFGHIKLMNPQRSTVWYX]")
# What spreadsheets and scripts write in an empty cell. Some of these are made of 3Di letters.
_MISSING = ("", "-", ".", "?", "NA", "N/A", "#N/A", "NAN", "NONE", "NULL", "<NA>")


def split_paired(text: str) -> tuple[str, str] | None:
    """Return the sequence and the 3Di of SaProt's paired letters, or None for any other text.

    >>> split_paired("MdKv#pL#"), split_paired("M#K#V#"), split_paired("MKVL")
    (('MKXL', 'DVPX'), ('MKV', ''), None)
    """
    whole = "".join(text.split()).strip("`*")
    if not _PAIRED.fullmatch(whole):
        return None
    sequence = whole[::2].replace("#", "X")
    states = whole[1::2].upper().replace("#", UNKNOWN_STATE).ljust(len(sequence), UNKNOWN_STATE)
    return sequence, _unless_all_unknown(_NOT_A_STATE.sub(UNKNOWN_STATE, states))


def read_3di(cell: str, sequence: str) -> str:
    """Return a cell's 3Di in upper case, or "" if it has none. A ValueError says what is wrong with it.

    >>> read_3di("dv p#", "MKVL"), read_3di("NaN", "MKVL"), read_3di("MdKvVpLl", "MKVL")
    ('DVPX', '', 'DVPL')
    """
    if (paired := split_paired(cell)) and len(paired[0]) == len(sequence):
        if paired[0] != sequence:
            raise ValueError("3di pairs its letters with other residues than those of the sequence")
        return paired[1]
    states = "".join(cell.split()).upper()
    if states in _MISSING and not (states.isalpha() and len(states) == len(sequence) and states != "NULL"):
        return ""
    states = states.replace("#", UNKNOWN_STATE)
    if stray := _NOT_A_STATE.search(states):
        raise ValueError(f'3di holds "{stray[0]}" at position {stray.start() + 1}; expected 3Di letters')
    if len(states) != len(sequence):
        raise ValueError(f"3di has {len(states):,} letters for {len(sequence):,} residues; expected one for each")
    if states == sequence and len(set(states)) > 2:
        raise ValueError("3di repeats the sequence; expected the 3Di letters of its structure")
    return _unless_all_unknown(states)


def _unless_all_unknown(states: str) -> str:
    return states if states.strip(UNKNOWN_STATE) else ""
