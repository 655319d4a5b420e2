import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from protassay.alignment.searcher import open_searcher
from protassay.embeddings.embedder import can_embed
from tests.support.chat_server import ChatServer
from tests.support.families import ESM
from tests.support.tables import mcq_rows, write_rows

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


_SLOW_FIXTURES = {"shared", "esm", "mmseqs"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Full data sets, real models and outside programs make a test slow."""
    for item in items:
        if _SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _no_real_endpoint(monkeypatch):
    """A developer's own key and endpoint must never be used by a test."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROTASSAY_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        # Files in place of these folders keep them empty, or a test that compares two runs would compare one.
        for kind in ("hits", "baselines", "resamples"):
            (folder / kind).touch()
        # An empty folder, so that no test can download from a real address.
        patch.setenv("PROTASSAY_MIRROR", tmp_path_factory.mktemp("mirror").as_uri())
        yield


@pytest.fixture
def demo_cache(tmp_path_factory, monkeypatch):
    """One full cache for all the tests that run the demo, so that only the first of them waits for it."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    monkeypatch.setenv("PROTASSAY_CACHE", str(folder / "demo-cache"))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the full data sets in ../shared/data, which are not part of the repository")
    return folder


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def questions(tmp_path):
    """Six fragment questions, q0 to q5, whose answer is always C."""
    return write_rows(tmp_path / "questions.jsonl", mcq_rows(6))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def mmseqs():
    _require_program("mmseqs")


@pytest.fixture
def diamond():
    _require_program("diamond")


@pytest.fixture(params=["builtin", *(pytest.param(name, marks=pytest.mark.slow) for name in ("mmseqs", "diamond"))])
def engine(request):
    if request.param != "builtin":
        _require_program(request.param)
    return request.param


def _require_program(name):
    if not shutil.which(name):
        pytest.skip(f"needs {name} on PATH (Debian: apt install mmseqs2 diamond-aligner)")


@pytest.fixture(scope="session")
def esm():
    if not can_embed():
        pytest.skip('needs the embed extra: pip install ".[embed]"')
    return ESM


@pytest.fixture
def searcher():
    with open_searcher("builtin", None) as opened:
        yield opened
