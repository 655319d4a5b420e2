"""Models run in this process by transformers, one prompt at a time, with greedy decoding."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from protassay.core.errors import ModelError, excerpt
from protassay.core.replies import is_reasoning_mark, opens_reasoning
from protassay.models.model import CallError, CallOptions, Completion


class TransformersClient:
    is_remote = False

    def __init__(self, source: str, options: CallOptions) -> None:
        self._source = source
        self._options = options
        self._closed = threading.Event()
        self._model: Any = None
        self.name = f"hf:{source}"
        self.concurrency = 1
        self.settings: Mapping[str, str | int | float] = {"max_tokens": options.max_tokens, "temperature": 0}

    def open(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise ModelError(f'{self.name} needs torch and transformers; in a clone, run: pip install ".[embed]"')
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with self._loading():
            self._config = transformers.AutoConfig.from_pretrained(self._source, trust_remote_code=False)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self._source, trust_remote_code=False)

    def check(self) -> None:
        pass

    def complete(self, prompt: str) -> Completion:
        import torch

        model = self._model = self._model or self._load_weights()
        tokens = self._tokenize(prompt).to(model.device)
        length = tokens["input_ids"].shape[1]
        context = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        budget = min(self._options.max_tokens, context - length) if context else self._options.max_tokens
        if budget < 1:
            raise CallError(f"the prompt has {length:,} tokens, and the model's context holds {context:,}")
        deadline = time.monotonic() + self._options.timeout

        def out_of_time(*_: object, **__: object) -> bool:
            return self._closed.is_set() or time.monotonic() > deadline

        try:
            output = model.generate(**tokens, max_new_tokens=budget, do_sample=False, stopping_criteria=[out_of_time])
        except torch.OutOfMemoryError:
            raise CallError(f"out of memory on a prompt of {length:,} tokens") from None
        generated = output[0, length:].tolist()
        stops = model.generation_config.eos_token_id
        ended = generated[-1] in (stops if isinstance(stops, list) else [stops])
        if not ended and len(generated) < budget and out_of_time():
            raise CallError(f"no reply within {self._options.timeout:g} s; see --timeout", transient=True)
        return Completion(
            text=self._reply(tokens["input_ids"][0].tolist(), generated),
            truncated=not ended,
            prompt_tokens=length,
            completion_tokens=len(generated),
        )

    def close(self) -> None:
        self._closed.set()
        self._model = None

    def _reply(self, prompt: list[int], generated: list[int]) -> str:
        """Keep the marks that set reasoning apart, also one that the chat template wrote."""
        tokenizer = self._tokenizer
        special = {number: token.content for number, token in tokenizer.added_tokens_decoder.items() if token.special}
        kept = [number for number in generated if number not in special or is_reasoning_mark(special[number])]
        return "<think>" * opens_reasoning(tokenizer.decode(prompt[-20:])) + str(tokenizer.decode(kept))

    def _tokenize(self, prompt: str) -> Any:
        if not self._tokenizer.chat_template:
            return self._tokenizer(prompt, return_tensors="pt")
        messages = [{"role": "user", "content": prompt}]
        return self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )

    def _load_weights(self) -> Any:
        import torch
        import transformers

        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        with self._loading():
            # Half precision is slower than full on most CPUs.
            model = transformers.AutoModelForCausalLM.from_pretrained(
                self._source, dtype="auto" if device else torch.float32, trust_remote_code=False
            )
            return model.to(device or "cpu").eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise ModelError(f"{self.name}: cannot be loaded: {excerpt(str(error), 300)}") from None
