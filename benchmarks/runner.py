"""The runner's overhead: 2,000 requests at concurrency 64 to a loopback server that answers in 100 ms.

The peer is a bare script on the same openai client, which saves and grades nothing.
Usage: python -m benchmarks.runner OPEN_DATA_DIR
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import PROTASSAY, Targets, measure, sized
from tests.support.chat_server import ChatServer, completion

REQUESTS, CONCURRENCY, LATENCY = sized(2000, 4), 64, 0.1
PEER = f"""
import asyncio, sys, openai
async def worker(client, turns):
    for _ in turns:
        await client.chat.completions.create(model="m", messages=[{{"role": "user", "content": "M" * 1000}}])
async def main():
    turns = iter(range({REQUESTS}))
    async with openai.AsyncOpenAI(base_url=sys.argv[1], api_key="none") as client:
        await asyncio.gather(*(worker(client, turns) for _ in range({CONCURRENCY})))
asyncio.run(main())
"""


async def slow_answer(body: object, request: object) -> object:
    await asyncio.sleep(LATENCY)
    return completion("GO:0005515 GO:0005634", prompt_tokens=None)


def main(data: Path) -> None:
    ours, peer = [], []
    with ChatServer() as server:
        server.respond = slow_answer
        command = [*PROTASSAY, "eval", data / "go.parquet", "--model", "openai:m", "--base-url", server.url]
        for _ in range(sized(3, 1)):
            with tempfile.TemporaryDirectory() as out:
                run = measure(
                    *command,
                    "--out",
                    out,
                    "--limit",
                    REQUESTS,
                    "--concurrency",
                    CONCURRENCY,
                    "--no-baselines",
                    "--json",
                )
            assert json.loads(run.stdout)["results"]["openai:m"]["answered"] == REQUESTS
            ours.append(run.seconds)
            peer.append(measure(sys.executable, "-c", PEER, server.url).seconds)
    print(f"ideal {REQUESTS * LATENCY / CONCURRENCY:.1f} s, bare client {median(peer):.1f} s")
    targets = Targets()
    targets.at_most("protassay eval, seconds", median(ours), 12)
    # The same target for other machines: 12 s is 2.5 times the bare client on two 2.8 GHz cores.
    targets.at_most("protassay eval / bare client", median(ours) / median(peer), 2.5)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
