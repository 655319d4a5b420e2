"""Timing whole processes, and judging figures against their targets."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PROTASSAY = [sys.executable, "-m", "protassay"]


IS_TRIAL = bool(os.environ.get("BENCHMARK_TRIAL"))
"""A trial only shows that a script still runs: sizes are tiny, and no target is judged."""


def sized(full: int, trial: int) -> int:
    return trial if IS_TRIAL else full


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    stdout: str
    cpu_seconds: float


def measure(*command: str | Path | int | float) -> Measured:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    kilobytes = usage.ru_maxrss / (1000 if sys.platform == "darwin" else 1)
    return Measured(time.perf_counter() - start, kilobytes / 1000, stdout, usage.ru_utime + usage.ru_stime)


class Targets:
    def __init__(self) -> None:
        self._missed = False

    def at_most(self, name: str, value: float, target: float) -> None:
        self._judge(f"{name}: {value:.4g} (at most {target:g})", value <= target)

    def at_least(self, name: str, value: float, target: float) -> None:
        self._judge(f"{name}: {value:.4g} (at least {target:g})", value >= target)

    def _judge(self, line: str, met: bool) -> None:
        self._missed |= not met
        print("ok    " if met else "MISSED", line, flush=True)

    def finish(self) -> None:
        sys.exit(int(self._missed and not IS_TRIAL))
