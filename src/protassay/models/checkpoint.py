"""The files behind `hf:NAME`: a folder, or one commit on the Hub, and for a LoRA adapter its base model's too."""

import json
from functools import cached_property, partial
from pathlib import Path

from protassay.core.errors import InputError, ModelError, excerpt
from protassay.formats.cache import cached, content_digest
from protassay.formats.files import file_digest

_FORMAT = "hf1"
_ADAPTER_CONFIG, _MODEL_CONFIG = "adapter_config.json", "config.json"
# What transformers loads. A README, a trainer's state or results kept beside these change no reply.
_MODEL_FILES = (
    *("*.safetensors", "*model*.bin", "*.index.json", "config.json", "generation_config.json", _ADAPTER_CONFIG),
    *("tokenizer*", "*vocab*", "merges.txt", "*.model", "*.spm", "*.tiktoken", "tekken.json", "*_tokens*.json"),
    *("chat_template*", "additional_chat_templates/*"),
)
_TOKENIZER_FILES = ("tokenizer_config.json", "tokenizer.json", "tekken.json")
_MIN_BYTES_REMEMBERED = 50_000_000


class Checkpoint:
    """Also the model's `Fingerprint`."""

    is_exact = True

    def __init__(self, source: str, name: str) -> None:
        self.source, self._name = source, name
        self._is_folder = Path(source).is_dir()

    @cached_property
    def revision(self) -> str | None:
        """The Hub's commit. Everything is loaded from it, even if the repository moves on meanwhile."""
        return None if self._is_folder else self._config.parent.name

    @cached_property
    def base(self) -> "Checkpoint | None":
        """The model that this one adapts. A folder that holds a whole model beside its adapter needs none."""
        if self._config.name != _ADAPTER_CONFIG:
            return None
        try:
            source = json.loads(self._config.read_bytes())["base_model_name_or_path"] or ""
        except (OSError, ValueError, LookupError, TypeError):
            source = ""
        if not source or Path(source).resolve() == Path(self.source).resolve():
            raise self._unusable(f"its {_ADAPTER_CONFIG} names no base model in base_model_name_or_path")
        return Checkpoint(source, f"{self._name}: its base model {source}")

    @property
    def has_tokenizer(self) -> bool:
        return any(map(self._file, _TOKENIZER_FILES))

    def current(self) -> str:
        return self._fingerprint

    def matches(self, saved: str) -> bool:
        return saved == self._fingerprint

    def doubt(self) -> str:
        return "its files have changed" if self._is_folder else f"its files have changed (it is now at {self.revision})"

    @cached_property
    def _fingerprint(self) -> str:
        folder = Path(self.source)
        files = sorted({file for pattern in _MODEL_FILES for file in folder.glob(pattern) if file.is_file()})
        try:
            own = self.revision or [(file.relative_to(folder).as_posix(), _digest(file)) for file in files]
        except InputError as error:
            raise self._unusable(str(error)) from None
        return f"{_FORMAT}-{content_digest([own, self.base and self.base.current()])[:20]}"

    @cached_property
    def _config(self) -> Path:
        # Some trainers save the base model's config beside an adapter, without its weights.
        weights = (*Path(self.source).glob("model*.safetensors"), *Path(self.source).glob("pytorch_model*.bin"))
        if self._is_folder and not weights and (found := self._file(_ADAPTER_CONFIG)):
            return found
        if found := self._file(_MODEL_CONFIG) or self._file(_ADAPTER_CONFIG):
            return found
        if self._file("params.json"):
            raise self._unusable("it is in Mistral's own format; serve it with vLLM, and name it as openai:NAME")
        raise self._unusable(f"it has no {_MODEL_CONFIG} or {_ADAPTER_CONFIG}")

    def _file(self, name: str) -> Path | None:
        if self._is_folder:
            return path if (path := Path(self.source, name)).is_file() else None
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(self.source, name))
        except errors.LocalEntryNotFoundError as error:
            # Offline, a file that the repository lacks looks like any other that is not in the cache.
            if name != _ADAPTER_CONFIG:
                return None
            raise self._unusable(f"it is no folder, and not in the Hub's cache: {error.__cause__ or error}") from None
        except errors.EntryNotFoundError:
            return None
        except Exception as error:  # The HTTP library, and so its errors, differ between versions.
            raise self._unusable(f"it is no folder, and the Hub does not give it: {error}") from None

    def _unusable(self, cause: str) -> ModelError:
        return ModelError(f"{self._name}: cannot be loaded: {excerpt(cause, 300)}")


def _digest(file: Path) -> str:
    """Weights take long to read, and no program can write to a file and put its `st_ctime` back."""
    status = file.stat()
    if status.st_size < _MIN_BYTES_REMEMBERED:
        return file_digest(file)
    key = content_digest([file.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return cached(f"weights/{key}", partial(file_digest, file))
