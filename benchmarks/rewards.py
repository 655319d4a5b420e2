"""The server against a do-nothing environment on the same SDK, the reward functions, and their shortcuts.

Usage: python -m benchmarks.rewards BIOREASON_DIR (with rl_100.parquet and replies_100.jsonl; Linux only)
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from unittest import mock

import polars as pl

from benchmarks.measure import PROTASSAY, Targets, measure, sized
from protassay.rewards import reward
from tests.support.commands import wait_until

EPISODES, CONCURRENCY, TURNS = sized(5000, 4), 64, sized(5, 2)
FIRST_REWARD = """
import logging, sys
from concurrent.futures import ThreadPoolExecutor
from protassay.rewards import reward
logging.disable()
threads, name, *grader = sys.argv[1:]
with ThreadPoolExecutor(int(threads)) as pool:
    list(pool.map(lambda _: reward(name, "GO:0016301, nucleus", "GO:0005524, cytosol", *grader), range(int(threads))))
"""
DO_NOTHING = """
import uvicorn
from openreward.environments import Environment, Server, TextBlock, ToolOutput, terminal, tool
from pydantic import BaseModel
class Answer(BaseModel):
    answer: str
class Nothing(Environment):
    list_splits = classmethod(lambda cls: ["train"])
    list_tasks = classmethod(lambda cls, split: [{"id": "0"}])
    async def get_prompt(self):
        return [TextBlock(text="?")]
    @terminal
    @tool
    async def answer(self, params: Answer) -> ToolOutput:
        return ToolOutput(blocks=[], reward=0, finished=True)
uvicorn.run(Server([Nothing]).app, host="127.0.0.1", port=18471, log_level="warning", timeout_keep_alive=60)
"""


async def play(url: str, name: str, replies: list[str], episodes: int) -> float:
    """Return the seconds that the episodes take. Any error ends the benchmark."""
    from openreward import AsyncOpenReward

    os.environ["OPENREWARD_API_URL"] = os.environ["OPENREWARD_SESSION_URL"] = url
    async with AsyncOpenReward(api_key="none").environments as environments:
        environment = environments.get(name=name)
        tasks, turns = await environment.list_tasks("train"), iter(range(episodes))

        async def player() -> None:
            for turn in turns:
                async with environment.session(task=tasks[turn % len(tasks)]) as session:
                    await session.get_prompt()
                    assert (await session.call_terminal_tool(replies[turn % len(replies)])).finished

        start = time.perf_counter()
        await asyncio.gather(*(player() for _ in range(CONCURRENCY)))
        return time.perf_counter() - start


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def megabytes(process: subprocess.Popen) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000


def serve(data: Path, replies: list[str], targets: Targets) -> None:
    os.environ |= {"OPENREWARD_DISABLE_UPDATE_CHECK": "1", "OPENREWARD_LOG_LEVEL": "ERROR"}
    peer = subprocess.Popen([sys.executable, "-c", DO_NOTHING])
    ours = subprocess.Popen(
        [*PROTASSAY, "serve", data, "--port", "0", "--reward", "ontology_f1"], stdout=subprocess.PIPE, text=True
    )
    try:
        servers = {
            "bioreasonpro": re.search(r"http://\S+", ours.stdout.readline())[0],
            "nothing": "http://127.0.0.1:18471",
        }
        wait_until(lambda: is_listening(18471))
        seconds, memory = dict.fromkeys(servers, 0.0), []
        for _ in range(TURNS):
            for name, url in servers.items():
                seconds[name] += asyncio.run(play(url, name, replies, EPISODES // TURNS))
            memory.append((round(megabytes(ours)), round(megabytes(peer))))
    finally:
        for process in (ours, peer):
            process.terminate()
    print({name: f"{EPISODES / each:.0f} episodes a second" for name, each in seconds.items()}, f"MB: {memory}")
    targets.at_least("rate / do-nothing's", seconds["nothing"] / seconds["bioreasonpro"], 0.9)
    targets.at_most("MB after the last thousand / after the first", memory[-1][0] / memory[0][0], 1.15)


def start_up(grader: Path, targets: Targets) -> None:
    """Each process imports protassay and grades once in each thread. The first fills the cache."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, PROTASSAY_CACHE=cache):
        for arguments in (["ontology_f1"], ["ontology_f1", grader], ["entity_f1"], ["content_score"])[: sized(4, 1)]:
            name = arguments[0] + " with a grader" * (len(arguments) > 1)
            first, *later = (measure(sys.executable, "-c", FIRST_REWARD, 1, *arguments) for _ in range(sized(4, 2)))
            threads = measure(sys.executable, "-c", FIRST_REWARD, 8, *arguments)
            best = min(later, key=lambda each: each.seconds)
            print(f"{name}: CPU {first.cpu_seconds:.2f} s, then {best.cpu_seconds:.2f} s; {best.megabytes:.0f} MB")
            targets.at_most(f"{name}: seconds for a later process", best.seconds, 1)
            targets.at_most(f"{name}: memory of 8 threads / of one", threads.megabytes / best.megabytes, 1.2)


def shortcuts(data: Path, out: str, *flags: str) -> dict[str, float]:
    """Export in a process of its own, since a child's peak memory starts from its parent's."""
    exported = measure(*PROTASSAY, "export", data, "--to", "trl", "--out", out, "--json", "--no-baselines", *flags)
    print(*flags, earned := json.loads(exported.stdout)["shortcuts"])
    return earned


def main(folder: Path) -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as out:
        for name in ("f1", "ontology_f1")[: sized(2, 0)]:
            shortcuts(folder / "rl_100.parquet", out, "--reward", name, "--context", "standard")
        targets.at_most("the echo", shortcuts(folder / "rl_100.parquet", out, "--context", "sequence")["echo"], 0.05)
        start_up(Path(out), targets)
    rows = map(json.loads, (folder / "replies_100.jsonl").read_text().splitlines())
    replies = [max(map(str, row.values()), key=len) for row in rows]
    truths = [
        re.findall(r"GO:\d{7}", str(cell)) for cell in pl.read_parquet(folder / "rl_100.parquet")["go_ids"].to_list()
    ]
    seconds = min(
        timeit.repeat(
            lambda: [reward("ontology_f1", *pair) for pair in zip(replies, truths, strict=True)], number=5, repeat=10
        )
    )
    targets.at_least("ontology_f1, replies a second", 5 * len(replies) / seconds, 5000)
    references = {"f1": truths[0], "ontology_f1": truths[0], "accuracy": "C", "entity_f1": "kinase activity"}
    worst = 0.0
    for name, reference in references.items():
        for piece in (
            "<think>",
            "</think>",
            "<think></think>x",
            "GO:0016301 ",
            "[ANSWER]",
            "ANSWER: ",
            "\\boxed{",
            "{",
            "final answer ",
            "<|begin_of_box|>",
        ):
            small, large = (
                min(
                    timeit.repeat(
                        partial(reward, name, piece * (size // len(piece)), reference), number=1, repeat=repeat
                    )
                )
                for size, repeat in ((sized(1_000_000, 100), 3), (sized(10_000_000, 1000), 1))
            )
            worst = max(worst, large / max(small, 0.005))
    targets.at_most("10 MB / 1 MB of repeated tags or ids, at worst", worst, 20)
    serve(folder / "rl_100.parquet", replies, targets)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
