"""GO terms as a reward and an environment."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from protassay.core.example import AnyExample
from protassay.core.marking import bounded
from protassay.core.ontology import ASPECTS, GO_ID, Ontology, newer_terms_notice
from protassay.tasks.go.known import GoTerms
from protassay.tasks.go.prompt import choose_context
from protassay.tasks.go.task import AS_STORED, STRICT_F1, GoTask
from protassay.tasks.go.weights import WeightedOntology
from protassay.tasks.guessing import Guesser, by_frequency, first_few
from protassay.tasks.serving import PublishedEnvironment, Serving
from protassay.tasks.task import Grade

_PUBLISHED_EDITION = 2


class GoServing(Serving):
    task: GoTask

    published = PublishedEnvironment("bioreasonpro", "f1")

    def grade(self, reply: str, truth: Any) -> Grade:
        if (shorter := bounded(reply)) != reply:
            # The published reward counts every id, and as reasoning they are quick to read.
            shorter = f"<think>{' '.join(set(GO_ID.findall(reply)))}</think>{shorter}"
        return self.task.grade(shorter, truth)

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _TermGuesser(self.task, examples)

    def load_tables(self, reward: str) -> None:
        self.task.grade("", self.task.ontology.ids[-1:])

    def grader_state(self) -> dict[str, Any]:
        ontology = {each.name: getattr(self.task.ontology, each.name) for each in fields(Ontology)}
        return {"ontology": ontology | {"names": [], "synonyms": []}, "weights": list(self.task.weighted.weights)}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        if state.get("ontology"):
            self.task.ontology = Ontology(**state["ontology"])
            self.task.weighted = WeightedOntology(self.task.ontology, state["weights"], "file")

    def answer_warnings(self, reward: str, answers: Sequence[GoTerms]) -> Iterable[str]:
        if reward not in AS_STORED and (lacking := sum(map(self.task.ontology.lacks_any, answers))):
            yield newer_terms_notice(
                lacking / len(answers), "rows", self.task.ontology.release, f"{reward} pays for only by its very id"
            )

    def prompt_warnings(self, reward: str, answers: Sequence[GoTerms]) -> Iterable[str]:
        partial_answers = sum(not set(answer.values()).issuperset(ASPECTS) for answer in answers)
        if reward == STRICT_F1.name and not self.task.aspect and partial_answers:
            yield (
                f"The prompt asks for all three aspects, but {partial_answers:,} of {len(answers):,} proteins have "
                f"terms in fewer, and {reward} charges for answering the rest. Ask for one aspect at a time, name the "
                "aspects in a --template, or use --reward ontology_f1."
            )

    def served_parts(self) -> Mapping[str, GoTask]:
        self.task.ontology = self.task.weighted.ontology  # Before the copies, so that they share both.
        parts = {aspect: copy.copy(self.task) for aspect in ASPECTS}
        for aspect, part in parts.items():
            part.aspect = aspect
        return parts

    def as_published(self, reward: str) -> GoTask:
        self.task.ontology = self.task.weighted.ontology  # Before the copy, so that it shares both.
        twin = copy.copy(self.task)
        twin.context = choose_context(self.task.options.fields or ["standard"], self.task.rows.columns)
        if self.is_published(reward):
            # Later editions explain a rule on confidences, which this reward lacks.
            twin.options = replace(twin.options, prompt_edition=_PUBLISHED_EDITION)
        return twin

    def served_spec(self, example_id: str) -> dict[str, str]:
        aspect = self.task.aspect or "all"
        return {"id": f"{example_id}_{aspect}", "protein_id": example_id, "aspect": aspect}

    def served_metadata(self, grade: Grade) -> Mapping[str, float]:
        return {name: grade.counts[name] for name in (*AS_STORED, "n_predicted", "n_truth")}


class _TermGuesser(Guesser):
    """A term also stands for its ancestors."""

    task: GoTask

    def exact(self, example: AnyExample) -> str:
        return " ".join(sorted(example.answer))

    def specific(self, example: AnyExample) -> str:
        return " ".join(self.task.ontology.specific(example.answer))

    def constants(self) -> Iterator[str]:
        yield from super().constants()
        ontology = self.task.ontology
        stated = ([term for name in example.answer for term in ontology.resolve(name)] for example in self.examples)
        yield from first_few(by_frequency(map(ontology.ids.__getitem__, ontology.closure(each)) for each in stated))
