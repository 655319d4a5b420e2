"""Prompts that show rows of the reference set: a few solved examples, or RAPM's retrieved annotations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from protassay.core.errors import InputError
from protassay.core.example import Annotated, Question
from protassay.models.model import Settings
from protassay.retrieval.rapm import AnnotationFinder, Fusion
from protassay.retrieval.reference import Evidence, ReferenceSet
from protassay.runs.run import Run
from protassay.tasks.lookup import Lookup

_SHOTS = 3


def write_prompts(style: str, run: Run, fusion: Fusion) -> Mapping[str, str]:
    """Return each variant's prompt by its id. An example with no reference set gets the plain prompt."""
    prompts = dict(run.prompts)
    for lookup, positions in run.lookups if style != "zero-shot" else ():
        asked = {key: question for position in positions for key, question in run.variants[position].items()}
        questions, plain = list(asked.values()), [prompts[key] for key in asked]
        written = _rapm(lookup, questions, plain, fusion) if style == "rapm" else _few_shot(lookup, questions, plain)
        prompts.update(zip(asked, written, strict=True))
    return prompts


def prompt_settings(style: str, run: Run, fusion: Fusion) -> Settings:
    """Return all that decides what this style's prompts show."""
    if style == "zero-shot":
        return {}
    if not run.lookups:
        raise InputError(f"--prompt {style} needs training rows; give some with --train or --kb")
    options = run.options
    settings: dict[str, str | int | float] = {
        "reference": run.digest,
        "reference_is": "a knowledge base" if options.kb else "training rows",
        "seed": options.seed,
        "max_identity": "none" if options.max_identity is None else options.max_identity,
    }
    if style == "rapm":
        settings |= {"top_k": fusion.top_k, "alpha": fusion.alpha, "engine": run.searcher.engine_name}
        settings |= {"confidence": fusion.confidence, "embedding": run.embedder.fingerprint if run.embedder else "none"}
    return settings


def _few_shot(lookup: Lookup, questions: Sequence[Question], prompts: Sequence[str]) -> Iterator[str]:
    reference = lookup.reference
    found = reference.evidence(questions) if reference.max_identity is not None else None
    for number, (question, prompt) in enumerate(zip(questions, prompts, strict=True)):
        solved = [
            lookup.solved(shot, question) for shot in _shots(reference, question, found[number] if found else None)
        ]
        blocks = [f"Solved example:\n\n{lookup.task.prompt(asked)}\n\nReply: {reply}" for asked, reply in solved]
        yield "\n\n---\n\n".join([*blocks, prompt])


def _rapm(lookup: Lookup, questions: Sequence[Question], prompts: Sequence[str], fusion: Fusion) -> Iterator[str]:
    reference, rows = lookup.reference, lookup.rows
    finder = AnnotationFinder(reference, lookup.labels, (lookup.task.label(row.answer) for row in rows), fusion)
    for question, prompt, evidence in zip(questions, prompts, reference.evidence(questions), strict=True):
        # Under whatever id, a row with the example's sequence is the example.
        evidence = reference.without(evidence, np.array(reference.index.copies(question.sequence), np.int64))
        block = finder.block(evidence, partial(lookup.retrieved, evidence=evidence))
        yield "\n\n".join([block, *lookup.after_retrieval(prompt, _shots(reference, question, evidence))])


def _shots(reference: ReferenceSet, question: Question, evidence: Evidence | None) -> list[Annotated[Any]]:
    hidden = set(evidence.hidden.tolist()) if evidence else set()
    allowed = (reference.rows[row] for row in reference.shots if row not in hidden)
    return list(islice((row for row in allowed if row.protein.sequence != question.sequence), _SHOTS))
