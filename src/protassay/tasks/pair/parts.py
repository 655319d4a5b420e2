"""The optional parts of the pair task."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from protassay.core.example import AnyExample, Question
from protassay.tasks.guessing import Guesser
from protassay.tasks.pair.build import pair_rows
from protassay.tasks.pair.task import YES, PairTask, is_label
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import Predictor
from protassay.tasks.prompts import Prompts, RetrievalMethod
from protassay.tasks.report import Details, Report
from protassay.tasks.serving import Serving

if TYPE_CHECKING:
    from protassay.alignment.searcher import Searcher
    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines


class _Prompts(Prompts):
    @property
    def retrieval(self) -> RetrievalMethod:
        """A training pair with the same first protein is another example."""
        return RetrievalMethod(shows_copies=True)

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.fields["sequence_a"], question.fields["sequence_b"], question.fields["question"]


class _Predictions(Predictions):
    kind, is_probability = "number", True

    def answer_cells(self, answer: str) -> dict[str, Any]:
        return {"label": int(answer)}

    def number_reply(self, number: float) -> str:
        if not 0 <= number <= 1:
            raise ValueError(f"{number:g} is no probability; expected a number from 0 to 1")
        return repr(number)


class _Report(Report):
    title = "Pairs of proteins"
    terminal_metrics = ("aupr", "accuracy", "mcc")
    baseline_meanings: ClassVar = {
        "prior": "the share of positive training pairs, without reading the sequences",
        "degree": "how often each partner, or its closest relative, is positive in training",
        "nearest": "the label of the most similar training pair",
        "length": "how alike the two lengths are",
        "similarity": "how well the two sequences align",
        "consensus": "trees over all that the other baselines know, fitted on the training pairs",
    }
    lists_parts, scores_covered = False, True
    without_answer = "are ranked in the middle, and count as wrong"

    def details(self, answers: Sequence[str]) -> Details:
        return {"positive_share": sum(answer == YES for answer in answers) / len(answers)}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        yield f"Of the pairs, {summary.details['positive_share']:.1%} are positive, which is the aupr of guessing."
        covered = {name: result.groups.get("covered", {}).get("all") for name, result in summary.results.items()}
        scores = [
            f"{name} {group.metrics[summary.metric].value:.3f}"
            for name, group in covered.items()
            if group and summary.metric in group.metrics
        ]
        if scores and (group := next(iter(covered.values()))):
            yield (
                f"Pairs with no prediction {cls.without_answer}. On the {group.examples:,} that every result "
                f"answers, {summary.metric} is: {', '.join(scores)}."
            )


class _Guesser(Guesser):
    def constants(self) -> Iterator[str]:
        return iter(("yes", "no"))

    def shotgun(self, example: AnyExample) -> str:
        return "[ANSWER]yes or no[/ANSWER]"

    def everything(self, example: AnyExample) -> Sequence[str]:
        return "yes", "no"


class _Serving(Serving):
    def takes_reference(self, truth: Any) -> bool:
        return is_label(truth)

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _Guesser(self.task, examples)


def _baselines(task: PairTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.pair.baselines import PairBaselines

    return PairBaselines(task, reference)


def _untrained(task: PairTask, examples: Sequence[AnyExample], searcher: "Searcher") -> Sequence[Predictor]:
    from protassay.tasks.pair.untrained import untrained_baselines

    return untrained_baselines(searcher)


PAIR = Parts(
    PairTask,
    baselines=_baselines,
    untrained_baselines=_untrained,
    prompts=_Prompts,
    predictions=_Predictions,
    report=_Report,
    serving=_Serving,
    build_from_fragments=pair_rows,
)
