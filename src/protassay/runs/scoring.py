"""`score`: grade replies that were made elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.replies import cut_in_reasoning, message_text
from protassay.core.text import encodable
from protassay.formats.cafa import is_prediction_file, read_as_replies
from protassay.formats.fasta import matching_key
from protassay.formats.rows import Row, Table, column_name
from protassay.formats.tables import read_table
from protassay.models.responses import CUT_OFF
from protassay.runs.assessment import assess
from protassay.runs.consultation import Consultation
from protassay.runs.folder import RunFolder
from protassay.runs.journal import Reply, write_replies
from protassay.runs.manifest import Manifest, write_manifest
from protassay.runs.summary import Summary
from protassay.tasks.layouts import map_columns
from protassay.tasks.task import AnyExample

RESULT_NAME = "replies"
_REPLY_COLUMNS = ("id", "reply")


@dataclass(frozen=True)
class GivenReplies:
    by_id: Mapping[str, Reply]
    unknown: list[str]
    repeated: list[str]


def read_reply_table(path: Path, mapping: Mapping[str, str]) -> Table:
    if is_prediction_file(path, column_name(mapping.get("reply", "reply"))):
        return read_as_replies(path)
    table = read_table(path, {*_REPLY_COLUMNS, *map(column_name, mapping.values())})
    map_columns(table, {name: mapping[name] for name in _REPLY_COLUMNS if name in mapping})
    if missing := [column for column in _REPLY_COLUMNS if column not in table.columns]:
        raise InputError(
            f"{path}: replies need the column {' and '.join(missing)}, and the table has "
            f"{listing(table.columns, 12) or 'none'}; map yours with --column {missing[0]}=THEIRS"
        )
    return table


def match_replies(table: Table, examples: Sequence[AnyExample]) -> GivenReplies:
    full_id = _accepted_ids(examples)
    by_id: dict[str, Reply] = {}
    models: dict[str, str] = {}
    unknown, repeated = [], []
    for row in table.rows:
        given = row.required("id")
        if (example_id := full_id.get(given) or full_id.get(matching_key(given))) is None:
            unknown.append(given)
            continue
        if models.setdefault(example_id, row.text("model")) != row.text("model"):
            raise row.error(f"a second model answers {given}; score one model's replies at a time")
        reply = _reply(row, example_id)
        if example_id in by_id:
            repeated.append(example_id)
        if reply.reply is not None or example_id not in by_id:
            by_id[example_id] = reply
    if {"truncated", "finish_reason"}.isdisjoint(table.columns):
        cut = cut_in_reasoning([reply.reply or "" for reply in by_id.values()])
        by_id |= {key: by_id[key].model_copy(update={"truncated": True}) for key in compress(by_id, cut)}
    return GivenReplies(by_id, list(dict.fromkeys(unknown)), list(dict.fromkeys(repeated)))


def _accepted_ids(examples: Sequence[AnyExample]) -> dict[str, str]:
    """Map each id to itself, and one without its subtask or as an accession to the one example that it can mean."""
    bare = {example.id: example.id.removeprefix(f"{example.subtask}/") for example in examples}
    accepted: dict[str, str] = {}
    for short in ({full: matching_key(name) for full, name in bare.items()}, bare):
        uses = Counter(short.values())
        accepted |= {name: full for full, name in short.items() if uses[name] == 1}
    return accepted | {full: full for full in bare}


def _reply(row: Row, example_id: str) -> Reply:
    cell = row.cells.get("reply")
    text = encodable(message_text(cell)) if _is_chat(cell) else row.raw_text("reply")
    if text and len(text.encode()) > MAX_REPLY_BYTES:
        raise row.error(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
    return Reply(
        model=RESULT_NAME,
        id=example_id,
        reply=text,
        error="the reply is null" if text is None else None,
        truncated=row.text("truncated").lower() == "true" or row.text("finish_reason").lower() in CUT_OFF,
    )


def _is_chat(cell: object) -> bool:
    messages = cell if isinstance(cell, list) else [cell]
    return bool(messages) and all(isinstance(message, dict) and "role" in message for message in messages)


def run_scoring(consulted: Consultation, given: GivenReplies, manifest: Manifest, folder: RunFolder) -> Summary:
    folder.earlier_run("score")
    replies = [
        given.by_id.get(example.id) or Reply(model=RESULT_NAME, id=example.id, reply=None, error="no reply has this id")
        for example in consulted.examples
    ]
    write_manifest(folder.manifest, manifest)
    write_replies(folder.replies, replies)
    summary = assess(consulted, {RESULT_NAME: [[reply] for reply in replies]}, manifest, folder)
    notes = []
    if given.unknown:
        notes.append(
            f"{len(given.unknown):,} unknown ids in the replies were not graded: {listing(given.unknown)}. "
            f"The examples have ids such as {replies[0].id}."
        )
    if given.repeated:
        notes.append(
            f"{len(given.repeated):,} ids are repeated in the replies, and the last reply to each was graded: "
            f"{listing(given.repeated)}."
        )
    return summary.model_copy(
        update={"unknown_ids": given.unknown, "repeated_ids": given.repeated, "notes": summary.notes + notes}
    )
