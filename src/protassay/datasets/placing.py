"""The split and the subtask that a table gets from its data set's card, or else from its path."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from protassay.formats.files import uncompressed_name
from protassay.formats.globs import fixed_part
from protassay.formats.hub_card import Part, find_card
from protassay.formats.rows import column_name

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
}
SPLIT_IN_NAME = re.compile(rf"(?<![a-z])({'|'.join(_SPLITS)})(?![a-z])", re.IGNORECASE)
# These mean test, as on the Hub, unless the name has another split's word.
_EVALUATION_IN_NAME = re.compile(r"(?<![a-z])eval(?:uation)?(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"[-_]?(?:part|shard|chunk)?[-_]?\d+(?:-of-\d+(?:-[0-9a-f]+)?)?$")

_Place = tuple[str | None, str]
_NameParts = tuple[str | None, str, str]


@functools.lru_cache
def split_name(text: str) -> str:
    name = column_name(text)
    return _SPLITS.get(name, name)


def places(paths: Sequence[Path], root: Path) -> list[_Place]:
    """Return each table's split and subtask. A path that is repeated gets the next of those that the card gives it.

    >>> places([Path("d/test_mf.csv"), Path("d/test_bp.csv"), Path("d/train-0001.csv")], Path("d"))
    [('test', 'mf'), ('test', 'bp'), ('train', '')]
    """
    root = fixed_part(root)
    named = [_name_parts(_relative_name(path, root)) for path in paths]
    by_name = _told_apart(named)
    card = find_card(root, paths)
    if not card or (parts := card.parts_of(paths)).keys() != set(paths):
        return by_name
    taken: Counter[Path] = Counter()
    stated = []
    for path in paths:
        stated.append(parts[path][taken[path]])
        taken[path] += 1
    has_test = {part.config for part in stated if split_name(part.split or "") == "test"}
    is_one_config = len({part.config for part in stated}) == 1
    by_card = _told_apart(
        [
            _card_parts(part._replace(config="") if is_one_config else part, name, has_test=part.config in has_test)
            for part, name in zip(stated, named, strict=True)
        ]
    )
    return by_name if _says_as_much(by_name, by_card) else by_card


def _card_parts(part: Part, named: _NameParts, *, has_test: bool) -> _NameParts:
    if not part.split:
        return named[0], part.config, ""
    split, subtask, ending = _name_parts(part.split)
    # A split of another name, or "eval" beside "test", stays apart under its name.
    if not split or (has_test and not SPLIT_IN_NAME.search(part.split)):
        return column_name(part.split), part.config, ""
    return split, f"{part.config}/{subtask}".strip("/"), ending


def _says_as_much(by_name: Sequence[_Place], by_card: Sequence[_Place]) -> bool:
    """Say whether the names give the card's splits and subtasks, or subtasks where the card has none."""
    if [split for split, _ in by_name] != [split for split, _ in by_card]:
        return False
    pairs = {(name[1], card[1]) for name, card in zip(by_name, by_card, strict=True)}
    names, cards = ({pair[side] for pair in pairs} for side in (0, 1))
    tested = {subtask for split, subtask in by_name if split == "test"}
    return len(pairs) == len(names) == len(cards) or (len(cards) == 1 and len(tested) > 1)


def _told_apart(named: Sequence[_NameParts]) -> list[_Place]:
    endings: defaultdict[tuple[str | None, str], set[str]] = defaultdict(set)
    for split, subtask, ending in named:
        endings[split, subtask].add(ending)
    # An ending names a subtask only if it tells files of one held-out split apart.
    telling = {
        (subtask, ending)
        for (split, subtask), its_endings in endings.items()
        if len(its_endings) > 1 and split != "train"
        for ending in its_endings
    }
    found = [
        (split, f"{subtask}/{ending}".strip("/") if (subtask, ending) in telling else subtask)
        for split, subtask, ending in named
    ]
    # With one file or folder for each split, such as old_train and new_test, the rest of the name is noise.
    if len({place for place in found if place[0]}) == len({split for split, _ in found if split}):
        return [(split, "" if split else subtask) for split, subtask in found]
    return found


def _relative_name(path: Path, root: Path) -> str:
    parts = uncompressed_name(path.relative_to(root) if path != root else Path(root.name)).with_suffix("").parts
    # An archive, and the folder in it that bears its name, are only wrapping.
    wrapping = {Path(part).stem for part in (root.name, *parts) if part.lower().endswith(".zip")}
    kept = [part for part in parts[:-1] if part.removesuffix(".zip") not in wrapping]
    is_numbered_shard = kept and re.fullmatch(r"\d{4,5}", parts[-1])
    return "/".join(kept if is_numbered_shard else [*kept, parts[-1]])


def _name_parts(name: str) -> _NameParts:
    """Return the split, the subtask and any further ending, as in Evo/train-0001, Evo_train, train/Evo or test_mf."""
    words = list(SPLIT_IN_NAME.finditer(name)) or list(_EVALUATION_IN_NAME.finditer(name))
    if len(splits := {_SPLITS.get(word[0].lower(), "test") for word in words}) != 1:
        return None, name, ""
    before, after = name[: words[0].start()].strip("/_-. "), name[words[0].end() :]
    if "/" in after and not before:
        return splits.pop(), _SHARD.sub("", after[1:]).strip("/"), ""
    return splits.pop(), before, _SHARD.sub("", after).strip("/_-. ")
