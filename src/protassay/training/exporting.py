"""A catalogue in the layouts of TRL, verl and lm-eval."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from protassay.core.limits import GRADER_FILE
from protassay.core.marking import asking_for_a_mark
from protassay.datasets.export_source import ExportContents, ExportSettings, grader_digest, write_source
from protassay.datasets.sources import Source
from protassay.formats.export_tables import SOURCE_FILE
from protassay.formats.files import write_text
from protassay.formats.outputs import Outputs
from protassay.formats.table_output import write_table
from protassay.training.catalogue import Catalogue, Item, Rows, Shortcuts
from protassay.training.grader_file import save_grader

# lm-eval takes these out of the model's context, and cuts the start off any prompt that is longer than the rest.
_LM_EVAL_TOKENS = 512
_VERL_REWARD = '''"""For verl's reward.custom_reward_function.path."""

from pathlib import Path

from protassay import rewards


def compute_score(data_source, solution_str, ground_truth, extra_info=None, marked=True, **others):
    return rewards.compute_score(data_source, solution_str, ground_truth, grader=Path(__file__).parent, marked=marked)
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
  # This suits a context of 2,048 tokens. A model that reasons needs more: --gen_kwargs max_gen_toks=8192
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
    """The reward that was exported, each split's number of rows, and the files that were written.

    `shortcuts` has the mean reward of replies that need no model, and `left_out` each split's number of rows that
    `max_baseline` dropped. `shortcuts_by_split` has the same means for each split alone, and `leakage` the figures
    of `audit` for each pair of splits. `labels` has, for each split that lost rows, each label's number of rows
    `before` and `after`, the commonest first.
    """

    reward: str
    splits: dict[str, int]
    files: list[str]
    shortcuts: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    shortcuts_by_split: dict[str, dict[str, float]] = field(default_factory=dict)
    leakage: list[dict[str, Any]] = field(default_factory=list)
    labels: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)


def _prompt(item: Item) -> str:
    return asking_for_a_mark(item.prompt, item.system)


def _messages(item: Item) -> list[dict[str, str]]:
    system = [{"role": "system", "content": item.system}] if item.system else []
    return [*system, {"role": "user", "content": _prompt(item)}]


def _trl_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {"id": item.example.id, "prompt": _messages(item), "reference": item.truth, **item.baselines._asdict()}


def _verl_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {
        "data_source": f"protassay/{reward}",
        "prompt": _messages(item),
        "ability": item.task.name,
        "reward_model": {"style": "rule", "ground_truth": item.truth},
        "extra_info": {"id": item.example.id, "split": split, "index": index, **item.baselines._asdict()},
    }


def _lm_eval_row(item: Item, reward: str, split: str, index: int) -> dict[str, Any]:
    return {
        "id": item.example.id,
        "system": item.system or "",
        "prompt": _prompt(item),
        "reference": item.truth,
        **item.baselines._asdict(),
    }


EXPORT_ROWS: dict[str, Callable[[Item, str, str, int], dict[str, Any]]] = {
    "trl": _trl_row,
    "verl": _verl_row,
    "lm-eval": _lm_eval_row,
}


class Export:
    """A catalogue's files in one layout."""

    def __init__(self, catalogue: Catalogue, layout: str, folder: Path, inputs: Iterable[object]) -> None:
        """Refuse the folder now, before any slow work."""
        self._catalogue, self._layout, self._folder = catalogue, layout, folder
        self.splits = list(catalogue.splits)[: 1 if layout == "lm-eval" else None]
        self._texts = {"reward.py": _VERL_REWARD} if layout == "verl" else {}
        if layout == "lm-eval":
            names = {"task": catalogue.task.name, "split": self.splits[0], "reward": catalogue.reward}
            task = _LM_EVAL_TASK.format(**names, tokens=_LM_EVAL_TOKENS)
            self._texts = {"hooks.py": _LM_EVAL_HOOKS.format(**names), "task.yaml": task}
        self._tables = {split: f"{split}.{'jsonl' if layout == 'lm-eval' else 'parquet'}" for split in self.splits}
        files = (GRADER_FILE, SOURCE_FILE, *self._tables.values(), *self._texts)
        self._outputs = Outputs("export", [folder / name for name in files], inputs)

    def write(self, kept: Rows, sources: Sequence[Source], settings: ExportSettings) -> list[str]:
        """Return the names of the files. A split with no row left has none."""
        folder, reward, make_row = self._folder, self._catalogue.reward, EXPORT_ROWS[self._layout]
        task, tables = (
            self._catalogue.task,
            {split: name if kept[split] else None for split, name in self._tables.items()},
        )
        offered = {id(item.row): item.example.id for split in tables for item in self._catalogue.splits[split]}
        with self._outputs:
            grader = save_grader(task, folder / GRADER_FILE)
            contents = ExportContents(tables=dict(tables.items()), grader_sha256=grader_digest(grader))
            write_source(folder / SOURCE_FILE, task, sources, offered, contents, settings)
            for split, name in self._tables.items():
                if rows := [make_row(item, reward, split, index) for index, item in enumerate(kept[split])]:
                    write_table(folder / name, rows, _column_types(rows[0]))
            for name, text in self._texts.items():
                write_text(folder / name, text)
        return [GRADER_FILE, *filter(None, tables.values()), *self._texts, SOURCE_FILE]


def _column_types(row: Mapping[str, Any]) -> dict[str, Any]:
    """A split in which nothing has a hit must still have the columns of the others."""
    import polars as pl

    numbers = dict.fromkeys(Shortcuts._fields, pl.Float64)
    known = {**numbers, "extra_info": pl.Struct({"id": pl.String, "split": pl.String, "index": pl.Int64, **numbers})}
    return {name: known.get(name) for name in row}
