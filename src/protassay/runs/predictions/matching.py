"""Replies that were made elsewhere, matched to the examples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

from protassay.core.errors import listing
from protassay.core.example import AnyExample
from protassay.core.replies import cut_in_reasoning
from protassay.core.summary import Summary
from protassay.core.text import counted
from protassay.formats.rows import Row
from protassay.runs.predictions.example_ids import ExampleIds
from protassay.runs.predictions.rows import RowReader
from protassay.runs.predictions.tables import ReplySet
from protassay.runs.storage.journal import Reply, Samples, sample_id
from protassay.tasks.task import AnyTask

_SAMPLE_IN_ID = re.compile(r"(.+)@sample(\d+)")


class GivenReplies:
    """Replies to one example are its samples if a `sample` column, or the ids of `eval`, tell them apart."""

    def __init__(self, given: ReplySet, task: AnyTask, ids: ExampleIds) -> None:
        self.name, self.typical_id = given.name, ids.typical
        self.unknown: dict[str, None] = {}
        examples: dict[str, AnyExample] = {}
        # For each example and sample, its rows by how many examples they answer.
        answering: dict[tuple[str, str], dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in given.rows:
            key, sample = row.required("id"), row.text("sample")
            if not ids.find(key) and (numbered := _SAMPLE_IN_ID.fullmatch(key)):
                key, sample = numbered.groups()
            if not (meant := ids.of_row(key, row)) and row.cells.get("reply") != "":
                self.unknown[key] = None
            for example in meant:
                examples[example.id] = example
                answering[example.id, sample][len(meant)].append(row)
        reader = RowReader(given, task)
        self._by_id: dict[str, dict[str, Reply]] = defaultdict(dict)
        for (name, sample), rows in answering.items():
            # Rows for this example alone outrank those that it shares.
            self._by_id[name][sample] = reader.reply(rows[min(rows)], examples[name], is_shared=min(rows) > 1)
        self.repeated = reader.repeated
        if all({"truncated", "finish_reason"}.isdisjoint(row.cells) for row in given.rows):
            places = [(samples, sample) for samples in self._by_id.values() for sample in samples]
            cut = cut_in_reasoning([samples[sample].reply or "" for samples, sample in places])
            for samples, sample in compress(places, cut):
                samples[sample] = samples[sample].model_copy(update={"truncated": True})

    def to(self, examples: Sequence[AnyExample]) -> Samples:
        def reply(example: AnyExample, sample: int) -> Reply:
            given, key = self._by_id.get(example.id, {}), sample_id(example.id, sample)
            if sample >= len(given):
                cause = "no reply is given for this sample" if given else "no reply has this id"
                return Reply(model=self.name, id=key, reply=None, error=cause)
            return given[sorted(given, key=lambda name: (len(name), name))[sample]].model_copy(update={"id": key})

        most = max(map(len, self._by_id.values()), default=1)
        return [[[reply(example, sample)] for example in examples] for sample in range(most)]


def with_id_notes(summary: Summary, results: Sequence[GivenReplies], notes: Sequence[str]) -> Summary:
    notes = [*notes, *summary.notes]
    for given in results:
        where = "the replies" if len(results) == 1 else given.name
        if unknown := given.unknown:
            notes.append(
                f"Not graded: {counted(len(unknown), 'unknown id')} in {where} ({listing(unknown)}). "
                f"The examples have ids such as {given.typical_id}."
            )
        if repeated := given.repeated:
            notes.append(
                f"Graded once: {counted(len(repeated), 'id')} with the same reply in several rows of {where} "
                f"({listing(repeated)})."
            )
    unknown = {key: None for given in results for key in given.unknown}
    repeated = {key: None for given in results for key in given.repeated}
    return summary.model_copy(update={"unknown_ids": list(unknown), "repeated_ids": list(repeated), "notes": notes})
