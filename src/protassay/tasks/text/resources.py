"""What text is graded with: the bundled entities, users' lists of more, and a tokenizer for BLEU."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.formats.cache import cached
from protassay.formats.files import file_digest, read_lines
from protassay.formats.interpro import read_entries
from protassay.formats.obo import load_ontology
from protassay.formats.rows import column_name
from protassay.metrics import vocabulary


@functools.cache
def bundled_vocabulary() -> vocabulary.Vocabulary:
    def build() -> dict[str, str]:
        return dict(sorted(vocabulary.build_vocabulary([], load_ontology(None)).entities.items()))

    return vocabulary.Vocabulary(cached("tables/entities", build))


def read_entities(path: Path) -> list[list[str]]:
    """Return each entity's name and synonyms: the names in InterPro's `entry.list`, or each line's cells."""
    lines = [line for line in read_lines(path) if line.strip() and not line.startswith("#")]
    if not lines:
        raise InputError(f"{path}: holds no entity; expected a name on each line, with any synonyms after tabs")
    if any("entry_name" in column_name(line) for line in lines[:5]):
        return [[name] for name in read_entries(path)[0].values()]
    return [[cell.strip() for cell in line.split("\t") if cell.strip()] for line in lines]


def load_tokenizer(name: str) -> tuple[Callable[[str], Sequence[str]], str]:
    """Return the tokenizer of a Hub model, a folder or a `tokenizer.json`, and its name for signatures."""
    from tokenizers import Tokenizer

    try:
        path = _tokenizer_file(name)
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises the bare class.
        raise InputError(f"--tokenizer {name}: no tokenizer.json can be loaded: {excerpt(str(error), 300)}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    shown = Path(name).name if Path(name).exists() else name
    return lambda text: tokenizer.encode(text, add_special_tokens=False).tokens, f"{shown}-{file_digest(path)[:12]}"


def _tokenizer_file(name: str) -> Path:
    if Path(name).exists():
        return Path(name) / "tokenizer.json" if Path(name).is_dir() else Path(name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "tokenizer.json"))
