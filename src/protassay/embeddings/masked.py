"""Scoring variants with no training rows, by a masked encoder's log-odds (Meier et al., 2021)."""

from collections.abc import Collection, Sequence
from itertools import groupby
from string import ascii_uppercase

from protassay.alignment.searcher import Searcher
from protassay.core.errors import ModelError
from protassay.core.progress import begin_stage, unseen
from protassay.embeddings.cache import VectorCache
from protassay.embeddings.embedder import BATCH_TOKENS, Vectors, encoder_name
from protassay.embeddings.loading import LoadedModel, one_thread_each

Variant = tuple[str, Sequence[tuple[int, str, str]]]
"""A wild type, and substitutions: each a position from 0, the wild residue and the new one."""
_MASK = "?"


class MaskedEncoder:
    def __init__(self, name: str, searcher: Searcher) -> None:
        self._name = encoder_name(name)
        self._model = LoadedModel(self._name, masked=True)
        if self._model.mask is None or not self._model.tokenize.letters:
            raise ModelError(f"the encoder {name} cannot mask a single residue, so it cannot score variants")
        self._map = searcher.executor.map if self._model.device == "cpu" else map
        self._cache = VectorCache(f"{self._model.fingerprint}-masked")

    def log_odds(self, variants: Sequence[Variant]) -> list[float]:
        """Return for each variant the sum, over its substitutions, of log P(new) - log P(wild).

        Each position is masked alone in the wild type, so one pass of the model serves all the variants there.
        """
        sites = {(wild_type, position) for wild_type, substitutions in variants for position, _, _ in substitutions}
        masked = {site: self._masked(*site) for site in sites}
        logits, scores = self._logits(set(masked.values())), []
        for wild_type, substitutions in variants:
            score = 0.0
            for position, wild, new in substitutions:
                at_site = logits[masked[wild_type, position]]
                score += float(at_site[ascii_uppercase.index(new)] - at_site[ascii_uppercase.index(wild)])
            scores.append(score)
        return scores

    def _masked(self, wild_type: str, position: int) -> str:
        """Return as much around the position as the model can read."""
        context = self._model.context
        start = max(min(position - context // 2, len(wild_type) - context), 0)
        return wild_type[start:position] + _MASK + wild_type[position + 1 : start + context]

    def _logits(self, windows: Collection[str]) -> dict[str, Vectors]:
        logits = self._cache.get(windows)
        missing = sorted(set(windows) - logits.keys(), key=lambda window: (len(window), window))
        batches: list[list[str]] = []
        for length, group in groupby(missing, len):
            alike = list(group)
            size = max(BATCH_TOKENS[self._model.device] // length, 1)
            batches += (alike[start : start + size] for start in range(0, len(alike), size))
        advance = begin_stage("Masking each position", len(missing)) if missing else unseen
        with one_thread_each():
            for made in self._map(self._predict, batches):
                self._cache.put(made)
                logits |= made
                advance(len(made))
        return logits

    def _predict(self, windows: Sequence[str]) -> dict[str, Vectors]:
        """Return the logit of each letter in the masked place."""
        batch = list(map(self._model.tokenize, windows))
        places = [tokens.of_residues[window.index(_MASK)] for tokens, window in zip(batch, windows, strict=True)]
        for tokens, place in zip(batch, places, strict=True):
            tokens.ids[place] = self._model.mask or 0
        letters = [self._model.tokenize.letters[letter] for letter in ascii_uppercase]
        logits = self._model(batch).logits[range(len(batch)), places][:, letters].float()
        if not logits.isfinite().all():
            raise ModelError(f"{self._name} gave values that are not numbers on {self._model.device}")
        return dict(zip(windows, logits.cpu().numpy(), strict=True))
