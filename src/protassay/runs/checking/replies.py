"""Whether a folder's counts follow from its replies."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from protassay.core.example import AnyExample
from protassay.runs.checking.findings import for_examples
from protassay.runs.checking.scores import count_differences, metrics_of, samples_of
from protassay.runs.scoring.grading import Graded
from protassay.runs.storage.finished import FinishedRun
from protassay.runs.storage.grading_rows import replies_digest
from protassay.runs.storage.journal import Answers, Journal, Reply, sample_id
from protassay.tasks.registry import prompts_of
from protassay.tasks.task import AnyTask, shown_truth


def is_in_journal(run: FinishedRun, name: str) -> bool:
    """Baselines are only in `examples.parquet`, as earlier releases' predictors are."""
    manifest = run.manifest
    is_model = run.results[name].kind == "model"
    return is_model and (manifest.command == "score" or name in manifest.models or name in manifest.predictors)


def journal_differences(run: FinishedRun, journal: Journal) -> Iterator[str]:
    for name in (each for each in run.results if is_in_journal(run, each)):
        ids = []
        for sample, rows in enumerate(samples_of(run, name)):
            for key, graded in rows.select("id", "reply").iter_rows():
                saved = journal.get(name, sample_id(key, sample))
                # The table shows the failure of any of an example's variants.
                if graded is not None and graded != (saved and saved.reply):
                    ids.append(key)
        if ids:
            yield f"replies.jsonl: the reply of {name} is not the one in examples.parquet {for_examples(ids)}"


def grade_differences(
    run: FinishedRun, journal: Journal, task: AnyTask, examples: Sequence[AnyExample], digests: Mapping[str, str]
) -> Iterator[str]:
    """`examples` are those of the run, in its order."""
    ids, references = run.examples["id"], [shown_truth(task.truth(example)) for example in examples]
    if changed := ids.filter(run.examples["reference"] != pl.Series(references)).to_list():
        yield f"examples.parquet: the reference is not the right answer {for_examples(changed)}"
    metrics = metrics_of(run, task.metric_settings())
    for name, result in run.results.items():
        tables, from_journal = samples_of(run, name), is_in_journal(run, name)
        samples = [
            _from_journal(journal, name, sample, task, examples) if from_journal else _from_table(rows, task, examples)
            for sample, rows in enumerate(tables)
        ]
        found: list[str] = []
        for rows, counts, answers in zip(tables, result.samples, samples, strict=True):
            graded = Graded(task, examples, answers)
            found += count_differences(ids, counts, graded.columns, metrics)
            for column, cells in (
                ("prediction", [each.prediction for each in graded.grades]),
                ("status", graded.statuses),
            ):
                changed = ids.filter(rows[column].ne_missing(pl.Series(cells, dtype=pl.String))).to_list()
                if changed and run.is_of_this_release and not found:
                    found.append(f"another {column} {for_examples(changed)}")
        yield from (f"{name}: grading its replies again gives {each}" for each in found)
        if not found and digests.get(name) != replies_digest(pl.concat(tables), samples * from_journal):
            yield f"{name}: a reply has changed since the run, though its grade has not"


def _from_journal(journal: Journal, name: str, sample: int, task: AnyTask, examples: Sequence[AnyExample]) -> Answers:
    answers = []
    for example in examples:
        keys = [sample_id(key, sample) for key in prompts_of(task).variants(example)]
        answers.append([journal.get(name, key) or Reply(model=name, id=key, reply=None) for key in keys])
    return answers


def _from_table(rows: pl.DataFrame, task: AnyTask, examples: Sequence[AnyExample]) -> Answers:
    answers, scores_of = [], dict[str, Mapping[str, float]]()
    for example, (name, text, scored) in zip(
        examples, rows.select("result", "reply", "scored_reply").rows(), strict=True
    ):
        # The prior gives every example the same scores.
        if scored is not None and scored not in scores_of:
            scores_of[scored] = task.grade_example(example, [scored]).scores
        answers.append([Reply.model_construct(model=name, id=example.id, reply=text, scores=scores_of.get(scored))])
    return answers
