"""The fields of `summary.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, PrivateAttr

from protassay.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl


class Leakage(BaseModel, frozen=True):
    """Shares of all test examples."""

    related: float
    label_match: float | None
    """None for sequences without labels."""
    no_hit: float


@dataclass
class _Kept:
    """No part of a summary's value, so that two summaries compare by their fields."""

    table: "pl.DataFrame | None" = field(default=None, compare=False)
    label_names: Mapping[str, str] = field(default_factory=dict, compare=False)


class WithTable(BaseModel, frozen=True):
    _kept: _Kept = PrivateAttr(default_factory=_Kept)

    def keep(self, table: "pl.DataFrame", label_names: Mapping[str, str] | None = None) -> None:
        self._kept.table, self._kept.label_names = table, label_names or {}

    def label_names(self) -> Mapping[str, str]:
        """Return the names of the ids in `table`, such as GO terms."""
        return self._kept.label_names

    def table(self) -> "pl.DataFrame":
        """Return the rows behind this summary: `examples.parquet` for a run, and the split rows for `split`."""
        if self._kept.table is None:
            raise InputError("this summary's rows are not in memory; read them from the file that was written")
        return self._kept.table


class Score(BaseModel, frozen=True):
    value: float
    low: float
    high: float
    signature: str


class Difference(BaseModel, frozen=True):
    """A model's score minus the best baseline's, or that of the result named by `--against`, with a paired interval."""

    baseline: str
    metric: str
    value: float
    low: float
    high: float


class Pair(BaseModel, frozen=True):
    """One model's score minus another's, with a paired interval."""

    a: str
    b: str
    metric: str
    value: float
    low: float
    high: float


class Group(BaseModel, frozen=True):
    examples: int
    metrics: dict[str, Score]
    versus: Difference | None


class Tokens(BaseModel, frozen=True):
    prompt: int
    completion: int


class Result(BaseModel, frozen=True):
    kind: Literal["model", "baseline"]
    samples: int = 1
    """Replies to each example. The four counts that follow, and the tokens, are of all samples."""
    answered: int
    unparsed: int
    truncated: int
    failed: int
    tokens: Tokens | None
    adjustments: dict[str, str]
    context: list[str] | None = None
    details: dict[str, int] = {}
    metrics: dict[str, Score]
    groups: dict[str, dict[str, Group]]
    versus: Difference | None
    differences: dict[str, Difference] = {}
    """`versus` in every metric, each against the baseline that is best in it."""
    gives_scores: bool = False
    unparsed_reasons: dict[str, int] = {}
    commonest_failure: str | None = None


class Summary(WithTable, frozen=True):
    """The outcome of a run, field for field as in `summary.json`."""

    format: int
    version: str
    task: str
    data: str
    examples: int
    metric: str
    context: list[str] | None
    details: dict[str, str | int | float]
    leakage: Leakage | None
    results: dict[str, Result]
    pairs: list[Pair] = []
    against: str | None = None
    """The result that `versus` compares with, if not the best baseline."""
    agreement: dict[str, float] = {}
    """For each result, Spearman's correlation of a judge's grades with the task's first metric."""
    unknown_ids: list[str] = []
    repeated_ids: list[str] = []
    runs: list[str] = []
    """The runs that `report` compared."""
    notes: list[str]
    settings: dict[str, str] = {}
    """For each metric, all that its value depends on."""

    @property
    def models(self) -> dict[str, Result]:
        return {name: result for name, result in self.results.items() if result.kind == "model"}


class DryRun(Summary, frozen=True):
    """What `evaluate` would send, with `dry_run=True`. It has no results."""

    first_prompt: str
    system: str | None
    requests: int
    """Those still to be made, if `out` holds some replies."""
    prompt_tokens: int
    """An estimate; tokenizers differ by a fifth or so."""
    most_reply_tokens: int
    most_judge_requests: int = 0


class Overview(BaseModel, frozen=True):
    """What `report` gives for runs on several data sets: a comparison on each, by the data set's name."""

    format: int
    version: str
    datasets: dict[str, Summary]
