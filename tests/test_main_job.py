"""The main job as users run it: with every cache on, which the other tests' shared cache is not."""

import json

import polars as pl

from protassay.formats.files import BUNDLED
from tests.support.chat_server import completion
from tests.support.commands import run
from tests.support.tables import contents


def test_a_first_run_a_second_and_another_model_agree_with_every_cache_on(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(cache := tmp_path / "cache"))
    table = pl.read_parquet(BUNDLED / "demo" / "text.parquet")
    pl.concat([table.head(80), table.tail(12)]).write_parquet(data := tmp_path / "text.parquet")
    server.respond = lambda body, request: completion("It binds ATP in the cytoplasm.")

    def evaluate(folder, model):
        done = run("eval", data, "--out", tmp_path / folder, "--model", model, "--base-url", server.url, "--json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)["results"]

    def written_entries():
        # An entry that is written again is another file.
        return {path: path.stat().st_ino for path in cache.rglob("*.entry")}

    first = evaluate("first", "openai:a")
    entries = written_entries()
    assert {"hits", "baselines", "resamples", "vocabularies"} <= {path.parent.name for path in entries}

    assert evaluate("second", "openai:a") == first
    assert contents(tmp_path / "second")["report.html"] == contents(tmp_path / "first")["report.html"]
    assert written_entries() == entries

    server.respond = lambda body, request: completion("It is a transcription factor of the nucleus.")
    other = evaluate("other", "openai:b")
    assert other.pop("openai:b")["metrics"] != first.pop("openai:a")["metrics"]
    assert other == first
