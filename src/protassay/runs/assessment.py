"""The half that `eval` and `score` share: baselines, leakage, grades and the summary."""

import operator
from collections.abc import Iterator, Mapping, Sequence

from protassay.core.version import __version__
from protassay.formats.table_output import write_frame
from protassay.predictors.baselines import baseline_guesses
from protassay.predictors.go import speculation
from protassay.predictors.guess import Guess
from protassay.predictors.mcq import entries_without_options
from protassay.runs.breakdowns import groupings_of, leakage_in
from protassay.runs.consultation import Consultation
from protassay.runs.counts import write_counts
from protassay.runs.example_table import describe_examples, describe_replies
from protassay.runs.folder import RunFolder
from protassay.runs.grading import grade_baseline, grade_model
from protassay.runs.journal import Reply, commonest_failure
from protassay.runs.manifest import RUN_FORMAT, Manifest
from protassay.runs.results import ranking_metric, summarise
from protassay.runs.summary import Summary
from protassay.tasks.go import GoTask

BASELINE_NAMES = ("prior", "nearest", "consensus", "nearest-embedding", "speculation")
# Tokenizers average four characters a token on prose, and fewer on sequences and ids.
_MOST_CHARACTERS_PER_TOKEN = 6
_SHORTEST_PROMPT_CUT = 4000


def assess(
    consulted: Consultation, replies: Mapping[str, Sequence[Sequence[Reply]]], manifest: Manifest, folder: RunFolder
) -> Summary:
    """Grade each model's replies to the examples beside the baselines', and write the per-example files."""
    task, examples, options = consulted.dataset.task, consulted.examples, consulted.options
    graded = {name: grade_model(task, examples, answers) for name, answers in replies.items()}
    notes = [
        *consulted.dataset.notes,
        *(note for name, result in graded.items() for note in _call_notes(name, result.replies)),
    ]
    found = consulted.neighbours() if options.baselines else None
    details = task.details([example.answer for example in examples])
    if options.baselines:
        graded |= {
            name: grade_baseline(task, examples, name, guesses) for name, guesses in _baselines(consulted).items()
        }
        notes += consulted.notes()
        if task.name == "mcq" and consulted.libraries:
            details["full_label_accuracy"] = _full_label_accuracy(consulted)
    about = describe_examples(consulted.dataset, examples, found)
    counted = {name: result.counted(manifest.context) for name, result in graded.items()}
    write_frame(folder.examples, describe_replies(task, examples, about, graded))
    write_counts(folder.counts, counted)
    return Summary(
        format=RUN_FORMAT,
        version=__version__,
        task=task.name,
        data=manifest.data,
        examples=len(examples),
        metric=ranking_metric(counted, task.metrics, manifest.protocol),
        context=manifest.context,
        details=details,
        leakage=leakage_in(about),
        results=summarise(counted, task.metrics, groupings_of(about, task.name), options.seed),
        notes=notes,
    )


def _baselines(consulted: Consultation) -> dict[str, list[Guess]]:
    task, examples = consulted.dataset.task, consulted.examples
    guesses = baseline_guesses(examples, consulted.libraries)
    if isinstance(task, GoTask) and any(example.question.speculation for example in examples):
        guesses["speculation"] = [Guess(speculation(task, example.question)) for example in examples]
    return guesses


def _full_label_accuracy(consulted: Consultation) -> float:
    right = 0
    for library in consulted.libraries:
        answers = (consulted.examples[position].answer for position in library.positions)
        right += sum(map(operator.eq, answers, entries_without_options(library)))
    return right / len(consulted.examples)


def _call_notes(model: str, replies: Sequence[Reply]) -> Iterator[str]:
    if failed := sum(reply.reply is None for reply in replies):
        cause = commonest_failure(replies)
        yield f"{model}: {failed:,} of {len(replies):,} examples failed and score zero; most often: {cause}"
    for field, sent in sorted({item for reply in replies for item in reply.adjustments.items()}):
        yield f"{model}: the server refused {field}, so it was {sent if sent == 'omitted' else f'sent as {sent}'}."
    cut = sum(
        len(reply.prompt) > max(_SHORTEST_PROMPT_CUT, _MOST_CHARACTERS_PER_TOKEN * reply.prompt_tokens)
        for reply in replies
        if reply.prompt and reply.prompt_tokens
    )
    if cut:
        yield (
            f"{model}: for {cut:,} prompts the server counted too few tokens, so it probably cut them, "
            "as Ollama does; raise its context length."
        )
