"""Reading, asking and grading GO terms."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import chain, starmap
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from protassay.core.errors import excerpt, listing
from protassay.core.example import AnyExample, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.ontology import ASPECTS, GO_ID, Ontology, newer_terms_notice
from protassay.core.replies import marked_answers, outside_reasoning, why_no_answer
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record, read_terms, stated_terms
from protassay.formats.rows import Row, column_name
from protassay.metrics.fmax import CAFA_METRICS, LIST_FMAX, ScoredTerms, curve_columns
from protassay.metrics.metric import AS_LIST, Floats, mean_metric
from protassay.metrics.overlap import set_overlap
from protassay.metrics.propagation import OntologyGraph
from protassay.tasks.go.build import GoRows
from protassay.tasks.go.guessing import GoGuesser
from protassay.tasks.go.known import KNOWN_COLUMN, GainedTerms, GoTerms, Known, as_truth, known_ids, read_truth
from protassay.tasks.go.prompt import ANSWER_COLUMNS, HEADINGS, INSTRUCTIONS, choose_context, write_prompt
from protassay.tasks.go.scores import mentions_scores, written_scores
from protassay.tasks.go.weights import WeightedOntology, weigh_terms
from protassay.tasks.predictor import Predictor
from protassay.tasks.task import ID_ALIASES, Grade, Layout, Task, TaskOptions, TaskRows

if TYPE_CHECKING:
    import polars as pl

    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

_AS_STORED = {
    "f1": "BioReason-Pro's reward: the F1 of every id in the whole reply against the stored ids, with no ancestors.",
    "precision": "The share of the ids in the whole reply that are stored for the protein.",
    "recall": "The share of the protein's stored ids that the reply names anywhere.",
}
_ONTOLOGY_F1 = mean_metric(
    "ontology_f1",
    "The F1 of the final answer's terms and their ancestors, in which rare terms weigh more. "
    "An aspect in which the protein has no known term is not graded.",
)
_STRICT_F1 = mean_metric(
    "strict_ontology_f1", "As ontology_f1, but a term in an aspect where the protein has no known term is false."
)
_REMARKED_IDS = {
    "unknown_ids": "Ids that the release lacks",
    "remapped_ids": "Ids that it remaps",
    "unscored_ids": "Ids in rated replies for which no score could be read, and which count as 1",
}
_ASPECT_HEADING = re.compile(rf"\W*({'|'.join(ASPECTS.values())})", re.IGNORECASE)
_OTHER_SEPARATOR = re.compile(r"GO(?:\\?_|\\:|: |\uff1a)(?=\d{7}(?!\d))")
_OTHER_CASE = re.compile(r"(?<![A-Za-z])[Gg]o:(?=\d{7}(?!\d))")

# PANNZER writes the number alone, and spreadsheets drop its zeros.
_GO_NUMBER = re.compile(r"(?:GO[:_ ]?)?([0-9]{1,7})", re.IGNORECASE)
_PUBLISHED_EDITION = 2


class GoTask(Task[GoTerms]):
    name, title, answer_name = "go", "GO term prediction", "GO term"
    published_name, published_reward = "bioreasonpro", "f1"
    layout = Layout(
        "sequence",
        ANSWER_COLUMNS,
        optional=tuple(HEADINGS),
        lists_labels=True,
        also_read=(KNOWN_COLUMN,),
        aliases={
            "id": ID_ALIASES,
            "go_ids": ("gene_ontology_ids", "gene_ontology_go"),
            **{f"go_{aspect}": (column_name(f"Gene Ontology {name}"),) for aspect, name in ASPECTS.items()},
            "protein_function": ("function_cc",),
            "interpro_formatted": ("interpro",),
            "subcellular_location": ("subcellular_location_cc",),
        },
    )
    metrics = (*CAFA_METRICS, _ONTOLOGY_F1, LIST_FMAX, *starmap(mean_metric, _AS_STORED.items()), _STRICT_F1)
    rewards = ("ontology_f1", "strict_ontology_f1", "f1")
    terminal_metrics = ("ontology_f1", "list_fmax", "fmax", "f1")
    takes, extra_columns = ("aspect", "context", "bioreason"), ("go_pred", "setting")
    groupings: ClassVar = {"setting": "setting"}
    baseline_meanings: ClassVar = {"speculation": "a copy of the data's go_pred column"}
    row_maker = GoRows
    prompt_edition = max(INSTRUCTIONS)

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        self.aspect, self._as_bioreason = self.options.aspect, self.options.protocol == "bioreason"
        self._context = choose_context(self.options.fields, self.rows.columns)
        if self.options.ia:
            # Now, so that a mistake in the file shows before any model is asked.
            self.weighted = weigh_terms(self.ontology, self.options.ia)

    @cached_property
    def ontology(self) -> Ontology:
        return load_ontology(self.options.ontology)

    @cached_property
    def weighted(self) -> WeightedOntology:
        # From all aspects, so that a reply gets one score however it is asked for.
        return weigh_terms(self.ontology, training=map(stated_terms, self.rows.training))

    def read_answer(self, row: Row) -> GoTerms | None:
        terms = self._stated_answer(row)
        if not (terms and (known := read_terms(row, KNOWN_COLUMN))):
            return terms
        gained = Known.of(self.ontology, known).others(terms)
        return GainedTerms({name: aspect for name, aspect in terms.items() if name in gained}, known) or None

    def _stated_answer(self, row: Row) -> GoTerms | None:
        # A table's own aspect columns also know the terms that are newer than the ontology.
        stated = {term: aspect for aspect in ASPECTS for term in read_terms(row, f"go_{aspect}")}
        if self.aspect and f"go_{self.aspect}" in row.cells:
            return {term: aspect for term, aspect in stated.items() if aspect == self.aspect} or None
        return self._asked(read_terms(row, "go_ids") or sorted(stated), stated) or None

    def _asked(self, terms: Iterable[str], stated: GoTerms) -> GoTerms:
        aspects = {term: stated.get(term) or self.ontology.aspect(term) for term in terms}
        return {term: aspect for term, aspect in aspects.items() if self.aspect in (None, aspect)}

    def stored_answers(self, record: Record) -> Iterable[GoTerms]:
        return filter(None, [self._asked(sorted(record.go), {})])

    def label_parts(self, answer: GoTerms) -> frozenset[str]:
        return frozenset(answer)

    def answer_cells(self, answer: GoTerms) -> dict[str, Any]:
        return {"go_ids": sorted(answer)}

    @property
    def context(self) -> Sequence[str]:
        return self._context

    def read_question(self, row: Row) -> Question:
        sequence = self.read_sequence(row)
        fields = {name: sequence if name == "sequence" else row.text(name, join=", ") for name in self._context}
        # Whatever the prompt shows, no baseline should spend its answer on these.
        if KNOWN_COLUMN in self.rows.columns:
            fields[KNOWN_COLUMN] = " ".join(read_terms(row, KNOWN_COLUMN))
        return Question(sequence, fields)

    def prompt(self, question: Question) -> str:
        shown = dict(question.fields)
        if (known := shown.pop(KNOWN_COLUMN, "")) and KNOWN_COLUMN in self._context:
            shown[KNOWN_COLUMN] = self.ontology.name_specific_terms(known.split())
        return write_prompt(shown, self.aspect, self.prompt_edition)

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        return {**question.fields, "aspect": ASPECTS.get(self.aspect or "", "all")}

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        if stranger := next((name for name in scores if not GO_ID.fullmatch(name)), None):
            raise ValueError(f'"{excerpt(stranger)}" is no GO id')
        return "\n".join(f"{name} {score!r}" for name, score in scores.items() if score > 0)

    def named_label(self, text: str) -> str | None:
        return f"GO:{int(number[1]):07}" if (number := _GO_NUMBER.fullmatch(text)) else None

    def lookup(self, reference: "ReferenceSet") -> "Baselines":
        from protassay.tasks.go.baselines import GoBaselines

        return GoBaselines(self, reference)

    def guesser(self, examples: Sequence[AnyExample]) -> GoGuesser:
        return GoGuesser(self, examples)

    def copying_baselines(self, examples: Sequence[AnyExample]) -> Sequence[Predictor]:
        given = {example.id: example.extras["go_pred"] for example in examples}
        return [_Speculation(self, given)] if any(given.values()) else []

    def truth(self, example: AnyExample) -> list[str]:
        return as_truth(example.answer)

    def example_of(self, truth: Any) -> AnyExample:
        true_ids, known = read_truth(truth)
        gained = Known.of(self.ontology, known).others(true_ids)
        return super().example_of(GainedTerms(dict.fromkeys(sorted(gained)), known))

    def grade(self, reply: str, truth: Any) -> Grade:
        text = _OTHER_SEPARATOR.sub("GO:", outside_reasoning(reply))
        if "go:" in text or "Go:" in text:
            text = _OTHER_CASE.sub("GO:", text)
        answer = next(filter(GO_ID.search, marked_answers(text)), "")
        anywhere, listed, (true_ids, had) = set(GO_ID.findall(reply)), set(GO_ID.findall(answer)), read_truth(truth)
        scores = written_scores(answer)
        final = {name for name in listed if scores.get(name, 1) >= MIN_CONFIDENCE} if scores else listed
        graded, left_out = final, frozenset[int]()
        if had:
            known = Known.of(self.ontology, had)
            anywhere, graded, true_ids = map(known.others, (anywhere, final, true_ids))
            left_out = known.terms
        counts = set_overlap(anywhere, true_ids)._asdict()
        lenient, strict = self.weighted.compare(graded, true_ids, left_out)
        counts |= {"ontology_f1": lenient.f1, "strict_ontology_f1": strict.f1}
        counts |= {"n_predicted": len(anywhere), "n_truth": len(true_ids)}
        if not listed:
            reason = why_no_answer(reply, "the answer holds no GO id")
            return Grade(None, counts, unparsed_reason=reason, answer_text=reply if self._as_bioreason else "")
        if self._as_bioreason:
            return Grade(" ".join(sorted(final)), counts, final, answer_text=reply)
        return Grade(" ".join(sorted(final)), counts, final, answer_text=answer, scores=scores)

    def grade_example(self, example: AnyExample, replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        scores = grade.scores
        is_rated = bool(scores) or (not self._as_bioreason and mentions_scores(grade.answer_text))
        unknown, remapped = self._unknown_and_remapped({*grade.parts, *scores})
        remarks = {"unknown_ids": unknown, "remapped_ids": remapped}
        remarks["unscored_ids"] = len(grade.parts - scores.keys()) * is_rated
        return replace(grade, scores={**dict.fromkeys(grade.parts, 1.0), **scores}, remarks=remarks)

    def pooled_columns(self, answers: Sequence[GoTerms], grades: Sequence[Grade]) -> dict[str, Floats]:
        truths, weights = list(map(self._as_list, answers)), np.array(self.weighted.weights)
        known = [self._as_list(known_ids(answer)) for answer in answers] if any(map(known_ids, answers)) else []
        curves = partial(curve_columns, self._graph, weights, self._namespaces, truths, known=known)
        if self._as_bioreason:
            return curves([self._as_list(set(GO_ID.findall(grade.answer_text))) for grade in grades], roots=True)
        as_given = as_lists = curves([self._as_list(grade.parts) for grade in grades])
        if any(grade.has_scores for grade in grades):
            as_given = curves([self._numbered(grade.scores) for grade in grades])
        return as_given | {AS_LIST + name: column for name, column in as_lists.items()}

    def _as_list(self, names: Iterable[str]) -> ScoredTerms:
        # BioReason-Pro's scorer is the CAFA evaluator, which follows no obsolete term to its replacement.
        if self._as_bioreason:
            names = (name for name in names if name in self.ontology.numbers or name in self.ontology.alternatives)
        return self._numbered(dict.fromkeys(names, 1.0))

    def _numbered(self, scores: Mapping[str, float]) -> ScoredTerms:
        resolved = list(map(self.ontology.resolve, scores))
        terms = np.fromiter(chain.from_iterable(resolved), np.int64)
        return ScoredTerms(terms, np.fromiter(scores.values(), float).repeat(list(map(len, resolved))))

    @cached_property
    def _graph(self) -> OntologyGraph:
        return OntologyGraph(self.ontology)

    @property
    def _namespaces(self) -> dict[str, int]:
        aspects = self.ontology.aspects
        return {name: aspects.index(name) for name in ASPECTS if name in aspects and self.aspect in (None, name)}

    def metric_settings(self) -> dict[str, str]:
        asked, release = f"aspect:{self.aspect or 'all'}", f"ontology:{self.ontology.release}"
        asked += "|known:excluded" * (has_known := KNOWN_COLUMN in self.rows.columns)
        closed, ia = f"ids:final-answer|{asked}|{release}", f"ia:{self.weighted.signature}"
        curves = f"{closed}|roots:excluded|norm:cafa|prop:max|step:0.01"
        if self._as_bioreason:
            curves = f"protocol:bioreason|ids:whole-reply|{asked}|{release}|roots:kept|norm:cafa|prop:max|scores:1"
        families = {"fmax": curves, "weighted_fmax": f"{curves}|{ia}", "smin": f"{curves}|{ia}"}
        endings = ["", *(f"_{aspect}" for aspect in self._namespaces)]
        as_stored = f"ids:whole-reply|terms:as-stored|{asked}" + (f"|{release}" if self.aspect or has_known else "")
        return {
            **{family + ending: settings for family, settings in families.items() for ending in endings},
            "ontology_f1": f"{closed}|{ia}",
            "strict_ontology_f1": f"{closed}|{ia}",
            **({} if self._as_bioreason else {"list_fmax": curves}),
            **dict.fromkeys(_AS_STORED, as_stored),
        }

    def load_tables(self, reward: str) -> None:
        self.grade("", self.ontology.ids[-1:])

    def grader_state(self) -> dict[str, Any]:
        ontology = {each.name: getattr(self.ontology, each.name) for each in fields(Ontology)}
        return {"ontology": ontology | {"names": [], "synonyms": []}, "weights": list(self.weighted.weights)}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        if state.get("ontology"):
            self.ontology = Ontology(**state["ontology"])
            self.weighted = WeightedOntology(self.ontology, state["weights"], "file")

    def compare_parts(self, answer: GoTerms, grade: Grade) -> Mapping[str, Set[str]]:
        graded = Known.of(self.ontology, known_ids(answer)).others(grade.parts)
        lists = self.weighted.explain(graded, answer.keys())
        return lists | {"ungraded": lists["ungraded"] | (grade.parts - graded)}

    def label_names(self, labels: Iterable[str]) -> Mapping[str, str]:
        names, resolve = self.ontology.names, self.ontology.resolve
        return {label: names[terms[0]] for label in labels if (terms := resolve(label))}

    def details(self, answers: Sequence[GoTerms]) -> dict[str, str | int | float]:
        unknown, remapped = self._unknown_and_remapped({term for answer in answers for term in answer})
        lacking = sum(self.ontology.lacks_any(answer) for answer in answers)
        with_known = sum(bool(known_ids(answer)) for answer in answers)
        return {
            "aspect": self.aspect or "all",
            "ontology": self.ontology.release,
            "unknown_terms": unknown,
            "remapped_terms": remapped,
            "ia": self.weighted.source,
            **({"examples_with_unknown_terms": lacking} if lacking else {}),
            **({"examples_with_known_terms": with_known} if with_known else {}),
            **({"protocol": "bioreason"} if self._as_bioreason else {}),
        }

    def _unknown_and_remapped(self, names: Iterable[str]) -> tuple[int, int]:
        resolved = [bool(self.ontology.resolve(name)) for name in names if name not in self.ontology.numbers]
        return resolved.count(False), resolved.count(True)

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        details = summary.details
        yield (
            f"Aspect: {details['aspect']}. GO release {details['ontology']} lacks {details['unknown_terms']:,} "
            f"of the reference terms, and has another id for {details.get('remapped_terms', 0):,}."
        )
        if lacking := int(details.get("examples_with_unknown_terms", 0)):
            yield newer_terms_notice(lacking / summary.examples, "examples", details["ontology"], "Fmax leaves out")
        if with_known := int(details.get("examples_with_known_terms", 0)):
            yield (
                f"{with_known:,} examples had terms before, which count neither for nor against. Such a protein is "
                "usually a training row too, and so counts as related."
            )
        if "protocol" in details:
            yield (
                "Fmax is computed as BioReason-Pro's scorer does: every id in the whole reply scores 1, and the roots "
                "count. That paper used the GO release of 2023-01-01."
            )
        elif unscored := [name for name, result in summary.results.items() if not result.gives_scores]:
            yield (
                f"No scores came from {listing(unscored)}. Only a result with scores gets its best threshold in "
                "fmax, so compare a plain list by ontology_f1 or list_fmax."
            )
        for detail, ids in _REMARKED_IDS.items():
            if counts := summary.counts_by_model(detail):
                yield f"{ids}: {counts}."

    def answer_warnings(self, reward: str, answers: Sequence[GoTerms]) -> Iterable[str]:
        if reward not in _AS_STORED and (lacking := sum(map(self.ontology.lacks_any, answers))):
            yield newer_terms_notice(
                lacking / len(answers), "rows", self.ontology.release, f"{reward} pays for only by its very id"
            )

    def prompt_warnings(self, reward: str, answers: Sequence[GoTerms]) -> Iterable[str]:
        partial_answers = sum(not set(answer.values()).issuperset(ASPECTS) for answer in answers)
        if reward == _STRICT_F1.name and not self.aspect and partial_answers:
            yield (
                f"The prompt asks for all three aspects, but {partial_answers:,} of {len(answers):,} proteins have "
                f"terms in fewer, and {reward} charges for answering the rest. Ask for one aspect at a time, name the "
                "aspects in a --template, or use --reward ontology_f1."
            )

    def served_parts(self) -> Mapping[str, Self]:
        self.ontology = self.weighted.ontology  # Before the copies, so that they share both.
        parts = {aspect: copy.copy(self) for aspect in ASPECTS}
        for aspect, part in parts.items():
            part.aspect = aspect
        return parts

    def as_published(self, reward: str) -> Self:
        self.ontology = self.weighted.ontology  # Before the copy, so that it shares both.
        twin = copy.copy(self)
        twin._context = choose_context(self.options.fields or ["standard"], self.rows.columns)
        if reward == self.published_reward:
            # Later editions explain a rule on confidences, which this reward lacks.
            twin.prompt_edition = _PUBLISHED_EDITION
        return twin

    def served_spec(self, example_id: str) -> dict[str, str]:
        aspect = self.aspect or "all"
        return {"id": f"{example_id}_{aspect}", "protein_id": example_id, "aspect": aspect}

    def served_metadata(self, grade: Grade) -> Mapping[str, float]:
        return {name: grade.counts[name] for name in (*_AS_STORED, "n_predicted", "n_truth")}


@dataclass(frozen=True)
class _Speculation:
    """Copies the ids in `go_pred`; where one aspect is asked, that aspect's."""

    task: GoTask
    given: Mapping[str, str]
    name: str = "speculation"

    def predict(self, questions: "pl.DataFrame") -> list[str]:
        return [" ".join(sorted(set(self._ids(self.given[name])))) for name in questions["id"]]

    def _ids(self, text: str) -> Iterator[str]:
        asked = self.task.aspect
        for line in text.splitlines():
            heading = _ASPECT_HEADING.match(line)
            under_asked_heading = asked and heading and heading[1].lower() == ASPECTS[asked]
            for term in GO_ID.findall(line):
                aspect = self.task.ontology.aspect(term)
                if asked in (None, aspect) or (aspect is None and under_asked_heading):
                    yield term
