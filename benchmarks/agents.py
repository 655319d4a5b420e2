"""`--tools search`: what an agent that copies its hits scores, and how fast the server searches.

Usage: python -m benchmarks.agents OPEN_DATA_DIR (Linux only)
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import polars as pl
import psutil

import protassay
from benchmarks.measure import PROTASSAY, Targets, measure, sized
from tests.support.chat_server import ChatServer
from tests.support.copier import copy_top_hit, copying_model
from tests.support.tables import read_rows, write_fasta

EPISODES, TURNS, CONCURRENCY = sized(2000, 8), sized(5, 2), 16
REWARD = "ontology_f1"


async def play(url: str, start: int, stop: int) -> list[float]:
    """Return the rewards. Each episode is about another test protein, so that no search is remembered."""
    from openreward import AsyncOpenReward

    os.environ["OPENREWARD_API_URL"] = os.environ["OPENREWARD_SESSION_URL"] = url
    async with AsyncOpenReward(api_key="none").environments as environments:
        environment, rewards = environments.get(name="bioreasonpro"), []
        tasks = iter(await environment.get_task_range("test", start, stop))

        async def player() -> None:
            for task in tasks:
                async with environment.session(task=task) as session:
                    found = await session.call_tool("search", {})
                    rewards.append((await session.call_terminal_tool(copy_top_hit(found.blocks[0].text))).reward)

        await asyncio.gather(*(player() for _ in range(CONCURRENCY)))
        return rewards


def serve(data: Path, targets: Targets) -> list[float]:
    os.environ |= {"OPENREWARD_DISABLE_UPDATE_CHECK": "1", "OPENREWARD_LOG_LEVEL": "ERROR"}
    command = [*PROTASSAY, "serve", data, "--port", "0", "--reward", REWARD, "--tools", "search", "--no-baselines"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            process, size, rewards, memory = psutil.Process(server.pid), EPISODES // TURNS, [], []
            before = time.perf_counter(), sum(process.cpu_times()[:2]), time.process_time()
            for turn in range(TURNS):
                rewards += asyncio.run(play(url, turn * size, (turn + 1) * size))
                memory.append(round(process.memory_info().rss / 1e6))
            after = time.perf_counter(), sum(process.cpu_times()[:2]), time.process_time()
        finally:
            server.terminate()
    seconds, ours, theirs = ((stop - start) / EPISODES for start, stop in zip(before, after, strict=True))
    print(f"CPU for an episode: server {1000 * ours:.0f} ms, client {1000 * theirs:.0f} ms; MB: {memory}")
    targets.at_least("episodes with a search, a second", 1 / seconds, 20)
    targets.at_most("MB at the end / after the first fifth", memory[-1] / memory[0], 1.15)
    return rewards


def batch_search(data: Path) -> None:
    rows = pl.read_parquet(data)
    with tempfile.TemporaryDirectory() as folder:
        sides = (rows.filter(split="test").head(EPISODES), rows.filter(split="train"))
        files = [write_fasta(Path(folder, f"{at}.fa"), each["id", "sequence"].rows()) for at, each in enumerate(sides)]
        done = measure(*PROTASSAY, "search", *files, "--out", Path(folder, "hits.tsv"))
    print(
        f"batch search: {EPISODES / done.seconds:.0f} a second, {1000 * done.cpu_seconds / EPISODES:.0f} ms of CPU each"
    )


def compare_with_nearest(data: Path, served: Sequence[float], targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as folder, ChatServer() as model:
        model.respond = copying_model
        asked = {"models": "openai:copier", "base_url": model.url, "tools": "search", "concurrency": CONCURRENCY}
        table = protassay.evaluate(data, out=folder, limit=EPISODES, **asked).table()
        calls_by_id = {row["id"]: row["tool_calls"] for row in read_rows(Path(folder, "replies.jsonl"))}
    agent = table.filter(result="openai:copier+tools")
    nearest = table.filter(result="nearest")[REWARD].mean()
    print(f"nearest {nearest:.4f}, the agent in eval {agent[REWARD].mean():.4f}, in the server {fmean(served):.4f}")
    first_hits = {
        key: " ".join(hit["annotation"] for hit in calls[0]["result"]["hits"][:1]) for key, calls in calls_by_id.items()
    }
    alone = protassay.score(data, first_hits, limit=EPISODES, baselines=False).table()[REWARD].mean()
    print(f"copying the first hit alone, whatever aspects it lacks: {alone:.4f}")
    targets.at_most("the agent in eval, from nearest", abs(agent[REWARD].mean() - nearest), 0.02)
    targets.at_most("the agent in the server, from nearest", abs(fmean(served) - nearest), 0.02)


def main(folder: Path) -> None:
    targets, data = Targets(), folder / "go.parquet"
    served = serve(data, targets)
    batch_search(data)
    compare_with_nearest(data, served, targets)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
