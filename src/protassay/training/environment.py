"""A catalogue as an OpenReward environment: a hidden tool that takes the reply, and perhaps a search."""

import asyncio
import json
import threading
from collections.abc import Sequence
from typing import Any, cast
from weakref import WeakSet

from fastapi import HTTPException
from openreward.environments import Environment, JSONObject, Split, TextBlock, ToolOutput, terminal, tool
from pydantic import BaseModel

from protassay.core.errors import excerpt
from protassay.core.marking import only_marked
from protassay.runs.inference.search_tool import TOOL_NAME, Searches, SearchTool
from protassay.tasks.registry import serving_of
from protassay.training.catalogue import Catalogue, Item

# A longer reply is graded on a thread, so that it holds up no other episode.
_LONGEST_QUICK_REPLY = 50_000


class Answer(BaseModel):
    answer: str


def served_splits(catalogue: Catalogue) -> dict[str, tuple[Split, list[Item]]]:
    splits = {}
    for (kind, part), items in sorted(catalogue.items.items(), key=lambda pair: pair[0][0] != "train"):
        name = kind if not part else part if kind == "train" else f"{kind}_{part}"
        splits[name] = Split(name=name, type=kind), items
    return splits


def _whole_prompt(item: Item) -> str:
    """The protocol has no roles, and clients read the first block alone."""
    return "\n\n".join(filter(None, [item.system, item.prompt]))


def _spec(item: Item) -> JSONObject:
    return {**serving_of(item.task).served_spec(item.example.id), "prompt_text": _whole_prompt(item)}


def _result(catalogue: Catalogue, item: Item, reply: str, searches: Searches | None) -> ToolOutput:
    grade = serving_of(item.task).grade(only_marked(reply) if catalogue.pays_only_marks else reply, item.truth)
    reward = grade.counts[catalogue.reward]
    metadata: dict[str, Any] = {catalogue.reward: reward, **serving_of(item.task).served_metadata(grade)}
    text = f"{catalogue.reward}: {reward:.4f}"
    if searches:
        metadata |= {"truncated": searches.is_cut_off, "tool_calls": [use.model_dump() for use in searches.uses]}
        text = "Too many calls; the episode is over, with no answer." if searches.is_cut_off else text
    return ToolOutput(blocks=[TextBlock(text=text)], metadata=metadata, reward=reward, finished=True)


class _OpenEpisodes:
    def __init__(self, limit: int) -> None:
        self._limit, self._lock = limit, threading.Lock()
        # Weak, because the SDK tears down only the episodes that it went on to register.
        self._episodes: WeakSet[Environment] = WeakSet()

    def add(self, episode: Environment) -> None:
        with self._lock:
            if len(self._episodes) >= self._limit:
                raise HTTPException(429, f"{self._limit} episodes are open, which is the limit", {"Retry-After": "1"})
            self._episodes.add(episode)

    def discard(self, episode: Environment) -> None:
        with self._lock:
            self._episodes.discard(episode)


def make_environments(
    catalogues: Sequence[Catalogue], max_episodes: int, search_tool: SearchTool | None
) -> list[type[Environment]]:
    """The SDK serves classes, not objects, so each catalogue gets a class. They share the limit."""
    episodes = _OpenEpisodes(max_episodes)
    return [_environment(catalogue, episodes, search_tool) for catalogue in catalogues]


def _environment(catalogue: Catalogue, episodes: _OpenEpisodes, search_tool: SearchTool | None) -> type[Environment]:
    splits = served_splits(catalogue)
    by_id = {
        serving_of(item.task).served_spec(item.example.id)["id"]: item for _, items in splits.values() for item in items
    }

    class Episode(Environment):
        def __init__(self, task_spec: JSONObject, secrets: Any = None) -> None:
            task_id = task_spec.get("id")
            if not isinstance(task_id, str) or task_id not in by_id:
                raise HTTPException(400, f"no task has the id {excerpt(ascii(task_id))}")
            super().__init__({"id": task_id})
            self._item = item = by_id[task_id]
            searched = catalogue.searched_as(item.task)
            self._searches = Searches(search_tool, searched, item.example) if search_tool else None
            episodes.add(self)

        async def setup(self) -> None:
            """Nothing to do; as a coroutine, it costs the SDK no thread."""

        async def teardown(self) -> None:
            episodes.discard(self)

        async def get_prompt(self) -> list[TextBlock]:
            return [TextBlock(text=_whole_prompt(self._item))]

        @terminal
        @tool
        async def answer(self, params: Answer) -> ToolOutput:
            """Grade the reply and end the episode."""
            if len(params.answer) > _LONGEST_QUICK_REPLY:
                return await asyncio.to_thread(_result, catalogue, self._item, params.answer, self._searches)
            return _result(catalogue, self._item, params.answer, self._searches)

        @classmethod
        def name(cls) -> str:
            return catalogue.name

        @classmethod
        def list_splits(cls) -> list[Split]:
            return [split for split, _ in splits.values()]

        @classmethod
        def list_tasks(cls, split: str) -> list[JSONObject]:
            return list(map(_spec, splits[split][1]))

        @classmethod
        async def num_tasks(cls, split: str) -> int:
            return len(splits[split][1])

        @classmethod
        async def get_task(cls, split: str, index: int) -> JSONObject:
            _, items = splits[split]
            if not 0 <= index < len(items):
                raise HTTPException(400, f"index {index} is outside the split {split}, which has {len(items)} tasks")
            return _spec(items[index])

        @classmethod
        async def get_task_range(
            cls, split: str, start: int | None = None, stop: int | None = None
        ) -> list[JSONObject]:
            return await asyncio.to_thread(list, map(_spec, splits[split][1][start:stop]))

    if not search_tool:
        return Episode

    description = search_tool.description

    def show_schema(schema: dict[str, Any]) -> None:
        schema.clear()
        schema.update(search_tool.parameters)

    # The tool checks the arguments itself, so that a mistake is counted and answered as it is in `eval`.
    class Arguments(BaseModel, extra="allow", json_schema_extra=show_schema):
        pass

    class SearchingEpisode(Episode):
        @tool
        async def search(self, params: Arguments) -> ToolOutput:
            searches, arguments = cast(Searches, self._searches), json.dumps(params.model_extra)
            hits = searches.begin(TOOL_NAME, arguments)
            # `finish` raises any error again.
            await asyncio.gather(asyncio.wrap_future(hits), return_exceptions=True)
            shown = searches.finish(TOOL_NAME, arguments, hits)
            if searches.is_cut_off:
                return _result(catalogue, self._item, "", searches)
            return ToolOutput(blocks=[TextBlock(text=shown)], metadata=searches.uses[-1].result, finished=False)

        search.__doc__ = description

    return SearchingEpisode
