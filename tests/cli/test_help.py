import re

import pytest
from typer.main import get_command

from protassay.cli.main import app
from tests.support.commands import run


def flags_by_heading(command):
    parts = re.split(r"^(\S.*):\n", run(command, "--help").stdout, flags=re.MULTILINE)
    blocks = zip(parts[1::2], parts[2::2], strict=True)
    return {heading: re.findall(r"^  (?:-h, )?(--[\w-]+)", block, re.MULTILINE) for heading, block in blocks}


@pytest.mark.parametrize("command", ["eval", "score", "audit", "split", "annotate", "serve", "export"])
def test_a_long_help_shows_every_option_once_in_short_groups(command):
    groups = flags_by_heading(command)
    declared = [each.opts[0] for each in get_command(app).commands[command].params if each.opts[0].startswith("--")]
    assert sorted(flag for flags in groups.values() for flag in flags) == sorted([*declared, "--help"])
    assert list(groups)[:2] == ["Arguments", "Main options"]
    assert max(map(len, groups.values())) <= 12


def test_what_asks_a_model_comes_first():
    assert flags_by_heading("eval")["Main options"][:3] == ["--out", "--model", "--base-url"]


@pytest.mark.parametrize("arguments", [("search", "a", "b", "--out", "c", "--seed"), ("kb", "info", "a", "--threads")])
def test_an_option_that_would_do_nothing_is_refused(arguments):
    assert f"No such option: {arguments[-1]}" in run(*arguments, 1).stderr.replace("'", "")
