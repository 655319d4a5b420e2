"""A data set's card, README.md, whose `configs` say which file holds which split, whatever the files are called."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import read_text
from protassay.formats.globs import matches

CARD_NAME = "README.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?\n)---", re.DOTALL)
_NAMES_CONFIGS = re.compile(r"""^\W*configs["']?\s*:""", re.MULTILINE)
# As in data/SUBSET/SPLIT/FILE.
_MAX_LEVELS_ABOVE = 4


class Part(NamedTuple):
    """One split of one config."""

    config: str
    split: str | None
    """None where the card lists files and names no split."""


@dataclass(frozen=True)
class Card:
    path: Path
    patterns: Sequence[tuple[Part, str]]
    """Relative to the card's folder."""

    def parts_of(self, files: Sequence[Path]) -> dict[Path, list[Part]]:
        """Return the files that the card names. A config such as "all", which only repeats others, is left out."""
        by_config: defaultdict[str, set[tuple[Path, str | None]]] = defaultdict(set)
        for part, pattern in self.patterns:
            by_config[part.config].update((file, part.split) for file in files if self.names(pattern, file))
        for config in sorted(by_config, key=lambda config: -len(by_config[config])):
            if by_config[config] <= set().union(*(found for other, found in by_config.items() if other != config)):
                del by_config[config]
        parts = defaultdict(list)
        for config, found in by_config.items():
            for file, split in sorted(found, key=str):
                parts[file].append(Part(config, split))
        return dict(parts)

    def names(self, pattern: str, file: Path) -> bool:
        return matches(pattern, whole_path(file).relative_to(self.path.parent))


def find_card(root: Path, files: Sequence[Path]) -> Card | None:
    """Return the card in this folder, or one above it that names some of these files."""
    root = whole_path(root)
    if (path := root / CARD_NAME).is_file() and (patterns := _read_patterns(path)):
        return Card(path, patterns)
    for folder in root.parents[:_MAX_LEVELS_ABOVE]:
        # Naming a folder or a file inside is the way past a card that cannot be read.
        with suppress(InputError):
            if (path := folder / CARD_NAME).is_file() and (card := Card(path, _read_patterns(path))).parts_of(files):
                return card
    return None


def whole_path(path: Path) -> Path:
    """Links are not followed, because every file in the Hub's cache is one."""
    return Path(os.path.normpath(path.absolute()))


def _read_patterns(path: Path) -> list[tuple[Part, str]]:
    try:
        front = _FRONT_MATTER.match(read_text(path))
    except InputError:  # Somebody's notes, in no known encoding.
        return []
    if not front or not _NAMES_CONFIGS.search(front[1]):
        return []
    import yaml

    try:
        # This loader leaves every value as text, so a split named "no" or "2020" keeps its name.
        return list(_patterns(yaml.load(front[1], yaml.BaseLoader).get("configs") or []))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: its configs cannot be read ({excerpt(str(error), 120)}); "
            "expected data_files with a split and a path for each"
        ) from None


def _patterns(configs: Any) -> Iterator[tuple[Part, str]]:
    for config in _as_list(configs):
        # Older cards list only their configs' names.
        if isinstance(config, str):
            continue
        name, folder = config.get("config_name", "default"), config.get("data_dir", "")
        files = config.get("data_files") or ("**" if folder else [])
        if isinstance(files, dict) and "path" not in files:
            files = [{"split": split, "path": paths} for split, paths in files.items()]
        for entry in _as_list(files):
            split, paths = (None, entry) if isinstance(entry, str) else (entry["split"], entry["path"])
            for pattern in _as_list(paths):
                if "://" not in pattern:
                    yield Part(str(name), split and split.strip()), PurePosixPath(folder, pattern).as_posix()


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
