import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest
from numba.core.caching import IndexDataCacheFile

import protassay
from protassay.core import jit

PACKAGE = Path(protassay.__file__).parent


def test_the_digest_covers_every_module_that_compiled_code_imports():
    graph = grimp.build_graph("protassay", cache_dir=None)
    users = graph.find_modules_that_directly_import("protassay.core.jit")
    assert len(users) > 5
    for module in users:
        covered = jit.imported_sources(PACKAGE.parent / f"{module.replace('.', '/')}.py")
        names = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in covered}
        assert {name.removesuffix(".__init__") for name in names} >= graph.find_upstream_modules(module)


def test_a_full_disk_costs_only_time_and_is_reported(monkeypatch, caplog):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", refuse)
    assert jit.compiled(lambda number: number + 1)(1) == 2
    assert "No space left on device" in caplog.text


@pytest.fixture
def install(tmp_path):
    """A package with a loop whose constant comes from two imports away."""
    package = tmp_path / "protassay"
    (package / "core").mkdir(parents=True)
    for name in ("jit", "progress"):
        shutil.copy(PACKAGE / "core" / f"{name}.py", package / "core")
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("STEP = 1\n")
    (package / "between.py").write_text("from protassay.constants import STEP\n")
    (package / "loop.py").write_text(
        "from protassay.between import STEP\nfrom protassay.core.jit import compiled\n"
        "@compiled\ndef step(number): return number + STEP\n"
        "print(step(1), len(step.stats.cache_hits))\n"
    )
    return package


def run(package, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment = {**inherited, "PYTHONPATH": str(package.parent), **variables}
    done = subprocess.run(
        [sys.executable, "-B", "-m", "protassay.loop"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.mark.slow
def test_machine_code_is_kept_until_an_imported_constant_changes_or_it_is_damaged(install):
    assert [run(install)[0] for _ in range(2)] == ["2 0", "2 1"]
    (install / "constants.py").write_text("STEP = 5\n")
    assert run(install) == ("6 0", "")
    [index] = install.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:20])
    printed, warned = run(install)
    assert printed == "6 0"
    assert "compiled again" in warned
    assert run(install) == ("6 1", "")


@pytest.mark.slow
def test_loops_run_where_no_folder_can_be_written(install):
    # Files where the folders would be stop the superuser too.
    (blocked := install / "__pycache__").touch()
    assert run(install, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ("2 0", "")
