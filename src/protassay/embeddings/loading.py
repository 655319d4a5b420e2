"""Loading a transformers encoder by name or folder, onto the best device."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from protassay.core.errors import ModelError, excerpt, listing
from protassay.embeddings.tokens import ResidueTokenizer, Tokens

MAX_CONTEXT = 1022


class LoadedModel:
    """An encoder with its tokenizer, ready to run. With `masked`, it has the head that predicts residues."""

    def __init__(self, name: str, *, masked: bool = False) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model = _load(name, masked)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.tokenize = ResidueTokenizer(tokenizer)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise ModelError(f"the encoder {name} cannot be loaded: {excerpt(str(error), 300)}") from None
        self.mask: int | None = tokenizer.mask_token_id
        self.config = model.config
        self.context = min(MAX_CONTEXT, _positions(model) - self.tokenize.special_count)
        """The most residues that it reads at once."""
        self.fingerprint = _fingerprint(model)
        """The same for the same weights, by whatever name or folder."""
        if self.config.model_type == "esm":
            for layer in model.base_model.encoder.layer:
                # The same function in one pass over memory instead of five.
                layer.intermediate = torch.nn.Sequential(layer.intermediate.dense, torch.nn.GELU())
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        # Some other models, such as Ankh, overflow in half precision.
        is_halved = self.device != "cpu" and self.config.model_type == "esm"
        self._model = model.to(self.device, torch.float16 if is_halved else torch.float32)
        # The maths library sets itself up on first use; no two threads should race to that.
        self([self.tokenize("M" * min(64, self.context))])

    def __call__(self, batch: Sequence[Tokens], **options: bool) -> Any:
        import torch

        ids = torch.full((len(batch), max(len(tokens.ids) for tokens in batch)), self.tokenize.padding)
        is_read = torch.zeros(ids.shape, dtype=torch.bool)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens.ids)] = torch.tensor(tokens.ids)
            is_read[row, : len(tokens.ids)] = True
        with torch.inference_mode():
            return self._model(input_ids=ids.to(self.device), attention_mask=is_read.to(self.device), **options)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """A batch on each core is faster than all cores on each batch, and gives the same bits for any `--threads`."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _load(name: str, masked: bool) -> Any:
    import torch
    import transformers

    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    is_masked_kind = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if masked:
        if not is_masked_kind:
            raise ValueError(f"it is a {config.model_type} model, which does not predict masked residues")
        loader = transformers.AutoModelForMaskedLM
    elif type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        # Of a T5, this takes the encoder alone.
        loader = transformers.AutoModelForTextEncoding
    elif is_masked_kind or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        loader = transformers.AutoModel
    else:
        raise ValueError(f"it is a {config.model_type} model, not an encoder")
    model, loading = loader.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    # transformers fills what a checkpoint lacks with random numbers.
    if missing := sorted(key for key in loading["missing_keys"] if not _is_unused(key)):
        raise ValueError(f"it has no weights for {listing(missing, 2)}")
    return (model.get_encoder() if not masked and hasattr(model, "decoder") else model).eval()


def _is_unused(parameter: str) -> bool:
    return "pooler" in parameter or "contact_head" in parameter


def _positions(model: Any) -> int:
    """Return how many tokens fit. RoBERTa and its like number them from after the padding token."""
    positions = getattr(model.config, "max_position_embeddings", None) or 2 * MAX_CONTEXT
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return int(positions if padding is None else positions - padding - 1)


def _fingerprint(model: Any) -> str:
    if type(model).__name__ == "EsmModel":
        # Knowledge bases have stored this.
        weights = [model.get_input_embeddings().weight, *model.encoder.parameters()]
        samples = [tensor.detach().flatten()[:1024] for tensor in weights]
    else:
        used = (tensor.detach().flatten() for name, tensor in model.named_parameters() if not _is_unused(name))
        samples = [tensor[:: len(tensor) // 4096 + 1] for tensor in used]
    return hashlib.sha256(b"".join(sorted(sample.numpy().tobytes() for sample in samples))).hexdigest()[:16]
