"""Replies that were made elsewhere, matched to the examples."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

from protassay.core.errors import listing
from protassay.core.example import AnyExample
from protassay.core.replies import cut_in_reasoning
from protassay.core.summary import Summary
from protassay.core.text import counted
from protassay.formats.rows import Row
from protassay.runs.predictions.example_ids import ExampleIds
from protassay.runs.predictions.rows import RowReader
from protassay.runs.predictions.tables import PredictionRows
from protassay.runs.storage.journal import Reply, Samples, sample_id
from protassay.tasks.task import AnyTask

_SAMPLE_IN_ID = re.compile(r"(.+)@sample(\d+)")
_SampleRows = dict[str, dict[int, list[Row]]]
"""For each sample of an example, its rows by how many examples they answer."""


class MatchedPredictions:
    """One result's rows, each read once into the reply that is saved and graded.

    Replies to one example are its samples if a `sample` column, or the ids of `eval`, tell them apart.
    """

    def __init__(self, predictions: PredictionRows, task: AnyTask, ids: ExampleIds) -> None:
        self.name, self.typical_id = predictions.name, ids.typical
        self.unknown: dict[str, None] = {}
        reader = RowReader(predictions, task)
        self._replies: dict[str, list[Reply]] = {}
        for example, samples in self._rows_by_example(predictions.rows, ids):
            self._replies[example.id] = []
            for number, sample in enumerate(sorted(samples, key=lambda name: (len(name), name))):
                # Rows for this example alone outrank those that it shares.
                sharing = min(samples[sample])
                reply = reader.reply(samples[sample][sharing], example, sample_id(example.id, number), sharing > 1)
                self._replies[example.id].append(reply)
        self.repeated = reader.repeated
        if all({"truncated", "finish_reason"}.isdisjoint(row.cells) for row in predictions.rows):
            self._mark_those_cut_off()

    def _rows_by_example(self, rows: Sequence[Row], ids: ExampleIds) -> Iterable[tuple[AnyExample, _SampleRows]]:
        found: dict[str, tuple[AnyExample, _SampleRows]] = {}
        for row in rows:
            key, sample = row.required("id"), row.text("sample")
            if not ids.find(key) and (numbered := _SAMPLE_IN_ID.fullmatch(key)):
                key, sample = numbered.groups()
            if not (meant := ids.of_row(key, row)) and row.cells.get("reply") != "":
                self.unknown[key] = None
            for example in meant:
                _, samples = found.setdefault(example.id, (example, {}))
                samples.setdefault(sample, {}).setdefault(len(meant), []).append(row)
        return found.values()

    def _mark_those_cut_off(self) -> None:
        places = [(samples, number) for samples in self._replies.values() for number in range(len(samples))]
        cut = cut_in_reasoning([samples[number].reply or "" for samples, number in places])
        for samples, number in compress(places, cut):
            samples[number] = samples[number].model_copy(update={"truncated": True})

    def to(self, examples: Sequence[AnyExample]) -> Samples:
        def reply(example: AnyExample, sample: int) -> Reply:
            replies = self._replies.get(example.id, [])
            if sample < len(replies):
                return replies[sample]
            cause = "no reply is given for this sample" if replies else "no reply has this id"
            return Reply(model=self.name, id=sample_id(example.id, sample), reply=None, error=cause)

        samples = max(map(len, self._replies.values()), default=1)
        return [[[reply(example, sample)] for example in examples] for sample in range(samples)]


def with_id_notes(summary: Summary, results: Sequence[MatchedPredictions], notes: Sequence[str]) -> Summary:
    notes = [*notes, *summary.notes]
    for matched in results:
        where = "the replies" if len(results) == 1 else matched.name
        if unknown := matched.unknown:
            notes.append(
                f"Not graded: {counted(len(unknown), 'unknown id')} in {where} ({listing(unknown)}). "
                f"The examples have ids such as {matched.typical_id}."
            )
        if repeated := matched.repeated:
            notes.append(
                f"Graded once: {counted(len(repeated), 'id')} with the same reply in several rows of {where} "
                f"({listing(repeated)})."
            )
    unknown = {key: None for matched in results for key in matched.unknown}
    repeated = {key: None for matched in results for key in matched.repeated}
    return summary.model_copy(update={"unknown_ids": list(unknown), "repeated_ids": list(repeated), "notes": notes})
