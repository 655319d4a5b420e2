"""Replies that were made elsewhere, matched to the examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

from protassay.core.errors import listing
from protassay.core.example import AnyExample
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.replies import cut_in_reasoning, message_text
from protassay.core.summary import Summary
from protassay.core.text import counted, encodable
from protassay.formats.fasta import matching_key
from protassay.formats.rows import Row
from protassay.models.responses import CUT_OFF
from protassay.runs.journal import Reply, Samples, sample_id
from protassay.runs.predicting import as_reply
from protassay.runs.reply_tables import ReplySet
from protassay.tasks.task import AnyTask

_SAMPLE_IN_ID = re.compile(r"(.+)@sample(\d+)")


class ExampleIds:
    def __init__(self, examples: Sequence[AnyExample]) -> None:
        self.typical, self._named = examples[0].id, _accepted_ids(examples)
        self.first_of = _same_questions(examples)

    def find(self, given: str) -> AnyExample | None:
        return self._named.get(given) or self._named.get(matching_key(given))


class GivenReplies:
    """Replies to one example are its samples if a `sample` column, or the ids of `eval`, tell them apart."""

    def __init__(self, given: ReplySet, task: AnyTask, ids: ExampleIds) -> None:
        self.name, self.typical_id, self._first_of = given.name, ids.typical, ids.first_of
        self.unknown: dict[str, None] = {}
        self.repeated: dict[str, None] = {}
        self._by_id: dict[str, dict[str, Reply]] = defaultdict(dict)
        for row in given.rows:
            key, sample = row.required("id"), row.text("sample")
            if not ids.find(key) and (numbered := _SAMPLE_IN_ID.fullmatch(key)):
                key, sample = numbered.groups()
            if (example := ids.find(key)) is None:
                self.unknown[key] = None
                continue
            reply, samples = _reply(row, task, example, self.name), self._by_id[example.id]
            if sample in samples:
                self.repeated[example.id] = None
            if reply.reply is not None or sample not in samples:
                samples[sample] = reply
        if all({"truncated", "finish_reason"}.isdisjoint(row.cells) for row in given.rows):
            places = [(samples, sample) for samples in self._by_id.values() for sample in samples]
            cut = cut_in_reasoning([samples[sample].reply or "" for samples, sample in places])
            for samples, sample in compress(places, cut):
                samples[sample] = samples[sample].model_copy(update={"truncated": True})

    def to(self, examples: Sequence[AnyExample]) -> Samples:
        def reply(example: AnyExample, sample: int) -> Reply:
            given = self._by_id.get(example.id) or self._by_id.get(self._first_of.get(example.id, example.id), {})
            key = sample_id(example.id, sample)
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
                f"Only the last reply was graded for {counted(len(repeated), 'repeated id')} in {where} "
                f"({listing(repeated)}). To grade them all, number them in a column named sample."
            )
    unknown = {key: None for given in results for key in given.unknown}
    repeated = {key: None for given in results for key in given.repeated}
    return summary.model_copy(update={"unknown_ids": list(unknown), "repeated_ids": list(repeated), "notes": notes})


def _accepted_ids(examples: Sequence[AnyExample]) -> dict[str, AnyExample]:
    """An id may lack its subtask, or be spelled as an accession, where only one example can be meant."""
    full = [example.id for example in examples]
    bare = [example.id.removeprefix(f"{example.subtask}/") for example in examples]
    accepted: dict[str, AnyExample] = {}
    for names in (list(map(matching_key, bare)), bare, full):
        uses = Counter(names)
        accepted |= {name: example for name, example in zip(names, examples, strict=True) if uses[name] == 1}
    return accepted


def _same_questions(examples: Sequence[AnyExample]) -> dict[str, str]:
    """Return ID for each ID#2 that asks just what ID does, as a protein in two settings does: one reply serves both."""
    questions = {example.id: example.question for example in examples}
    firsts = {name: name.rpartition("#")[0] for name in questions if "#" in name}
    return {name: first for name, first in firsts.items() if questions.get(first) == questions[name]}


def _reply(row: Row, task: AnyTask, example: AnyExample, name: str) -> Reply:
    cell = row.cells.get("reply")
    messages = cell if isinstance(cell, list) else [cell]
    if messages and all(isinstance(message, Mapping) and "role" in message for message in messages):
        text: str | None = encodable(message_text(cell))
    elif isinstance(cell, Mapping):
        # A table gives every row every label, with nulls.
        scores = {label: score for label, score in cell.items() if score is not None}
        text = as_reply(task, example.question, scores, f"{row.path}, row {row.number}: the reply")
    elif isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        text = row.text("reply", join="\n")
    elif isinstance(cell, Collection) and not isinstance(cell, str | bytes):
        text = as_reply(task, example.question, cell, f"{row.path}, row {row.number}: the reply")
    else:
        text = row.raw_text("reply")
    if text and len(text.encode()) > MAX_REPLY_BYTES:
        raise row.error(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
    return Reply(
        model=name,
        id=example.id,
        reply=text,
        error="the reply is null" if text is None else None,
        truncated=row.text("truncated").lower() == "true" or row.text("finish_reason").lower() in CUT_OFF,
    )
