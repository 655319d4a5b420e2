"""An ESM-2 model, loaded through transformers onto the best device."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import ModelError, excerpt


class EsmModel:
    def __init__(self, name: str, first_token: bool = False) -> None:
        import torch

        self.name, self.first_token = name, first_token
        self._tokenizer, model = _load(name)
        self.fingerprint = _fingerprint(model) + "-cls" * first_token
        """The same for the same weights, by whatever name or folder."""
        self.width: int = model.config.hidden_size
        for layer in model.encoder.layer:
            # The same function in one pass over memory instead of five.
            layer.intermediate = torch.nn.Sequential(layer.intermediate.dense, torch.nn.GELU())
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        self._model = model if self.device == "cpu" else model.to(self.device, torch.float16)
        # The maths library sets itself up on first use; no two threads should race to that.
        self(["M" * 64])

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_on_worker, (self.name, self.fingerprint, self.first_token)

    def __call__(self, windows: Sequence[str]) -> NDArray[np.float32]:
        """Return each window's sum of the last layer over its residues, or its first token's."""
        import torch

        tokenizer, lengths = self._tokenizer, [len(window) for window in windows]
        tokens = torch.full((len(windows), max(lengths) + 2), tokenizer.pad_token_id)
        for row, window in enumerate(windows):
            # Letter by letter: the tokenizer would make one token of a run of unknown letters.
            ids = [tokenizer.cls_token_id, *tokenizer.convert_tokens_to_ids(list(window)), tokenizer.eos_token_id]
            tokens[row, : len(ids)] = torch.tensor(ids)
        tokens = tokens.to(self.device)
        with torch.inference_mode():
            states = self._model(input_ids=tokens, attention_mask=tokens != tokenizer.pad_token_id).last_hidden_state
            spans = (slice(0, 1) if self.first_token else slice(1, length + 1) for length in lengths)
            sums = torch.stack([states[row, span].float().sum(dim=0) for row, span in enumerate(spans)])
        if not sums.isfinite().all():
            raise ModelError(f"{self.name} gave values that are not numbers on {self.device}")
        return np.asarray(sums.cpu().numpy())


def _load_on_worker(name: str, fingerprint: str, first_token: bool) -> EsmModel:
    import torch

    # As on one machine, so that the sums have the same bits.
    torch.set_num_threads(1)
    if (model := EsmModel(name, first_token)).fingerprint != fingerprint:
        raise ModelError(f"--embedding {name} loads other weights on a worker than here")
    return model


def _load(name: str) -> tuple[Any, Any]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type != "esm":
            raise ValueError(f"it is a {config.model_type} model, not ESM")
        model = transformers.EsmModel.from_pretrained(name, add_pooling_layer=False, dtype=torch.float32)
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False), model.eval()
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelError(f"--embedding {name} cannot be loaded: {excerpt(str(error), 300)}") from None


def _fingerprint(model: Any) -> str:
    weights = [model.get_input_embeddings().weight, *model.encoder.parameters()]
    samples = sorted(tensor.detach().flatten()[:1024].numpy().tobytes() for tensor in weights)
    return hashlib.sha256(b"".join(samples)).hexdigest()[:16]
