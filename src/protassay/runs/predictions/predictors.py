"""Getting replies from predictors: the user's own, and the baselines."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Integral, Real

import polars as pl

from protassay.core.errors import InputError
from protassay.core.example import Question
from protassay.core.text import encodable
from protassay.datasets.dataset import Dataset
from protassay.datasets.structures import STRUCTURE_COLUMN
from protassay.runs.run import Run
from protassay.runs.storage.journal import Answers, Reply
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import ListedScores, Predictor
from protassay.tasks.registry import parts_of, predictions_of
from protassay.tasks.task import AnyTask

_FIRST_COLUMNS = ("id", "subtask", "sequence")


def predict_own(run: Run, predictor: Predictor) -> Answers:
    """A predictor is fitted anew for each fold."""
    answers: list[list[Reply]] = [[] for _ in run.examples]
    for holdout in (each for each in run.holdouts if each.positions):
        if fit := getattr(predictor, "fit", None):
            fit(_training_table(holdout.dataset, predictor.name))
        asked = [
            (key, run.examples[position].subtask, question)
            for position in holdout.positions
            for key, question in run.variants[position].items()
        ]
        replies = iter(_predict(run, predictor, asked))
        for position in holdout.positions:
            answers[position] = list(islice(replies, len(run.variants[position])))
    return answers


def predict_baselines(run: Run, once_searched: Callable[[], object]) -> dict[str, Answers]:
    """In a subtask with no reference set, a baseline's reply is empty.

    `once_searched` is called before each consensus, which comes after the search and keeps only one core busy.
    """
    served = [(baseline, positions) for lookup, positions in run.lookups for baseline in lookup.baselines()]
    if untrained := parts_of(run.task).untrained_baselines:
        everywhere = list(range(len(run.examples)))
        served += ((baseline, everywhere) for baseline in untrained(run.task, run.examples, run.searcher))
    answers: dict[str, list[list[Reply]]] = {}
    for baseline, positions in served:
        if baseline.name == "consensus":
            once_searched()
        if (name := baseline.name) not in answers:
            answers[name] = [[Reply(model=name, id=example.id, reply="")] for example in run.examples]
        asked = [(example.id, example.subtask, example.question) for example in run.examples_at(positions)]
        for position, reply in zip(positions, _predict(run, baseline, asked), strict=True):
            answers[name][position] = [reply]
    return dict(answers)


def _predict(run: Run, predictor: Predictor, asked: Sequence[tuple[str, str, Question]]) -> Iterator[Reply]:
    has_structures = any(question.structure for _, _, question in asked)
    rows = [
        ({STRUCTURE_COLUMN: question.structure} if has_structures else {})
        | {**question.fields, "id": key, "subtask": subtask, "sequence": question.sequence, "prompt": run.prompts[key]}
        for key, subtask, question in asked
    ]
    questions = pl.DataFrame(rows).select(*_FIRST_COLUMNS, pl.exclude(_FIRST_COLUMNS))
    returned: object = predictor.predict(questions)
    predictions = list(returned) if isinstance(returned, Iterable) and not isinstance(returned, str | Mapping) else None
    if predictions is None or len(predictions) != len(asked):
        found = type(returned).__name__ if predictions is None else f"{len(predictions):,} predictions"
        raise InputError(f"{predictor.name}: predict() returned {found}; expected a list of {len(asked):,}, one a row")
    for (key, _, question), prediction in zip(asked, predictions, strict=True):
        if isinstance(prediction, ListedScores):
            yield Reply.model_construct(model=predictor.name, id=key, reply=prediction.reply, scores=prediction)
        else:
            text = as_reply(run.task, question, prediction, f"{predictor.name}: the prediction for {key}")
            yield Reply(model=predictor.name, id=key, reply=text)


def as_reply(task: AnyTask, question: Question, prediction: object, where: str) -> str:
    """Return a reply as it is, and scored labels as the reply that stands for them."""
    if isinstance(prediction, str):
        return encodable(str(prediction))
    # Arrays, tensors and series all convert themselves.
    if convert := getattr(prediction, "tolist", getattr(prediction, "to_list", None)):
        prediction = convert()
    predictions = predictions_of(task)
    if predictions.kind == "number":
        return _number_reply(predictions, prediction, where)
    if not isinstance(prediction, Mapping | list | tuple):
        raise InputError(f"{where} is {type(prediction).__name__}; expected text, or a mapping of labels to scores")
    pairs = list(prediction.items() if isinstance(prediction, Mapping) else enumerate(prediction, 1))
    for label, score in pairs:
        if not (isinstance(label, str | Integral) and isinstance(score, float | Real) and 0 <= float(score) <= 1):
            raise InputError(f"{where} gives {label!r} the score {score!r}; expected text and a number from 0 to 1")
    try:
        if isinstance(prediction, Mapping):
            return predictions.scored_reply(question, {str(label): float(score) for label, score in pairs})
        return predictions.listed_reply(question, [float(score) for _, score in pairs])
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _number_reply(predictions: Predictions, prediction: object, where: str) -> str:
    """A column vector's row is its one number."""
    if isinstance(prediction, list | tuple) and len(prediction) == 1:
        [prediction] = prediction
    if not isinstance(prediction, Real | None):
        raise InputError(f"{where} is {type(prediction).__name__}; expected one number, or text")
    try:
        return "" if prediction is None or math.isnan(prediction) else predictions.number_reply(float(prediction))
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _training_table(dataset: Dataset, name: str) -> pl.DataFrame:
    task, columns = dataset.task, [column for column in dataset.examples[0].question.fields if column != "id"]
    rows = [
        {column: row.text(column, join=", ") for column in columns}
        | {"id": read.protein.id, "subtask": read.subtask, "sequence": read.protein.sequence}
        | predictions_of(task).answer_cells(read.answer)
        for read, row in zip(dataset.training, dataset.training_rows, strict=True)
        if read.answer is not None
    ]
    if not rows:
        raise InputError(f"{name} has fit(), and there are no labelled training rows; give some with train=")
    return pl.DataFrame(rows).select(*_FIRST_COLUMNS, pl.exclude(_FIRST_COLUMNS))
