"""`hf:` on folders as publishers and trainers save them, and on ones that change under their name."""

import json
import os
import shutil

import pytest

import protassay
from tests.support.tables import NUCLEUS, contents, go_row, read_rows, write_rows

transformers = pytest.importorskip("transformers", reason='needs the embed extra: pip install ".[embed]"')

from tests.support import tiny_models  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture
def ask(tmp_path):
    data = write_rows(tmp_path / "go.jsonl", [go_row(name, name * 9, [NUCLEUS]) for name in "MKV"])
    (template := tmp_path / "short.j2").write_text("{{ sequence }}")

    def ask(source, **options):
        options = {"template": template, "max_tokens": 30, "baselines": False, "names": "m"} | options
        ask.summary = protassay.evaluate(data, models=f"hf:{source}", **options)
        assert ask.summary.results["m"].failed == 0
        return ask.summary.table()["reply"].to_list()

    return ask


@pytest.fixture
def llama(tmp_path):
    return tiny_models.save_llama(tmp_path / "llama")


@pytest.mark.parametrize("penalty", [{"repetition_penalty": 3.0}, {"no_repeat_ngram_size": 1}])
def test_a_checkpoint_s_own_penalty_applies_only_when_asked_for(ask, llama, tmp_path, penalty):
    penalised = tiny_models.save_llama(tmp_path / "penalised", **penalty)
    assert ask(penalised) == ask(llama) != ask(llama, request=penalty)


def test_a_release_s_run_goes_on_with_the_penalty_that_it_began_with(ask, tmp_path, out):
    folder = tiny_models.save_llama(tmp_path / "penalised", repetition_penalty=3.0)
    ask(folder, out=out, limit=1)
    manifest = json.loads((out / "manifest.json").read_text())
    del manifest["models"]["m"]["decoding"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    write_rows(out / "replies.jsonl", [row | {"fingerprint": None} for row in read_rows(out / "replies.jsonl")])
    ask(folder, out=out, limit=2)
    assert ask(folder, out=out)[1:] == ask(folder, request={"repetition_penalty": 3.0})[1:] != ask(folder)[1:]


@pytest.mark.parametrize("named_by", ["tokenizer", "generation_config"])
def test_a_reply_ends_at_the_end_token_of_either_file(ask, llama, named_by):
    tokenizer = transformers.AutoTokenizer.from_pretrained(llama)
    model = transformers.AutoModelForCausalLM.from_pretrained(llama)
    first = model.generate(**tokenizer("M" * 9, return_tensors="pt"), max_new_tokens=1)[0, -1].item()
    if named_by == "tokenizer":
        tokenizer.eos_token = tokenizer.convert_ids_to_tokens(first)
        tokenizer.save_pretrained(llama)
    else:
        transformers.GenerationConfig(eos_token_id=first).save_pretrained(llama)
    ask(llama, limit=1)
    assert (ask.summary.results["m"].tokens.completion, ask.summary.results["m"].truncated) == (1, 0)


def greedy(model, tokenizer):
    written = model.generate(**tokenizer("M" * 9, return_tensors="pt"), max_new_tokens=30, do_sample=False)
    return tokenizer.decode(written[0, 9:], skip_special_tokens=True)


def test_a_mistral_3_folder_gives_its_own_greedy_reply(ask, tmp_path):
    folder = tiny_models.save_mistral3(tmp_path / "mistral")
    (tokenizer := tiny_models.byte_tokenizer()).save_pretrained(folder)
    model = transformers.Mistral3ForConditionalGeneration.from_pretrained(folder)
    assert ask(folder, limit=1) == [greedy(model, tokenizer)]


def test_a_tekken_tokenizer_asks_in_mistral_s_chat_format(ask, tmp_path):
    pytest.importorskip("mistral_common", reason="needs: pip install mistral-common")
    tiny_models.save_tekken(folder := tiny_models.save_mistral3(tmp_path / "mistral"))
    ask(folder, limit=1)
    # Nine residues, and <s>, [INST] and [/INST].
    assert ask.summary.results["m"].tokens.prompt == 9 + 3


@pytest.mark.parametrize("beside", [None, "config.json", "tokenizer*"])
def test_a_lora_folder_gives_the_adapted_model_s_reply(ask, llama, tmp_path, beside):
    adapted = tiny_models.save_lora(tmp_path / "lora", llama)
    for file in llama.glob(beside) if beside else ():
        shutil.copy(file, tmp_path / "lora")
    assert ask(tmp_path / "lora", limit=1) == [greedy(adapted, tiny_models.byte_tokenizer())] != ask(llama, limit=1)


def test_an_adapter_that_does_not_fit_is_not_scored_as_its_base(ask, llama, tmp_path):
    tiny_models.save_lora(tmp_path / "lora", llama)
    config = tmp_path / "lora" / "adapter_config.json"
    config.write_text(config.read_text().replace("v_proj", "q_proj"))
    with pytest.raises(protassay.ModelError, match="do not fit its base model"):
        ask(tmp_path / "lora")


def test_new_weights_of_the_same_size_and_time_stop_the_run_until_fresh(ask, llama, out, monkeypatch):
    monkeypatch.setattr("protassay.models.checkpoint._MIN_BYTES_REMEMBERED", 10_000)
    old, saved, status = ask(llama, out=out), contents(out), (llama / "model.safetensors").stat()
    tiny_models.save_llama(llama, seed=1)
    os.utime(llama / "model.safetensors", ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(protassay.InputError, match=r"m is not the model that gave the saved replies.*--fresh"):
        ask(llama, out=out)
    assert contents(out) == saved
    assert ask(llama, out=out, fresh=True) == ask(llama) != old


def test_a_new_chat_template_or_a_new_base_under_an_adapter_stops_the_run(ask, llama, tmp_path, out):
    tiny_models.save_lora(tmp_path / "lora", llama)
    ask(tmp_path / "lora", out=out)
    (llama / "chat_template.jinja").write_text("{{ messages[0].content }}!")
    with pytest.raises(protassay.InputError, match="its files have changed"):
        ask(tmp_path / "lora", out=out)


def test_the_same_weights_saved_again_with_notes_beside_them_are_not_asked_again(ask, llama, out, monkeypatch):
    replies = ask(llama, out=out)
    tiny_models.save_llama(llama)
    for name in ("README.md", "eval_results.json", "optimizer.pt"):
        (llama / name).write_text("{}")
    monkeypatch.delattr("protassay.models.in_process.TransformersClient.complete")
    assert ask(llama, out=out) == replies


def test_a_new_commit_on_the_hub_stops_the_run(ask, tmp_path, out, monkeypatch):
    repository = tmp_path / "hub" / "models--lab--tiny"
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def publish(commit, seed):
        tiny_models.save_llama(repository / "snapshots" / commit, seed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    publish("a" * 40, 0)
    assert ask("lab/tiny", out=out, limit=2) == ask("lab/tiny", out=out)[:2]
    publish("b" * 40, 1)
    with pytest.raises(protassay.InputError, match="it is now at bbbb"):
        ask("lab/tiny", out=out)


class Wrapped:
    name = "m"

    def __init__(self, folder):
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder).bfloat16()
        self.tokenizer, self.calls = transformers.AutoTokenizer.from_pretrained(folder), 0

    def complete(self, prompt):
        self.calls += 1
        return greedy(self.model, self.tokenizer)


def test_a_python_model_around_torch_resumes_until_a_training_step(llama, questions, out):
    def calls(model):
        protassay.evaluate(questions, out=out, models=[model], limit=1, baselines=False)
        return model.calls

    first, second = Wrapped(llama), Wrapped(llama)
    assert [calls(first), calls(first), calls(second)] == [1, 1, 0]
    second.model.lm_head.weight.data[7, 7] += 1
    assert calls(second) == 1
