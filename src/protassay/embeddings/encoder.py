"""One layer of a transformers encoder, as a function from a batch of sequences to vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError, ModelError
from protassay.embeddings.loading import LoadedModel


class Encoder:
    def __init__(self, name: str, first_token: bool = False, layer: int | None = None) -> None:
        """Layer 0 is the input's embedding, and -1 or None the last."""
        self.name, self.first_token, self._model = name, first_token, LoadedModel(name)
        self.device, self.context = self._model.device, self._model.context
        self.width: int = self._model.config.hidden_size
        last = self._model.config.num_hidden_layers
        if layer is not None and not -last - 1 <= layer <= last:
            raise InputError(f"--layer is {layer}, but {name} has the layers 0 to {last}")
        self._layer = None if layer in (None, -1, last) else (layer or 0) % (last + 1)
        self.fingerprint = self._model.fingerprint + ("-cls" if first_token else "")
        """The same for the same weights and layer, by whatever name or folder."""
        if self._layer is not None:
            self.fingerprint += f"-layer{self._layer}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_on_worker, (self.name, self.fingerprint, self.first_token, self._layer)

    def __call__(self, windows: Sequence[str], per_residue: bool = False) -> list[NDArray[np.float32]]:
        """Return each window's vectors of residues, or else their sum, or its first token's."""
        batch = list(map(self._model.tokenize, windows))
        output = self._model(batch, output_hidden_states=self._layer is not None)
        states = output.last_hidden_state if self._layer is None else output.hidden_states[self._layer]
        made = []
        for tokens, state in zip(batch, states, strict=True):
            vectors = state[[0] if self.first_token else tokens.of_residues].float()
            if not vectors.isfinite().all():
                raise ModelError(f"{self.name} gave values that are not numbers on {self.device}")
            made.append((vectors if per_residue else vectors.sum(dim=0)).cpu().numpy())
        return made


def _load_on_worker(name: str, fingerprint: str, first_token: bool, layer: int | None) -> Encoder:
    import torch

    # As on one machine, so that the sums have the same bits.
    torch.set_num_threads(1)
    if (encoder := Encoder(name, first_token, layer)).fingerprint != fingerprint:
        raise ModelError(f"the encoder {name} loads other weights on a worker than here")
    return encoder
