"""Prompts that show reference rows: a few solved examples, or RAPM's retrieved annotations."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from protassay.core.example import Annotated
from protassay.knowledge.fusion import Annotations, Fusion, Retrieved
from protassay.knowledge.retrieval import Evidence
from protassay.predictors.library import Library
from protassay.tasks.go import GoQuestion, GoTask
from protassay.tasks.go_replies import as_reply as go_reply
from protassay.tasks.go_replies import name_specific_terms
from protassay.tasks.mcq import LETTERS, McqQuestion, Option
from protassay.tasks.mcq import as_reply as mcq_reply
from protassay.tasks.task import AnyExample, AnyTask
from protassay.tasks.text import TextQuestion

PROMPT_STYLES = ("zero-shot", "few-shot", "rapm")
JSON_ANSWER = 'Reply with one JSON object and nothing else: {"description": "your answer"}'
_SHOTS = 3
_LONGEST_SHOT = 400


def retrieved_block(annotations: Annotations, found: Iterable[tuple[Retrieved, str]]) -> str:
    lines = [
        f"- {annotations.confidence(each)} confidence ({_closeness(each)}): {' '.join(text.split())}"
        for each, text in found
    ]
    if not lines:
        return "A search of annotated proteins found none that resembles this one."
    return "\n".join(
        [
            "A search found these annotations on proteins that resemble this one, closest first. Each may be wrong "
            "here: rely on High confidence, and doubt Low.",
            *lines,
        ]
    )


def _closeness(retrieved: Retrieved) -> str:
    identity = "no alignment" if retrieved.identity is None else f"identity {retrieved.identity:.0%}"
    return identity if retrieved.cosine is None else f"{identity}, embedding cosine {retrieved.cosine:.3f}"


class Prompter:
    """Writes the prompts for one library's examples."""

    def __init__(self, library: Library, entry_names: Mapping[str, str]) -> None:
        self._library, self._task, self._entry_names = library, library.task, entry_names
        order = library.retriever.shuffled(range(len(library.rows)), library.access.seed)
        # The same examples for every prompt, so that a server can cache their tokens; short ones save more.
        self._shots = sorted(order, key=lambda row: len(library.rows[row].protein.sequence) > _LONGEST_SHOT)

    def few_shot(self, examples: Sequence[AnyExample]) -> Iterator[str]:
        is_limited = self._library.access.max_identity is not None
        for number, example in enumerate(examples):
            shots = self._examples(example, self._library.evidence[number] if is_limited else None)
            solved = [self._solved(shot, example.question) for shot in shots]
            blocks = [
                f"Solved example:\n\n{self._task.prompt(question)}\n\nReply: {reply}" for question, reply in solved
            ]
            yield "\n\n---\n\n".join([*blocks, self._task.prompt(example.question)])

    def rapm(self, examples: Sequence[AnyExample], fusion: Fusion) -> Iterator[str]:
        library, task, rows = self._library, self._task, self._library.rows
        keys = (task.label(row.answer) for row in rows)
        annotations = Annotations(library.retriever, library.labels, keys, fusion, library.access.seed)
        for example, evidence in zip(examples, library.evidence, strict=True):
            # Under whatever id, a row with the example's sequence is the example.
            itself = library.retriever.index.copies(example.question.sequence)
            evidence = library.retriever.without(evidence, np.array(itself, np.int64))
            found = [(each, self._annotation(rows[each.row].answer)) for each in annotations.retrieve(evidence)]
            blocks = [retrieved_block(annotations, found), task.prompt(example.question)]
            # Other tasks have a format of their own, and in go any copied id would count.
            if task.name == "text":
                styles = "".join(f"\n- {shot.answer.text}" for shot in self._examples(example, evidence))
                blocks[1:] = [
                    f"Answers about unrelated proteins, to show the style only:{styles}",
                    blocks[1],
                    JSON_ANSWER,
                ]
            yield "\n\n".join(blocks)

    def _examples(self, example: AnyExample, evidence: Evidence | None) -> list[Annotated[Any]]:
        rows, hidden = self._library.rows, set(evidence.hidden.tolist()) if evidence else set()
        allowed = (rows[row] for row in self._shots if row not in hidden)
        return list(islice((row for row in allowed if row.protein.sequence != example.question.sequence), _SHOTS))

    def _annotation(self, answer: Any) -> str:
        if isinstance(self._task, GoTask):
            return name_specific_terms(self._task.ontology, answer)
        if self._task.name == "text":
            return str(answer.text)
        return f"{answer} - {self._entry_names[answer]}" if self._entry_names.get(answer) else str(answer)

    def _solved(self, row: Annotated[Any], like: Any) -> tuple[Any, str]:
        """Return a question about a reference row, and its right reply."""
        sequence = row.protein.sequence
        if isinstance(like, GoQuestion):
            return GoQuestion(sequence, (("sequence", sequence),), ""), go_reply(row.answer)
        if isinstance(like, TextQuestion):
            return TextQuestion(sequence, like.instruction), row.answer.text
        entries = [row.answer]
        # The questions' own options fill in for a reference with under four entries.
        for entry in chain((self._library.rows[other].answer for other in self._shots), self._entry_names):
            entries += [entry] * (bool(entry) and entry not in entries)
            if len(entries) == len(LETTERS):
                break
        entries.sort(key=lambda entry: hashlib.sha256(f"{sequence} {entry}".encode()).digest())
        options = tuple(Option(entry, self._entry_names.get(entry) or "unnamed entry") for entry in entries)
        question = McqQuestion(sequence, sequence, options)
        return question, mcq_reply(question.letter(row.answer))


def write_prompts(
    style: str,
    task: AnyTask,
    examples: Sequence[AnyExample],
    libraries: Sequence[Library],
    fusion: Fusion,
    entry_names: Mapping[str, str],
) -> dict[str, str]:
    """Return each example's prompt by its id. One with no reference rows gets the plain prompt."""
    prompts = {example.id: task.prompt(example.question) for example in examples}
    for library in libraries if style != "zero-shot" else ():
        prompter, served = Prompter(library, entry_names), [examples[position] for position in library.positions]
        written = prompter.rapm(served, fusion) if style == "rapm" else prompter.few_shot(served)
        prompts.update(zip((example.id for example in served), written, strict=True))
    return prompts
