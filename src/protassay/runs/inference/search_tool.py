"""`--tools search`: the sequence search that a model may call, in `eval` and in the server alike."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

from protassay.core.errors import excerpt, listing
from protassay.core.example import AnyExample, Question
from protassay.core.text import encodable
from protassay.datasets.dataset import LabelledRows
from protassay.retrieval.evidence.kind import Evidence
from protassay.runs.library import Library
from protassay.runs.storage.journal import ToolUse
from protassay.tasks.baselines import Baselines
from protassay.tasks.task import AnyTask

TOOL_NAME = "search"
_MAX_QUERY_LENGTH = 5000
_MAX_ARGUMENTS_LENGTH = 4 * _MAX_QUERY_LENGTH
_MAX_ANNOTATION_LENGTH = 4000
_USUAL_HITS = 5
_REFUSALS_BEFORE_THE_CUT = 3
# A trainer plays each example many times in a row.
_REMEMBERED_SEARCHES = 500
_FASTA_HEADER = re.compile(r"\A\s*>.*\n")


class _Search(NamedTuple):
    task: AnyTask
    example: AnyExample
    sequence: str
    top: int
    hits: Future[list[dict[str, Any]]]


class SearchTool:
    """One for a whole run or server. Searches that wait together run together, as one pass over the proteins."""

    def __init__(
        self, library_of: Callable[[AnyTask], Library], held_out: LabelledRows, max_hits: int, max_calls: int
    ) -> None:
        @cache
        def searchable(task: AnyTask) -> Library:
            library = library_of(task).without(held_out)
            # Copies of the example are hidden from every query, so those of a query itself need not be.
            return replace(library, hide_copies=False, searcher=library.searcher.resident())

        self._library_of = searchable
        self.max_hits, self.max_calls = max_hits, max_calls
        self._waiting: SimpleQueue[_Search] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)

    @property
    def description(self) -> str:
        return (
            "Find annotated proteins that are similar to a sequence. Returns the best hits first, each with its "
            "annotation, its identity and its coverage (both from 0 to 1), and its E-value. "
            "Coverage is the lower of the aligned shares of the two sequences. "
            f"You may call this up to {self.max_calls} times before you answer."
        )

    @property
    def parameters(self) -> dict[str, Any]:
        """As a JSON schema, in the keywords that every provider takes."""
        sequence = (
            f"Up to {_MAX_QUERY_LENGTH} amino-acid letters, such as one domain of the protein. "
            "Leave it out to search with the whole protein in question."
        )
        top = f"How many hits to return, from 1 to {self.max_hits}; {min(_USUAL_HITS, self.max_hits)} by default."
        return {
            "type": "object",
            "properties": {
                "sequence": {"type": "string", "description": sequence},
                "top": {"type": "integer", "description": top},
            },
        }

    def search(self, task: AnyTask, example: AnyExample, sequence: str, top: int) -> Future[list[dict[str, Any]]]:
        self._waiting.put(search := _Search(task, example, sequence, top, Future()))
        self._thread.submit(self._run_waiting)
        return search.hits

    def _run_waiting(self) -> None:
        batches = defaultdict(list)
        while not self._waiting.empty():
            if (search := self._waiting.get()).hits.set_running_or_notify_cancel():
                batches[search.task, search.example.subtask].append(search)
        for (task, subtask), batch in batches.items():
            try:
                found = _hits_of(self._library_of(task).lookup(subtask), batch)
            except BaseException as error:  # Whatever it is, the callers must not wait for ever.
                for search in batch:
                    search.hits.set_exception(error)
            else:
                for search, hits in zip(batch, found, strict=True):
                    search.hits.set_result(hits)


def _hits_of(lookup: Baselines | None, batch: Sequence[_Search]) -> list[list[dict[str, Any]]]:
    if not lookup:
        return [[] for _ in batch]
    reference, sequences = lookup.reference, {search.sequence for search in batch}
    if reference.hide_from_identity is not None:
        # What is too close to the example stays hidden, however the query differs from it.
        sequences.update(search.example.question.sequence for search in batch)
    found = {each.sequence: each for each in lookup.evidence([Question(sequence) for sequence in sorted(sequences)])}
    reference.keep_latest(_REMEMBERED_SEARCHES)

    def allowed(search: _Search) -> Evidence:
        evidence = reference.without_own(found[search.sequence], search.example.protein)
        of_example = found.get(search.example.question.sequence)
        return evidence.without(of_example.hidden) if of_example else evidence

    return [_described(lookup, allowed(search), search.top) for search in batch]


def _described(lookup: Baselines, evidence: Evidence, top: int) -> list[dict[str, Any]]:
    hits = evidence.hits
    return [
        {
            "id": lookup.rows[row].protein.id,
            "identity": round(float(hits.identity[place]), 3),
            "coverage": round(float(hits.mutual_coverage[place]), 3),
            "evalue": float(f"{hits.evalue(place):.2g}"),
            "annotation": lookup.full_annotation(row, evidence)[:_MAX_ANNOTATION_LENGTH],
        }
        for place, row in enumerate(hits.rows[:top].tolist())
    ]


class _BadCall(Exception):
    """Its text is for the model to read."""


class Searches:
    """One episode's use of the tool. Every call counts, malformed or not."""

    def __init__(self, tool: SearchTool, task: AnyTask, example: AnyExample) -> None:
        self._tool, self._task, self._example = tool, task, example
        self.uses: list[ToolUse] = []

    @property
    def is_cut_off(self) -> bool:
        """Whether the model went on calling after it was told to answer."""
        return len(self.uses) > self._tool.max_calls + _REFUSALS_BEFORE_THE_CUT

    def begin(self, name: str, arguments: str) -> Future[list[dict[str, Any]]]:
        """Start a call, whose arguments are JSON text. Give the future to `finish` before the next call."""
        try:
            if len(self.uses) >= self._tool.max_calls:
                raise _BadCall("No calls are left. Give your answer now, without a tool.")
            if name != TOOL_NAME:
                raise _BadCall(f'There is no tool "{excerpt(name)}"; the only one is "{TOOL_NAME}".')
            given = _read_arguments(arguments)
            sequence, top = self._sequence(given.get("sequence")), self._top(given.get("top"))
        except _BadCall as error:
            refused: Future[list[dict[str, Any]]] = Future()
            refused.set_exception(error)
            return refused
        return self._tool.search(self._task, self._example, sequence, top)

    def finish(self, name: str, arguments: str, hits: Future[list[dict[str, Any]]], said: str = "") -> str:
        """Wait for a call, note it, and return what the model is shown."""
        try:
            result: dict[str, Any] = {"hits": hits.result()}
        except _BadCall as error:
            result = {"error": encodable(str(error))}
        result["calls_left"] = max(self._tool.max_calls - len(self.uses) - 1, 0)
        name, arguments = encodable(excerpt(name)), encodable(arguments[:_MAX_ARGUMENTS_LENGTH])
        self.uses.append(ToolUse(name=name, arguments=arguments, result=result, said=encodable(said)))
        return json.dumps(result, ensure_ascii=False)

    def _sequence(self, given: object) -> str:
        own = self._example.question.sequence
        if not isinstance(given, str | None):
            raise _BadCall('"sequence" must be a string of amino-acid letters.')
        sequence = "".join(_FASTA_HEADER.sub("", given or "").split()).rstrip("*")
        if stray := re.search("[^A-Za-z]", sequence):
            raise _BadCall(
                f'"sequence" holds {stray[0]!a} at position {stray.start() + 1}; expected amino-acid letters.'
            )
        if len(sequence) > _MAX_QUERY_LENGTH and sequence != own:
            raise _BadCall(f'"sequence" has {len(sequence)} residues; the limit is {_MAX_QUERY_LENGTH}.')
        return sequence.upper() or own

    def _top(self, given: object) -> int:
        """Models write a number as 3, 3.0 or "3", and ask for more than they may have."""
        if given is not None and not re.fullmatch(r"[1-9]\d{0,8}(\.0)?", str(given), re.ASCII):
            raise _BadCall(f'"top" must be a whole number from 1 to {self._tool.max_hits}.')
        return min(int(float(str(given or _USUAL_HITS))), self._tool.max_hits)


def _read_arguments(text: str) -> Mapping[str, object]:
    example = 'such as {"sequence": "MKTAYIAKQR", "top": 3}, or {}'
    try:
        given = json.loads(text.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        raise _BadCall(f"The arguments are not valid JSON; expected an object {example}.") from None
    if not isinstance(given, dict):
        raise _BadCall(f"The arguments must be a JSON object, {example}.")
    if unknown := sorted(given.keys() - {"sequence", "top"}):
        raise _BadCall(f'There is no argument {listing(map(excerpt, unknown))}; expected "sequence" or "top".')
    return given
