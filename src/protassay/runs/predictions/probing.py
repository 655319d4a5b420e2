"""`--probe` and `--zero-shot`: replies that come from a protein language model's vectors, and not from its words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from protassay.core.background import in_background
from protassay.core.errors import InputError, listing
from protassay.core.example import Annotated
from protassay.datasets.leakage import labelled_rows, sharing_rows
from protassay.embeddings.embedder import Vectors
from protassay.embeddings.given import GivenVectors
from protassay.embeddings.masked import MaskedEncoder
from protassay.probes.composition import Composition
from protassay.probes.neighbours import likeness
from protassay.probes.proteins import ProteinProbe
from protassay.probes.residues import ResidueProbe
from protassay.probes.rows import Asked, Labelled, TrainingRows
from protassay.probes.sources import VectorSource, is_encoder, named_inputs, open_source, result_names
from protassay.probes.table import TableProteins
from protassay.runs.run import Run
from protassay.runs.storage.journal import Answers, Reply
from protassay.tasks.baselines import COMPOSITION
from protassay.tasks.predictor import ListedScores, Prediction
from protassay.tasks.registry import predictions_of


class _Served(NamedTuple):
    """A probe of one fold and subtask, with the ids and questions of the variants that it answers."""

    probe: ProteinProbe | ResidueProbe
    keys: list[str]
    asked: list[Asked]


class Probed(NamedTuple):
    models: dict[str, Answers]
    baselines: dict[str, Answers]


class Probes:
    """Each set of vectors gives two models. Files are read and checked at once; the rest waits until asked for."""

    def __init__(self, run: Run, probes: Any, layer: int | None) -> None:
        self._run, self._part = run, predictions_of(run.task)
        self._sources: dict[str, VectorSource] = {}
        self._means: dict[str, Vectors] = {}
        is_empty = probes is None or (isinstance(probes, list | tuple) and not probes)
        inputs = {} if is_empty else self._inputs(probes)
        if layer is not None and not any(map(is_encoder, inputs.values())):
            raise InputError("--layer chooses a layer of an encoder, and no --probe names one")
        for name, given in inputs.items():
            self._sources[name] = source = open_source(name, given, self._table, run.searcher, layer)
            if isinstance(source, GivenVectors) and source.is_stored:
                if self._part.kind == "residues":
                    source.check_residues()
                else:
                    self._means[name] = source.means()
        if layer is not None:
            run.dataset.notes.append(f"The encoders were probed at layer {layer}.")

    def _inputs(self, probes: Any) -> dict[str, Any]:
        run = self._run
        if not self._part.takes_probes:
            raise InputError(f"--probe learns labels, residues or numbers, and this {run.task.name} table has none")
        self._has_training = any(labelled_rows(holdout.dataset.training) for holdout in run.holdouts)
        if not (self._has_training or (self._part.is_probability and len(run.examples[0].proteins) == 2)):
            raise InputError("--probe needs labelled training rows; give some with --train, or see `protassay split`")
        self._table = TableProteins(run.dataset, run.examples)
        self._validation = self._table.add_validation() if self._has_training else []
        return named_inputs(probes, self._table)

    @property
    def names(self) -> list[str]:
        """Those of the models, and of the baseline that they bring."""
        models = [result for name in self._sources for result in self._results(name)]
        return [*models, COMPOSITION] if self._brings_baseline else models

    @property
    def _brings_baseline(self) -> bool:
        return bool(self._sources and self._has_training and self._run.options.baselines)

    def _results(self, name: str) -> list[str]:
        return [name, f"{name}+knn"] if self._has_training else [f"{name}+cosine"]

    def fitted(self) -> Probed:
        if not (self._sources and self._has_training):
            return Probed(dict(starmap(self._cosines, self._sources.items())), {})
        served, answers = self._served(), dict[str, Answers]()
        for name, source in self._sources.items():
            fit = partial(self._answers, served, self._results(name), self._vectors(name, source))
            # Blocks of rows go to the threads instead, so that the sums do not depend on their number.
            with threadpool_limits(1, "blas"):
                if self._brings_baseline and not answers:
                    # The baseline's work is mostly Python's, which can go on beside a model's large products.
                    with in_background(partial(self._composition, served)) as composition:
                        answers |= fit() | composition()
                else:
                    answers |= fit()
        baselines = {COMPOSITION: answers.pop(COMPOSITION)} if self._brings_baseline else {}
        return Probed(answers, baselines)

    def _cosines(self, name: str, source: VectorSource) -> tuple[str, Answers]:
        """With nothing to fit on, two proteins can still be compared, as VenusX does."""
        means, examples = self._vectors(name, source), self._run.examples
        alike = {example.id: likeness(*means[list(self._table.numbers(example))]) for example in examples}
        [result] = self._results(name)
        return result, _as_answers(self._run, result, {key: self._part.number_reply(alike[key]) for key in alike})

    def _composition(self, served: Sequence[_Served]) -> dict[str, Answers]:
        source = Composition([protein.sequence for protein in self._table.proteins])
        return self._answers(served, [COMPOSITION], self._vectors(COMPOSITION, source))

    def _vectors(self, name: str, source: VectorSource) -> Any:
        """Return what this task's kind of probe is fitted on."""
        if self._part.kind == "residues":
            return source.residues
        return self._means.pop(name) if name in self._means else source.means()

    def _answers(self, served: Sequence[_Served], names: Sequence[str], vectors: Any) -> dict[str, Answers]:
        predicted: list[dict[str, Prediction]] = [{} for _ in names]
        for probe, keys, asked in served:
            made = probe.predict(vectors, asked, with_neighbours=len(names) > 1)
            for by_key, predictions in zip(predicted, made, strict=True):
                by_key.update(zip(keys, predictions, strict=True))
        return {name: _as_answers(self._run, name, by_key) for name, by_key in zip(names, predicted, strict=True)}

    def _served(self) -> list[_Served]:
        run, served = self._run, []
        for training, positions in self._training_sets():
            subtasks = {row.subtask for row in (*training, *run.examples_at(positions))}
            validation = [row for row in self._validation if row.subtask in subtasks]
            rows = TrainingRows(
                self._part, self._labelled(training), self._labelled(validation), run.searcher, run.options.seed
            )
            asked = {
                key: Asked(self._table.numbers(run.examples[position]), question)
                for position in positions
                for key, question in run.variants[position].items()
            }
            probe = ResidueProbe(rows) if self._part.kind == "residues" else ProteinProbe(rows)
            served.append(_Served(probe, list(asked), list(asked.values())))
        if tuned_on := sorted({each.probe.tuning.held_out for each in served}):
            run.dataset.notes.append(f"The probes were tuned on {', or '.join(tuned_on)}.")
        return served

    def _training_sets(self) -> Iterator[tuple[Sequence[Annotated[Any]], list[int]]]:
        for holdout in self._run.holdouts:
            examples, by_subtask = self._run.examples_at(holdout.positions), holdout.dataset.training_by_subtask
            for rows, places in sharing_rows(examples, by_subtask) if by_subtask else ():
                if training := labelled_rows(rows):
                    yield training, [holdout.positions[place] for place in places]

    def _labelled(self, rows: Sequence[Annotated[Any]]) -> list[Labelled]:
        numbers = self._table.numbers
        return [Labelled(numbers(row), tuple(each.sequence for each in row.proteins), row.answer) for row in rows]


class ZeroShot:
    """Each masked encoder gives a model that scores variants with no training rows."""

    def __init__(self, run: Run, encoders: Sequence[str]) -> None:
        self._run, self._part = run, predictions_of(run.task)
        variants = (self._part.variant(example.protein.sequence) for example in run.examples) if encoders else ()
        self._variants = {run.examples[at].id: variant for at, variant in enumerate(variants) if variant}
        if encoders and not self._variants:
            raise InputError(
                f"--zero-shot {listing(map(str, encoders))} scores substitutions in a wild type, and no example is "
                "such a variant with a measured value; for other data, use --probe"
            )
        self.names = [f"{name}+zero-shot" for name in result_names(encoders)]
        self._encoders = [MaskedEncoder(str(encoder), run.searcher) for encoder in encoders]

    def models(self) -> dict[str, Answers]:
        answers = {}
        for name, encoder in zip(self.names, self._encoders, strict=True):
            scores = dict(zip(self._variants, encoder.log_odds(list(self._variants.values())), strict=True))
            replies = {each.id: self._part.number_reply(scores.get(each.id, math.nan)) for each in self._run.examples}
            answers[name] = _as_answers(self._run, name, replies)
        return answers


def _as_answers(run: Run, name: str, predictions: Mapping[str, Prediction]) -> Answers:
    """An example with no prediction, as in a subtask with no training rows, gets the empty reply."""

    def reply(key: str) -> Reply:
        prediction = predictions.get(key, "")
        if isinstance(prediction, ListedScores):
            return Reply.model_construct(model=name, id=key, reply=prediction.reply, scores=prediction)
        return Reply(model=name, id=key, reply=str(prediction))

    return [list(map(reply, variants)) for variants in run.variants]
