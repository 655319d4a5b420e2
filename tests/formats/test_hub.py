import json
import os
from pathlib import Path

import pytest

from protassay.formats.hub import located
from tests.support.commands import start
from tests.support.fragments import LONE, write_interpro
from tests.support.hub import COMMIT, serving
from tests.support.tables import text_row

pytestmark = pytest.mark.slow

HEADER = "uid,interpro_id,seq_fragment,interpro_label\n"
FILES = {
    "README.md": b"# A card",
    "train.csv": (HEADER + "".join(f"u,{entry},MK|V,{number}\n" for number, entry in enumerate(LONE[:4]))).encode(),
    "test.csv": f"{HEADER}v,{LONE[0]},MKW,0\n".encode(),
}


@pytest.fixture
def build(tmp_path):
    def build(address, endpoint, **settings):
        flags = [f"--{name}={path}" for name, path in write_interpro(tmp_path).items()]
        command = ["mcq", "build", address, *flags, "--annotation=Act", "--out", tmp_path / "q.csv", "--json"]
        return run_against(endpoint, command, tmp_path, settings)

    return build


def run_against(endpoint, command, folder, settings):
    """huggingface_hub reads its settings on import, so each command is a process."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = others | {"HF_ENDPOINT": endpoint, "HF_HOME": str(folder / "hub"), "NO_PROXY": "127.0.0.1"}
    process = start(*command, env=environment | settings, cwd=folder)
    return "".join(process.communicate()), process.returncode


def test_a_short_name_is_fetched_and_the_manifest_names_the_commit(tmp_path, out):
    files = {"dataset/domains.json": json.dumps([text_row("a", "MKV", "It has SH3.", "SH3")]).encode()}
    with serving(files) as hub:
        output, status = run_against(hub, ["eval", "prot-inst-ood", "--out", out], tmp_path, {})
    assert status == 0, output
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["data"], manifest["revision"]) == (f"hf://datasets/TimeRune/Prot-Inst-OOD@{COMMIT}", COMMIT)


@pytest.mark.parametrize("spelling", ["refs/convert/parquet", "refs%2Fconvert%2Fparquet", "~parquet"])
def test_the_parquet_conversion_is_a_revision(tmp_path, out, spelling):
    files = {"default/test/0000.json": json.dumps([text_row("a", "MKV", "It has SH3.", "SH3")]).encode()}
    with serving(files, "refs/convert/parquet") as hub:
        output, status = run_against(hub, ["eval", f"hf://datasets/lab/open@{spelling}", "--out", out], tmp_path, {})
    assert (status, "1 example" in output) == (0, True), output


def test_a_local_folder_comes_before_a_short_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("venusx-evo").mkdir()
    assert located("venusx-evo") == Path("venusx-evo")


def test_a_data_set_is_fetched_pinned_and_then_served_from_the_cache(build):
    with serving(FILES) as hub:
        online = build("hf://datasets/lab/open", hub)
    for output, status in (online, build(f"hf://datasets/lab/open@{COMMIT}", hub, HF_HUB_OFFLINE="1")):
        assert (status, '"questions": 5' in output, f"lab/open@{COMMIT}/train.csv" in output) == (0, True, True), output


@pytest.mark.parametrize(
    ("name", "offline", "cause"),
    [
        ("lab/gated", "0", "it is gated"),
        ("lab/missing", "0", "no such data set"),
        ("lab/open@v9", "0", "no such revision"),
        ("lab/open", "1", "not in its cache"),
    ],
)
def test_a_data_set_that_cannot_be_had_gives_the_cause(build, name, offline, cause):
    with serving(FILES) as hub:
        output, status = build(f"hf://datasets/{name}", hub, HF_HUB_OFFLINE=offline)
    assert (status, cause in output, "Traceback" in output) == (2, True, False), output
