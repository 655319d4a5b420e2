import json
import os
import shutil
from pathlib import Path

import pytest

from protassay.formats.hub import located
from tests.support.commands import start
from tests.support.fragments import LONE, write_interpro
from tests.support.hub import COMMIT, serving
from tests.support.tables import protein, text_row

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
        command = [
            "mcq",
            "build",
            address,
            *flags,
            "--annotation=Act",
            "--distractors=standard",
            "--out",
            tmp_path / "q.csv",
            "--json",
        ]
        return run_against(endpoint, command, tmp_path, settings)

    return build


def run_against(endpoint, command, folder, settings):
    """huggingface_hub reads its settings on import, so each command is a process."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = others | {"HF_ENDPOINT": endpoint, "HF_HOME": str(folder / "hub"), "NO_PROXY": "127.0.0.1"}
    environment["PROTASSAY_CACHE"] = str(folder / "cache")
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


def proteins(*seeds):
    return ("id,sequence\n" + "".join(f"p{seed},{protein(seed)}\n" for seed in seeds)).encode()


def audit(hub, folder, address="hf://datasets/lab/open", **settings):
    return run_against(hub, ["audit", address, "--fail-above", "0.1", "--json"], folder, settings)


SHARDED = {f"data/train-0000{n}-of-00003.csv": proteins(n) for n in range(3)} | {"data/test.csv": proteins(2)}


@pytest.mark.parametrize(("status", "cause"), [(429, "limits the rate"), (403, "refused the token")])
def test_a_refusal_is_named_and_a_cache_serves_only_if_whole(tmp_path, status, cause):
    files = {"train/a.csv": proteins(1), "train/b.csv": proteins(2), "test/a.csv": proteins(3)}
    with serving(files, refused=(refused := {"/api/": status})) as hub:
        output, code = audit(hub, tmp_path)
        assert (code, cause in output) == (2, True), output
        refused.clear()
        assert audit(hub, tmp_path)[1] == 0
        refused["/api/"] = status
        assert audit(hub, tmp_path)[1] == 0
        next((tmp_path / "hub").rglob("train/b.csv")).unlink()
        # As with an older client, which keeps no list of its own.
        for trees in list((tmp_path / "hub").rglob("trees")):
            shutil.rmtree(trees)
        output, code = audit(hub, tmp_path)
    assert (code, cause in output, "missing: train/b.csv" in output) == (2, True, True), output


def test_an_offline_cache_of_another_program_s_with_one_shard_of_three_is_refused(tmp_path):
    repository = tmp_path / "hub" / "hub" / "datasets--lab--open"
    (repository / "snapshots" / COMMIT / "data").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    for names, expected in ((["data/test.csv", "data/train-00000-of-00003.csv"], 2), (SHARDED, 1)):
        for name in names:
            (repository / "snapshots" / COMMIT / name).write_bytes(SHARDED[name])
        output, code = audit("http://127.0.0.1:9", tmp_path, HF_HUB_OFFLINE="1")
        assert (code, "1 of the 3 shards" in output) == (expected, expected == 2), output


@pytest.mark.parametrize("inside", ["", "/data", "/data/*.csv"])
def test_the_card_is_fetched_and_followed_for_a_part_or_a_glob_too(tmp_path, inside):
    card = "---\nconfigs:\n- config_name: default\n  data_files: {train: data/a.csv, test: data/b.csv}\n---\n"
    files = {"README.md": card.encode(), "data/a.csv": proteins(1, 2), "data/b.csv": proteins(2, 3, 4, 5)}
    with serving(files) as hub:
        output, code = audit(hub, tmp_path, f"hf://datasets/lab/open{inside}")
    assert (code, '"related": 0.25' in output) == (1, True), output
