"""Running the command line."""

import subprocess
import sys
import time

from typer.testing import CliRunner

from protassay.cli.main import app

PROGRAM = [sys.executable, "-m", "protassay"]


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def start(*arguments, **options):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    """However slow the machine is. Only pytest's own timeout ends a wait in vain."""
    while not condition():
        time.sleep(0.02)
