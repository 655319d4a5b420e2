"""The main job needs only the core dependencies, although the tests' environment has more."""

import subprocess
import sys

import polars as pl
import pytest

from protassay.formats.files import BUNDLED

_WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "pandas", "pyarrow", "sklearn", "torch"]))
from protassay.cli.main import main
main()
"""


def run_without_extras(*arguments):
    return subprocess.run([sys.executable, "-c", _WITHOUT_EXTRAS, *arguments], capture_output=True, text=True)


@pytest.mark.slow
def test_parquet_gives_a_report_with_charts_and_a_paper_s_figures_name_their_extra(tmp_path, out):
    table = pl.read_parquet(BUNDLED / "demo" / "fragments.parquet")
    pl.concat([table.head(30), table.tail(5)]).write_parquet(tmp_path / "data.parquet")
    done = run_without_extras("eval", tmp_path / "data.parquet", "--task", "label", "--out", out)
    assert done.returncode == 0, done.stderr
    assert (out / "report.html").read_text().count("<svg") == 2
    refused = run_without_extras("report", out, "--figures", "pdf", "--out", tmp_path / "paper")
    assert refused.stderr == 'error: --figures needs matplotlib; in a clone, run: pip install ".[figures]"\n'
    assert not (tmp_path / "paper").exists()
