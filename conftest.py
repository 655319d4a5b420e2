"""In CI everything is installed, so a skipped test is a test that silently stopped running."""

import os

import pytest


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"tests may not skip when CI=true: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


# Collecting their doctests would import an extra.
collect_ignore = [f"src/protassay/training/{name}.py" for name in ("environment", "gate", "inspect_tasks")]
