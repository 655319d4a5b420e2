"""Replies that are nothing but classes, as a list or as JSON. These are read to the letter, whatever the names."""

import json
import re
from collections.abc import Container

from protassay.tasks.label.cells import split_items

Listed = dict[str, float | None]

_SCORED = re.compile(r"(.*[^ :=])(?: ?[:=] ?| \(| )(\d(?:\.\d{1,30})?(?:e-\d{1,3})?)\)?")
_LABEL_KEYS = ("label", "labels", "class", "classes", "answer", "prediction", "name")
_SCORE_KEYS = ("confidence", "score", "probability")
_DECORATION = "*`\"'"
_MAX_ITEM_LENGTH = 1000


def listed_classes(text: str, classes: Container[str]) -> Listed:
    """Return each class with its confidence, or nothing if the text holds anything else.

    >>> listed_classes("<50% (0.9); Type 1", {"<50%", "Type", "Type 1"})
    {'<50%': 0.9, 'Type 1': None}
    """
    if found := _in_list(text, classes):
        return found
    unfenced = text.strip().removeprefix("```json").strip("`\r\n ")
    if not unfenced.startswith(("[", "{")):
        return {}
    try:
        return _in_json(json.loads(unfenced), classes)
    except (ValueError, RecursionError):
        return {}


def _in_list(text: str, classes: Container[str]) -> Listed:
    found: Listed = {}
    for item in split_items([text]):
        if name := next((each for each in (item, item.strip(_DECORATION)) if each in classes), None):
            found.setdefault(name, None)
            continue
        scored = _SCORED.fullmatch(item) if len(item) < _MAX_ITEM_LENGTH else None
        if not (scored and scored[1] in classes and float(scored[2]) <= 1):
            return {}
        found[scored[1]] = max(found.get(scored[1]) or 0, float(scored[2]))
    return found


def _in_json(value: object, classes: Container[str]) -> Listed:
    if isinstance(value, list):
        parts = [_in_json(item, classes) for item in value]
        return {label: score for part in parts for label, score in part.items()} if all(parts) else {}
    if not isinstance(value, dict):
        return _in_list(str(value), classes)
    if all(key in classes and _is_confidence(score) for key, score in value.items()):
        return {key: float(score) for key, score in value.items()}
    fields = {key.lower(): field for key, field in value.items()}
    found = next((_in_json(fields[key], classes) for key in _LABEL_KEYS if key in fields), {})
    score = next((fields[key] for key in _SCORE_KEYS if key in fields), None)
    if score is None:
        return found
    return dict.fromkeys(found, float(score)) if _is_confidence(score) else {}


def _is_confidence(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1
