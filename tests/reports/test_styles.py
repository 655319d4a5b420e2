from types import SimpleNamespace

import pytest

from protassay.reports.styles import styles_of
from protassay.tasks.baselines import BASELINE_MEANINGS
from protassay.tasks.registry import TASKS


def styles(*baselines):
    return styles_of((name, SimpleNamespace(kind="baseline")) for name in baselines)


@pytest.mark.parametrize("task", TASKS)
def test_each_baseline_has_its_own_colour_whatever_its_rank_and_company(task):
    names = list({**BASELINE_MEANINGS, **TASKS[task].report.baseline_meanings})
    together = styles(*names)
    assert together == styles(*reversed(names)) == {name: styles(name)[name] for name in names}
    assert len({style.colour for style in together.values()}) == len(names)


def test_one_baseline_of_two_runs_has_its_colour_and_two_markers():
    first, second = styles("nearest (a)", "nearest (b)").values()
    assert first.colour == second.colour == styles("nearest")["nearest"].colour
    assert first.marker != second.marker
