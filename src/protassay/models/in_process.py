"""Models run in this process by transformers: chat models, base models and encoder-decoders."""

import threading
import time
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import jinja2

from protassay.core.errors import ModelError, excerpt, listing
from protassay.core.replies import is_reasoning_mark, opens_reasoning
from protassay.models.checkpoint import Checkpoint
from protassay.models.generation import Generation, Generator, drop_own_decoding
from protassay.models.model import Call, CallError, CallOptions, Completion, Fingerprint, Outcome, Settings

DECODING = "decoding"
"""The setting which says that a checkpoint's own penalties and cut-offs were left out."""


class TransformersClient:
    is_remote, concurrency = False, 1

    def __init__(self, source: str, options: CallOptions) -> None:
        self._options = options
        self._closed = threading.Event()
        self._generator: Generator | None = None
        self.name = f"hf:{source}"
        self._checkpoint = Checkpoint(source, self.name)
        self.fingerprint: Fingerprint | None = self._checkpoint
        self.batch_size, self.keeps_own_decoding = options.batch_size, False
        self.settings: Settings = {**options.settings, DECODING: "plain"}
        # What is left of a request's fields once these are taken is for `generate`.
        self._decoding = fields = options.sampling
        self._max_tokens = options.max_tokens
        for name in ("max_tokens", "max_completion_tokens", "max_new_tokens"):
            self._max_tokens = fields.pop(name, self._max_tokens)
        self._seed, stop = fields.pop("seed", options.seed), fields.pop("stop", [])
        self._stops = [stop] if isinstance(stop, str) else stop
        self._chat_template = fields.pop("chat_template", None)
        self._chat_options = {name: fields.pop(name) for name in ("reasoning_effort",) if name in fields}
        self._chat_options |= fields.pop("chat_template_kwargs", {})

    def open(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise ModelError(f'{self.name} needs torch and transformers; in a clone, run: pip install ".[embed]"')
        import transformers

        self._closed.clear()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if unknown := self._decoding.keys() - transformers.GenerationConfig().to_dict().keys():
            raise ModelError(f"{self.name}: transformers has no generation setting {listing(sorted(unknown))}")
        self._whole = self._checkpoint.base or self._checkpoint
        if self._checkpoint.base and not find_spec("peft"):
            raise ModelError(
                f'{self.name} is a LoRA adapter, which needs peft; in a clone, run: pip install ".[embed]"'
            )
        # Training may have added tokens, or a chat template.
        has_own_tokenizer = not self._checkpoint.base or self._checkpoint.has_tokenizer
        with self._loading():
            self._config = _load(transformers.AutoConfig, self._whole)
            self._tokenizer = _load(transformers.AutoTokenizer, self._checkpoint if has_own_tokenizer else self._whole)
        if masked := [name for name in self._config.architectures or () if name.endswith("ForMaskedLM")]:
            raise ModelError(f"{self.name} is an encoder ({masked[0]}) and writes no text; for ESM-2, see --embedding")

    def check(self) -> None:
        pass

    def complete(self, calls: Sequence[Call]) -> list[Outcome]:
        generator = self._generator = self._generator or self._load_weights()
        generations = [generator.begin(self._tokenize(call.prompt), self._max_tokens) for call in calls]
        deadline = time.monotonic() + self._options.timeout * len(calls)
        seed = zlib.crc32(ascii([self._seed, *calls]).encode())
        try:
            generator.write(generations, seed, lambda: self._closed.is_set() or time.monotonic() > deadline)
        except (ValueError, TypeError) as error:
            raise ModelError(f"{self.name}: cannot generate: {excerpt(str(error), 300)}") from None
        return list(map(self._outcome, generations))

    def close(self) -> None:
        self._closed.set()
        self._generator = None

    @cached_property
    def _special(self) -> dict[int, str]:
        return _special_tokens(self._tokenizer)

    def _outcome(self, generation: Generation) -> Outcome:
        if generation.failure:
            return CallError(generation.failure)
        if generation.is_open:
            return CallError(f"no reply within {self._options.timeout:g} s; see --timeout", transient=True)
        tokenizer, special = self._tokenizer, self._special
        # Keep the marks that set reasoning apart, also one that the chat template wrote.
        kept = [number for number in generation.written if number not in special or is_reasoning_mark(special[number])]
        text = str(tokenizer.decode(kept))
        for stop in self._stops:
            text = text.partition(stop)[0]
        if opens_reasoning(tokenizer.decode(generation.prompt[-20:])):
            text = f"<think>{text}"
        return Completion(
            text, not generation.ended, prompt_tokens=len(generation.prompt), completion_tokens=len(generation.written)
        )

    def _tokenize(self, prompt: str) -> list[int]:
        # Mistral's tokenizer knows its chat format with no template.
        can_chat = self._chat_template or self._tokenizer.chat_template or _is_mistral_s(self._tokenizer)
        if self._chat_template is False or not can_chat:
            return list(self._tokenizer(self._options.as_one_text(prompt))["input_ids"])
        try:
            tokens = self._tokenizer.apply_chat_template(
                self._options.messages(prompt),
                **({"chat_template": self._chat_template} if self._chat_template else {}),
                add_generation_prompt=True,
                return_dict=True,
                **self._chat_options,
            )
        except (jinja2.TemplateError, ValueError) as error:
            raise ModelError(f"{self.name}: its chat template refused the prompt: {excerpt(str(error), 300)}") from None
        return list(tokens["input_ids"])

    def _load_weights(self) -> Generator:
        import torch
        import transformers

        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
        kind = transformers.AutoModelForCausalLM
        is_causal = type(self._config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        if self._config.is_encoder_decoder:
            kind = transformers.AutoModelForSeq2SeqLM
        # A model that also takes images, such as Mistral 3, writes text without them.
        elif hasattr(self._config, "text_config") and not is_causal:
            kind = transformers.AutoModelForImageTextToText
        with self._loading():
            # Half precision is slower than full on most CPUs.
            model, loaded = _load(
                kind, self._whole, dtype="auto" if device else torch.float32, output_loading_info=True
            )
            if missing := loaded["missing_keys"]:
                raise ValueError(f"it lacks the weights for writing text, such as {min(missing)}")
            if self._checkpoint.base:
                self._add_adapter(model)
            if not self.keeps_own_decoding:
                drop_own_decoding(model, self._tokenizer)
            return Generator(model.to(device or "cpu").eval(), self._tokenizer, self._decoding, self._stops)

    def _add_adapter(self, model: Any) -> None:
        from peft import PeftModel

        if len(self._tokenizer) > model.get_input_embeddings().num_embeddings:
            model.resize_token_embeddings(len(self._tokenizer), mean_resizing=False)
        with warnings.catch_warnings():
            # peft would go on with the base model alone, which would then be scored under the adapter's name.
            warnings.filterwarnings("error", ".*missing adapter keys")
            try:
                adapted = PeftModel.from_pretrained(model, self._checkpoint.source, revision=self._checkpoint.revision)
            except UserWarning:
                raise ValueError(f"its weights do not fit its base model, {self._whole.source}") from None
        # LoRA's layers are put into the model itself, but a learnt prompt is not.
        if adapted.active_peft_config.is_prompt_learning:
            raise ValueError("it is a learnt prompt, and only adapters such as LoRA can be used")

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise ModelError(f"{self.name}: cannot be loaded: {excerpt(str(error), 300)}") from None


def _load(kind: Any, checkpoint: Checkpoint, **settings: Any) -> Any:
    return kind.from_pretrained(checkpoint.source, revision=checkpoint.revision, trust_remote_code=False, **settings)


def _is_mistral_s(tokenizer: Any) -> bool:
    return type(tokenizer).__name__.startswith("MistralCommon")


def _special_tokens(tokenizer: Any) -> dict[int, str]:
    if _is_mistral_s(tokenizer):
        return {number: tokenizer.convert_ids_to_tokens(number) for number in tokenizer.all_special_ids}
    return {number: token.content for number, token in tokenizer.added_tokens_decoder.items() if token.special}
