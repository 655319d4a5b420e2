"""From residues to an encoder's tokens. Its tokenizer is tried out, since no setting says how it wants a sequence."""

import re
from string import ascii_uppercase
from typing import Any, NamedTuple

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# How a residue may be written: bare for ESM and Ankh, spaced for ProtBert and ProtT5, with no structure for SaProt.
_BARE, _SPACED, _PAIRED = "{}", " {}", "{}#"
# ProtBert and ProtT5 were trained with X in place of these.
_RARE = "UZOB"
_PEPTIDE = re.compile(f"\\W?[{AMINO_ACIDS}X]{{2,}}")


class Tokens(NamedTuple):
    ids: list[int]
    """With the special ones."""
    of_residues: list[int]
    """For each residue, the place of the token that holds it."""


class ResidueTokenizer:
    def __init__(self, tokenizer: Any) -> None:
        """Raise ValueError if the tokenizer cannot tell the amino acids apart."""
        self._tokenizer = tokenizer
        self.padding: int = tokenizer.pad_token_id or 0
        vocabulary = tokenizer.get_vocab()
        is_of_peptides = 2 * sum(bool(_PEPTIDE.fullmatch(token)) for token in vocabulary) > len(vocabulary)
        self.letters: dict[str, int] = {} if is_of_peptides and tokenizer.is_fast else self._letters()
        """The token of each letter. Empty if a token may hold several residues."""
        plain, whole = self._plain("M"), tokenizer("M")["input_ids"]
        start = next(at for at in range(len(whole)) if whole[at : at + len(plain)] == plain)
        self._before, self._after = whole[:start], whole[start + len(plain) :]
        if "<AA2fold>" in vocabulary:
            # ProstT5 also reads 3Di letters, and must be told which it gets.
            self._before = [*self._before, vocabulary["<AA2fold>"]]
        self.special_count = len(self._before) + len(self._after)

    def __call__(self, sequence: str) -> Tokens:
        first = len(self._before)
        if self.letters:
            # Letter by letter: a tokenizer would make one token of a run of unknown letters.
            ids = [self.letters.get(letter, self.letters["X"]) for letter in sequence]
            places = list(range(first, first + len(sequence)))
        else:
            encoded = self._tokenizer(sequence, add_special_tokens=False, return_offsets_mapping=True)
            ids, places = encoded["input_ids"], [first] * len(sequence)
            for place, (start, stop) in enumerate(encoded["offset_mapping"], first):
                places[start:stop] = [place] * (stop - start)
        return Tokens([*self._before, *ids, *self._after], places)

    def _plain(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _letters(self) -> dict[str, int]:
        style = next(filter(self._gives_a_token_each, (_BARE, _SPACED, _PAIRED)), None)
        if style is None:
            raise ValueError("its tokenizer has no token for each amino acid, with or without spaces between them")
        # After another residue, since some tokenizers mark the start of a text.
        letters = {letter: self._plain(style.format("M") + style.format(letter))[-1] for letter in ascii_uppercase}
        if style == _SPACED:
            letters |= dict.fromkeys(_RARE, letters["X"])
        return letters

    def _gives_a_token_each(self, style: str) -> bool:
        first = self._plain(style.format("M"))
        rest = self._plain("".join(map(style.format, "M" + AMINO_ACIDS)))[len(first) :]
        return len(rest) == len(set(rest) - {self._tokenizer.unk_token_id}) == len(AMINO_ACIDS)
