"""A run's prompts: the task's own or a template's, alone, after a few solved examples, or after RAPM's annotations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

from protassay.core.errors import InputError
from protassay.core.example import Annotated, Question
from protassay.models.model import Settings
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.rapm import AnnotationFinder, Fusion
from protassay.retrieval.reference import ReferenceSet
from protassay.runs.inference.agent import Agent
from protassay.runs.inference.search_tool import TOOL_NAME
from protassay.runs.inference.templates import PromptTemplate, shown_hits
from protassay.runs.run import Run
from protassay.tasks.baselines import Baselines
from protassay.tasks.prompts import RetrievalMethod
from protassay.tasks.registry import prompts_of, relatedness_of

TOOLS = "tools"
_SHOTS = 3


@dataclass(frozen=True)
class Prompting:
    """One way to ask about a run's examples."""

    run: Run
    style: str
    fusion: Fusion
    template: PromptTemplate | None = None
    max_tool_calls: int = 0

    @cached_property
    def agent(self) -> Agent | None:
        """The style "tools" asks the plain prompt, and offers the search."""
        return Agent(self.run, self.fusion.top_k, self.max_tool_calls) if self.style == TOOLS else None

    @property
    def shows_hits(self) -> bool:
        return bool(self.template and self.template.shows_hits)

    @property
    def retrieves(self) -> bool:
        return self.style != "zero-shot" or self.shows_hits

    @cached_property
    def prompts(self) -> Mapping[str, str]:
        """Each variant's prompt by its id. An example with no reference set gets the plain prompt."""
        run = self.run
        prompts = self._templated(self.template) if self.template else dict(run.prompts)
        for lookup, positions in run.lookups if self.style not in ("zero-shot", TOOLS) else ():
            asked = {key: question for position in positions for key, question in run.variants[position].items()}
            questions, plain = list(asked.values()), [prompts[key] for key in asked]
            if self.style == "rapm":
                written = _rapm(lookup, questions, plain, self.fusion)
            else:
                ask = partial(self.template.render, run.task) if self.template else run.task.prompt
                written = _few_shot(lookup, questions, plain, ask)
            prompts.update(zip(asked, written, strict=True))
        return prompts

    def _templated(self, template: PromptTemplate) -> dict[str, str]:
        run, top = self.run, self.fusion.top_k
        found = run.evidence() if template.shows_hits else ()
        hits = {position: shown_hits(lookup, evidence, top) for position, lookup, evidence in found}
        return {
            key: template.render(run.task, question, run.dataset.rows_by_id[example.id], hits.get(position, ()))
            for position, example in enumerate(run.examples)
            for key, question in run.variants[position].items()
        }

    @cached_property
    def settings(self) -> Settings:
        """All that decides what the prompts show."""
        run, fusion, options = self.run, self.fusion, self.run.options
        exported = run.dataset.export.settings.template if run.dataset.export else {}
        settings = dict(self.template.settings if self.template else exported)
        if not self.retrieves:
            return settings
        if not run.lookups:
            needing = "a template that shows hits" if self.shows_hits else f"--prompt {self.style}"
            needing = "--tools search" if self.agent else needing
            raise InputError(f"{needing} needs training rows; give some with --train or --kb")
        settings |= {
            "reference": run.digest,
            "reference_is": "a knowledge base" if options.kb else "training rows",
            "seed": options.seed,
            "max_identity": "none" if options.max_identity is None else options.max_identity,
        }
        if prompts_of(run.task).retrieval != RetrievalMethod():
            settings["protocol"] = run.task.options.protocol
        if self.agent:
            settings |= {"tools": TOOL_NAME, "max_tool_calls": self.max_tool_calls}
        if self.style in ("rapm", TOOLS) or self.shows_hits:
            settings |= {"top_k": fusion.top_k, "engine": run.searcher.engine_name}
        if self.style == "rapm":
            settings |= {"alpha": fusion.alpha, "confidence": fusion.confidence}
            settings["embedding"] = run.embedder.fingerprint if run.embedder else "none"
        return settings


def _few_shot(
    lookup: Baselines, questions: Sequence[Question], prompts: Sequence[str], ask: Callable[[Question], str]
) -> Iterator[str]:
    reference = lookup.reference
    found = reference.evidence(questions) if reference.hide_from_identity is not None else None
    for number, (question, prompt) in enumerate(zip(questions, prompts, strict=True)):
        solved = [
            lookup.solved(shot, question) for shot in _shots(reference, question, found[number] if found else None)
        ]
        blocks = [f"Solved example:\n\n{ask(asked)}\n\nReply: {reply}" for asked, reply in solved]
        yield "\n\n---\n\n".join([*blocks, prompt])


def _rapm(lookup: Baselines, questions: Sequence[Question], prompts: Sequence[str], fusion: Fusion) -> Iterator[str]:
    reference, rows = lookup.reference, lookup.rows
    finder = AnnotationFinder(
        reference, lookup.labels, (relatedness_of(lookup.task).label(row.answer) for row in rows), fusion
    )
    found = finder.completed(reference.evidence(questions))
    for question, prompt, evidence in zip(questions, prompts, found, strict=True):
        if not prompts_of(lookup.task).retrieval.shows_copies:
            evidence = reference.without_own(evidence, question)
        block = finder.block(evidence, partial(lookup.retrieved, evidence=evidence))
        yield "\n\n".join([block, *lookup.after_retrieval(prompt, _shots(reference, question, evidence))])


def _shots(reference: ReferenceSet, question: Question, evidence: Evidence | None) -> list[Annotated[Any]]:
    hidden = {*reference.own_rows(question), *(evidence.hidden.tolist() if evidence else ())}
    return list(islice((reference.rows[row] for row in reference.shots if row not in hidden), _SHOTS))
