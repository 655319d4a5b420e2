"""Models that are Python objects of the user's."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel, NonNegativeInt, ValidationError

from protassay.core.errors import ModelError, excerpt
from protassay.core.progress import notices
from protassay.models.fingerprints import ObjectFingerprint
from protassay.models.model import Call, CallError, CallOptions, Completion, Model, Outcome, Settings


class _Returned(BaseModel, extra="forbid"):
    text: str
    reasoning: str | None = None
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    truncated: bool = False


class OwnModelClient:
    is_remote = False

    def __init__(self, model: Model, options: CallOptions) -> None:
        self._model, self._options = model, options
        self._complete_batch = getattr(model, "complete_batch", None)
        self.name = model.name
        self.fingerprint = ObjectFingerprint(model, self.name)
        self.settings: Settings = {"system": options.system} if options.system else {}
        self.concurrency, self.batch_size = (
            (1, options.batch_size) if self._complete_batch else (options.concurrency, 1)
        )

    def open(self) -> None:
        if self._options.temperature or self._options.top_p or self._options.request:
            notices.warning("%s gets only the prompt; temperature, top_p and request do not reach it.", self.name)

    def check(self) -> None:
        pass

    def complete(self, calls: Sequence[Call]) -> list[Outcome]:
        prompts = [self._options.as_one_text(call.prompt) for call in calls]
        try:
            with self.fingerprint.watching():
                replies = self._complete_batch(prompts) if self._complete_batch else [self._model.complete(prompts[0])]
                is_list = isinstance(replies, Iterable) and not isinstance(replies, str | Mapping)
                replies = list(replies) if is_list else replies
        except ModelError:
            raise
        except Exception as error:
            if len(calls) > 1:
                # One bad prompt should not fail the others.
                return [outcome for call in calls for outcome in self.complete([call])]
            return [CallError(f"{type(error).__name__}: {excerpt(str(error), 300)}", transient=True)]
        if not is_list or len(replies) != len(calls):
            found = f"{len(replies)} replies" if is_list else type(replies).__name__
            raise ModelError(f"{self.name}: complete_batch() returned {found}; expected a list of {len(calls)}")
        return list(map(self._completion, replies))

    def _completion(self, reply: object) -> Completion:
        if isinstance(reply, str):
            return Completion(reply)
        found = type(reply).__name__
        if isinstance(reply, Mapping):
            try:
                return Completion(**dict(_Returned.model_validate(dict(reply))))
            except ValidationError as error:
                fault = error.errors()[0]
                found = f"a mapping with a fault in {fault['loc'][0]} ({fault['msg']})"
        method = "complete_batch" if self._complete_batch else "complete"
        fields = ", ".join(_Returned.model_fields)
        raise ModelError(f"{self.name}: {method}() returned {found}; expected str, or a mapping of {fields}")

    def close(self) -> None:
        self.fingerprint.remember_own_changes()
