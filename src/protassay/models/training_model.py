"""A transformers model that is being trained, asked as its checkpoint would be."""

from typing import Any

from protassay.models.generation import Generator, drop_own_decoding
from protassay.models.in_process import TransformersClient
from protassay.models.model import CallOptions


class TrainingModelClient(TransformersClient):
    """Between `open` and `close` the model writes as in `eval`. It is then handed back as it was."""

    def __init__(self, name: str, model: Any, tokenizer: Any, options: CallOptions) -> None:
        super().__init__(name, options)
        self.name, self.fingerprint = name, None
        # An adapter's layers are in its base model, and a processor holds its tokenizer.
        self._model = model.get_base_model() if hasattr(model, "get_base_model") else model
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._as_found: tuple[Any, list[tuple[Any, bool]]] | None = None

    def open(self) -> None:
        self._closed.clear()
        model = self._model
        self._as_found = model.generation_config, [(module, module.training) for module in model.modules()]
        drop_own_decoding(model, self._tokenizer)
        # Trainers turn the cache off, which makes each token cost as much as the whole prompt.
        self._generator = Generator(model.eval(), self._tokenizer, self._decoding | {"use_cache": True}, self._stops)

    def close(self) -> None:
        self._closed.set()
        if self._as_found:
            self._model.generation_config, modes = self._as_found
            for module, is_training in modes:
                module.training = is_training
        self._as_found = None
