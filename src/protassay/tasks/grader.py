"""One number for one reply, from the same functions as `score`, with no data set at hand."""

import functools
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import GO_ID, Ontology
from protassay.core.text import encodable
from protassay.formats.files import write_text
from protassay.formats.obo import load_ontology
from protassay.formats.stored import read_stored
from protassay.metrics.entities import Vocabulary
from protassay.metrics.ontology_f1 import WeightedOntology
from protassay.metrics.overlap import set_overlap
from protassay.metrics.vocabulary import build_vocabulary
from protassay.tasks.go import GoTask
from protassay.tasks.go_replies import final_answer
from protassay.tasks.go_weights import weigh_terms
from protassay.tasks.letters import read_choice
from protassay.tasks.task import AnyExample, AnyTask
from protassay.tasks.text import TextTask, entity_overlap, final_text

GRADER_FORMAT = 1
GRADER_FILE = "grader.json"
REWARDS = {"go": ("f1", "ontology_f1"), "mcq": ("accuracy",), "text": ("entity_f1",)}
"""Each task's default comes first."""
Reference = str | Iterable[str]


class _Stored(BaseModel):
    format: int
    ontology: dict[str, Any] | None
    weights: list[float] | None
    vocabulary: dict[str, str] | None


class Grader:
    """Whatever it is not given is the bundled one."""

    def __init__(self, weighted: WeightedOntology | None = None, vocabulary: Vocabulary | None = None) -> None:
        self._weighted, self._vocabulary = weighted, vocabulary

    @classmethod
    def of(cls, task: AnyTask) -> "Grader":
        return cls(
            task.weighted if isinstance(task, GoTask) else None, task.vocabulary if isinstance(task, TextTask) else None
        )

    def reward(self, name: str, reply: str, reference: Reference) -> float:
        if name == "f1":
            return set_overlap(set(GO_ID.findall(reply)), _terms(reference)).f1
        if name == "ontology_f1":
            weighted = self._weighted or _bundled_weights()
            return weighted.compare(set(GO_ID.findall(final_answer(reply))), _terms(reference)).f1
        require_reward(name)
        if not isinstance(reference, str):
            raise InputError(f"the reference for {name} must be text, not {type(reference).__name__}")
        if name == "accuracy":
            return float(read_choice(reply).letter == reference.strip().upper())
        text, reference = encodable(final_text(reply)), encodable(reference).strip()
        extract = (self._vocabulary or _bundled_vocabulary()).extract
        return entity_overlap(extract(text), extract(reference), text, reference).f1

    def save(self, path: Path) -> None:
        weighted, ontology = self._weighted, None
        if weighted:
            ontology = {each.name: getattr(weighted.ontology, each.name) for each in fields(Ontology)}
            ontology |= {"names": [], "synonyms": []}
        stored = _Stored(
            format=GRADER_FORMAT,
            ontology=ontology,
            weights=list(weighted.weights) if weighted else None,
            vocabulary=dict(self._vocabulary.entities) if self._vocabulary else None,
        )
        write_text(path, stored.model_dump_json())

    @classmethod
    def load(cls, path: Path) -> "Grader":
        stored = read_stored(path, _Stored, GRADER_FORMAT, "a grader saved by `protassay export`")
        weighted = (
            WeightedOntology(Ontology(**stored.ontology), stored.weights or [], "file") if stored.ontology else None
        )
        return cls(weighted, None if stored.vocabulary is None else Vocabulary(stored.vocabulary))


def require_reward(name: str, task: str | None = None) -> str:
    names = REWARDS[task] if task else [name for names in REWARDS.values() for name in names]
    if name not in names:
        raise InputError(f'the reward is "{excerpt(str(name))}"; expected {" or ".join(names)}')
    return name


def reference_of(task: AnyTask, example: AnyExample) -> str | list[str]:
    return sorted(example.answer) if task.name == "go" else task.show_answer(example)


def _terms(reference: Reference) -> set[str]:
    return set(GO_ID.findall(reference) if isinstance(reference, str) else reference)


@functools.cache
def _bundled_weights() -> WeightedOntology:
    return weigh_terms(load_ontology(None))


@functools.cache
def _bundled_vocabulary() -> Vocabulary:
    return build_vocabulary([], load_ontology(None))
