"""A catalogue in the layouts of TRL, verl and lm-eval."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError
from protassay.core.limits import DEFAULT_MAX_TOKENS
from protassay.formats.files import make_folder, write_text
from protassay.formats.table_output import write_table
from protassay.training.catalogue import Catalogue, Item
from protassay.training.grader import GRADER_FILE, save_grader

_VERL_REWARD = '''"""For verl's reward.custom_reward_function.path."""

from pathlib import Path

from protassay import rewards


def compute_score(data_source, solution_str, ground_truth, extra_info=None, **others):
    return rewards.compute_score(data_source, solution_str, ground_truth, grader=Path(__file__).parent)
'''
_LM_EVAL_HOOKS = '''"""Loading and grading for the task in this folder."""

import json
from pathlib import Path

from protassay.rewards import reward

FOLDER = Path(__file__).parent


def load(**settings):
    from datasets import Dataset

    with (FOLDER / "{split}.jsonl").open(encoding="utf-8") as lines:
        return {{"{split}": Dataset.from_list([json.loads(line) for line in lines])}}


def prompt(doc):
    return doc["prompt"]


def target(doc):
    return doc["reference"] if isinstance(doc["reference"], str) else " ".join(doc["reference"])


def grade(doc, results):
    return {{"{reward}": reward("{reward}", results[0], doc["reference"], grader=FOLDER)}}
'''
_LM_EVAL_TASK = """task: protassay_{task}
custom_dataset: !function hooks.load
test_split: {split}
output_type: generate_until
description: "{{{{ system }}}}"
doc_to_text: !function hooks.prompt
doc_to_target: !function hooks.target
process_results: !function hooks.grade
generation_kwargs:
  until: []
  do_sample: false
  temperature: 0
  max_gen_toks: {tokens}
metric_list:
  - metric: {reward}
    aggregation: mean
    higher_is_better: true
metadata:
  version: 1
"""


@dataclass(frozen=True)
class Exported:
    """The reward that was exported, each split's number of rows, and the files that were written."""

    reward: str
    splits: dict[str, int]
    files: list[str]


def _messages(item: Item) -> list[dict[str, str]]:
    system = [{"role": "system", "content": item.system}] if item.system else []
    return [*system, {"role": "user", "content": item.prompt}]


def _trl_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {"id": item.example.id, "prompt": _messages(item), "reference": item.truth}


def _verl_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {
        "data_source": f"protassay/{reward}",
        "prompt": _messages(item),
        "ability": item.task.name,
        "reward_model": {"style": "rule", "ground_truth": item.truth},
        "extra_info": {"id": item.example.id, "split": split, "index": index},
    }


def _lm_eval_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {"id": item.example.id, "system": item.system or "", "prompt": item.prompt, "reference": item.truth}


EXPORT_ROWS: dict[str, Callable[[Item, str, str, int], dict[str, Any]]] = {
    "trl": _trl_row,
    "verl": _verl_row,
    "lm-eval": _lm_eval_row,
}


def write_export(catalogue: Catalogue, layout: str, folder: Path) -> Exported:
    splits = {split: items for (split, _), items in catalogue.items.items() if items}
    texts = {"reward.py": _VERL_REWARD} if layout == "verl" else {}
    if layout == "lm-eval":
        evaluated = next(iter(splits))
        splits = {evaluated: splits[evaluated]}
        names = {
            "task": catalogue.task.name,
            "split": evaluated,
            "reward": catalogue.reward,
            "tokens": DEFAULT_MAX_TOKENS,
        }
        texts = {"hooks.py": _LM_EVAL_HOOKS.format(**names), "task.yaml": _LM_EVAL_TASK.format(**names)}
    tables = {split: f"{split}.{'jsonl' if layout == 'lm-eval' else 'parquet'}" for split in splits}
    files = [GRADER_FILE, *tables.values(), *texts]
    if not (folder / GRADER_FILE).exists() and (taken := [name for name in files if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} exists and belongs to no protassay export; choose another --out")
    make_folder(folder)
    save_grader(catalogue.task, folder / GRADER_FILE)
    for split, items in splits.items():
        rows = [EXPORT_ROWS[layout](item, catalogue.reward, split, index) for index, item in enumerate(items)]
        write_table(folder / tables[split], rows, dict.fromkeys(rows[0]))
    for name, text in texts.items():
        write_text(folder / name, text)
    return Exported(catalogue.reward, {split: len(items) for split, items in splits.items()}, files)
