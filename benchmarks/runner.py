"""The runner's overhead: 2,000 requests at concurrency 64 to a loopback server that answers in 100 ms.

Usage: python -m benchmarks.runner OPEN_DATA_DIR
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measure import PROTASSAY, Targets, measure, sized
from tests.support.chat_server import ChatServer, completion

REQUESTS, CONCURRENCY, LATENCY = sized(2000, 4), 64, 0.1
IDEAL = REQUESTS * LATENCY / CONCURRENCY


def main(data: Path) -> None:
    asking, whole, arrivals = [], [], []

    async def slow_answer(body: object, request: object) -> object:
        arrivals.append(time.perf_counter())
        await asyncio.sleep(LATENCY)
        return completion("GO:0005515 GO:0005634", prompt_tokens=None)

    with ChatServer() as server:
        server.respond = slow_answer
        command = [*PROTASSAY, "eval", data / "go.parquet", "--model", "openai:m", "--base-url", server.url]
        command += ["--limit", REQUESTS, "--concurrency", CONCURRENCY, "--no-baselines", "--json"]
        for _ in range(sized(3, 1)):
            arrivals.clear()
            with tempfile.TemporaryDirectory() as out:
                run = measure(*command, "--out", out)
            assert json.loads(run.stdout)["results"]["openai:m"]["answered"] == REQUESTS
            asking.append(arrivals[-1] + LATENCY - arrivals[0])
            whole.append(run.seconds)
    print(
        f"ideal {IDEAL:.1f} s, asking {median(asking):.1f} s, whole {median(whole):.1f} s, CPU {run.cpu_seconds:.1f} s"
    )
    targets = Targets()
    targets.at_most("first request to last reply / ideal", median(asking) / IDEAL, 1.3)
    targets.at_most("the whole command / ideal", median(whole) / IDEAL, 1.7)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
