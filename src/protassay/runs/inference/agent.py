"""Asking a model that may search before it answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from protassay.core.errors import ModelError
from protassay.core.example import AnyExample
from protassay.models.model import Call, CallError, Client, Completion, Outcome
from protassay.runs.inference.search_tool import TOOL_NAME, Searches, SearchTool
from protassay.runs.run import Holdout, Run
from protassay.runs.storage.journal import ToolUse

_NO_TOOLS = re.compile(r"HTTP .*\btool", re.IGNORECASE)


class Agent:
    def __init__(self, run: Run, max_hits: int, max_calls: int) -> None:
        self._task = run.task
        self._asked: dict[str, tuple[SearchTool, AnyExample]] = {}
        for holdout in run.holdouts:
            tool = _search_tool(holdout, max_hits, max_calls)
            self._asked |= {key: (tool, run.examples[at]) for at in holdout.positions for key in run.variants[at]}
        function = {"name": TOOL_NAME, "description": tool.description, "parameters": tool.parameters}
        self._offered = [{"type": "function", "function": function}]
        self._has_answered: set[str] = set()

    def converse(self, client: Client, variant_id: str, call: Call) -> tuple[Outcome, list[ToolUse]]:
        """Return the first reply that calls no tool, with all turns' tokens, and the calls before it."""
        tool, example = self._asked[variant_id]
        searches = Searches(tool, self._task, example)
        messages: list[Any] = []
        turns: list[Completion] = []
        while True:
            [turn] = client.complete([call._replace(tools=self._offered, later_messages=tuple(messages))])
            if isinstance(turn, CallError):
                if client.name not in self._has_answered and not turn.transient and _NO_TOOLS.match(str(turn)):
                    raise ModelError(f"{client.name}: the server takes no tool calls, which --tools needs ({turn})")
                return turn, searches.uses
            self._has_answered.add(client.name)
            turns.append(turn)
            if turn.truncated or not turn.tool_calls:
                return _with_all_tokens(turns), searches.uses
            messages.append(turn.message)
            for place, (call_id, name, arguments) in enumerate(turn.tool_calls):
                shown = searches.finish(name, arguments, searches.begin(name, arguments), "" if place else turn.text)
                if searches.is_cut_off:
                    return replace(_with_all_tokens(turns), text="", truncated=True), searches.uses
                messages.append({"role": "tool", "tool_call_id": call_id, "content": shown})


def _search_tool(holdout: Holdout, max_hits: int, max_calls: int) -> SearchTool:
    return SearchTool(lambda task: holdout.library, holdout.dataset.held_out, max_hits, max_calls)


def _with_all_tokens(turns: Sequence[Completion]) -> Completion:
    def total(side: str) -> int | None:
        counts = [count for turn in turns if (count := getattr(turn, side)) is not None]
        return sum(counts) if counts else None

    return replace(turns[-1], prompt_tokens=total("prompt_tokens"), completion_tokens=total("completion_tokens"))
