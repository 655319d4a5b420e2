"""A Dask scheduler and worker processes on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.commands import wait_until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class LoopbackCluster:
    def __init__(self, folder, stack):
        from distributed import Client

        self._folder, self._stack = folder, stack
        announced = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", announced)
        wait_until(lambda: announced.exists() and announced.read_text().rstrip().endswith("}"))
        self.address = json.loads(announced.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def add_workers(self, count):
        """Nothing restarts these when they are killed."""
        wanted = len(self.client.nthreads()) + count
        flags = ("--nthreads", "1", "--no-nanny", "--local-directory", self._folder)
        workers = [self._start("worker", self.address, *flags) for _ in range(count)]
        self.client.wait_for_workers(wanted)
        return workers

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, arguments), *_LOOPBACK]
        with (self._folder / f"{role}.log").open("a") as log:
            process = self._stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self._stack.callback(process.kill)
        return process


@contextmanager
def loopback_cluster(folder):
    with ExitStack() as stack:
        yield LoopbackCluster(folder, stack)
