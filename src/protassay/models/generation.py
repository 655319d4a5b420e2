"""Writing replies to a batch of prompts with a transformers model, each as if it were alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# These say how the model's vocabulary works. All else in a generation config is its publisher's taste.
_VOCABULARY_SETTINGS = (
    *("bos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id"),
    *("suppress_tokens", "begin_suppress_tokens"),
)


def drop_own_decoding(model: Any, tokenizer: Any) -> None:
    """A checkpoint's penalties would make one command mean another thing for each model, and hinder copying ids."""
    own = model.generation_config
    # A chat model is often given a new end token in its tokenizer, while its config keeps the base model's.
    ends = list(dict.fromkeys(_token_list(own.eos_token_id) + _token_list(tokenizer.eos_token_id)))
    kept = {name: getattr(own, name, None) for name in _VOCABULARY_SETTINGS}
    model.generation_config = type(own)(**kept, eos_token_id=ends or None)


def _token_list(tokens: int | list[int] | None) -> list[int]:
    if tokens is None:
        return []
    return tokens if isinstance(tokens, list) else [tokens]


@dataclass
class Generation:
    """One reply, in tokens."""

    prompt: list[int]
    budget: int
    written: list[int] = field(default_factory=list)
    ended: bool = False
    failure: str | None = None

    @property
    def is_open(self) -> bool:
        return not (self.ended or self.failure) and len(self.written) < self.budget


class Generator:
    def __init__(self, model: Any, tokenizer: Any, decoding: Mapping[str, Any], stops: Sequence[str]) -> None:
        self._model, self._tokenizer, self._stops = model, tokenizer, stops
        self._has_encoder = model.config.is_encoder_decoder
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        # A checkpoint's own beams and cut-offs would make one command mean another thing for each model.
        self._decoding: dict[str, Any] = {"num_beams": 1, "top_k": 0, "top_p": 1.0}
        self._decoding["do_sample"] = bool(decoding.get("temperature"))
        self._decoding |= {name: value for name, value in decoding.items() if value or name != "temperature"}
        if not self._decoding["do_sample"]:
            self._decoding |= dict.fromkeys(("temperature", "top_k", "top_p"))
        if stops:
            self._decoding |= {"stop_strings": list(stops), "tokenizer": tokenizer}
        ends = decoding.get("eos_token_id", model.generation_config.eos_token_id)
        ends = tokenizer.eos_token_id if ends is None else ends
        self._ends = _token_list(ends)
        self._decoding["eos_token_id"] = self._ends or None

    def begin(self, prompt: list[int], max_tokens: int) -> Generation:
        if not self._context:
            return Generation(prompt, max_tokens)
        room = self._context - (1 if self._has_encoder else len(prompt))
        if room < 1 or len(prompt) > self._context:
            cause = f"the prompt has {len(prompt):,} tokens, and the model's context holds {self._context:,}"
            return Generation(prompt, 0, failure=cause)
        return Generation(prompt, min(max_tokens, room))

    def write(self, generations: Sequence[Generation], seed: int, out_of_time: Callable[[], bool]) -> None:
        """Generate the replies. Those that time ran out on are left open."""
        import torch

        device = self._model.device
        gpus = [device.index or 0] if device.type == "cuda" else []
        with torch.random.fork_rng(gpus):
            torch.manual_seed(seed)
            # A long prompt reaches the end of the context first; the others then go on without it.
            while (
                unfinished := [generation for generation in generations if generation.is_open]
            ) and not out_of_time():
                self._extend_in_memory(unfinished, out_of_time)

    def _extend_in_memory(self, generations: Sequence[Generation], out_of_time: Callable[[], bool]) -> None:
        import torch

        try:
            return self._extend(generations, out_of_time)
        except torch.OutOfMemoryError:
            if len(generations) == 1:
                generations[0].failure = f"out of memory on a prompt of {len(generations[0].prompt):,} tokens"
                return None
        # Outside the handler, whose traceback holds on to the memory.
        self._extend_in_memory(generations[: len(generations) // 2], out_of_time)
        return self._extend_in_memory(generations[len(generations) // 2 :], out_of_time)

    def _extend(self, generations: Sequence[Generation], out_of_time: Callable[[], bool]) -> None:
        import torch

        rows = [generation.prompt + generation.written for generation in generations]
        width = max(map(len, rows))

        def padded(row: list[int], filler: int) -> list[int]:
            padding = [filler] * (width - len(row))
            return row + padding if self._has_encoder else padding + row

        output = self._model.generate(
            # Padding with a token of the prompt needs no pad token, and adds nothing for a repetition penalty to see.
            input_ids=torch.tensor([padded(row, row[0]) for row in rows], device=self._model.device),
            attention_mask=torch.tensor([padded([1] * len(row), 0) for row in rows], device=self._model.device),
            max_new_tokens=min(generation.budget - len(generation.written) for generation in generations),
            stopping_criteria=[lambda *_, **__: out_of_time()],
            **self._decoding,
        )
        for generation, tokens in zip(
            generations, output[:, 1 if self._has_encoder else width :].tolist(), strict=True
        ):
            for token in tokens:
                generation.written.append(token)
                if token in self._ends or self._ends_in_a_stop(generation.written):
                    generation.ended = True
                    break

    def _ends_in_a_stop(self, written: list[int]) -> bool:
        return any(stop in self._tokenizer.decode(written[-len(stop.encode()) - 1 :]) for stop in self._stops)
