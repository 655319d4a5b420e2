"""The fields of `summary.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, PrivateAttr

from protassay.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl


Verdict = Literal["beats", "loses", "undecided"]
BY_RELATIVES, BY_PARTNERS, BY_COLUMN, BY_ROW, NO_SEQUENCES = "relatives", "partners", "column:", "none", "no sequences"
"""The values of `grouped_by`, unless a task has its own. A column's name follows the colon."""


class Leakage(BaseModel, frozen=True, extra="allow"):
    """Shares of all test examples. Further ones, such as `structure_related`, are there only if they were measured."""

    related: float
    label_match: float | None
    """None for sequences without labels."""
    no_hit: float

    @property
    def further_shares(self) -> dict[str, float]:
        return dict(self.model_extra or {})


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


class Margin(BaseModel, frozen=True):
    """One result's score minus another's, with its paired interval. The first two releases stored no more."""

    metric: str
    value: float
    low: float
    high: float
    verdict: Verdict | None = None
    adjusted_verdict: Verdict | None = None
    """Allows for the number of comparisons: among the models, or among the pairs."""
    p_value: float | None = None
    detectable: float | None = None
    """The true difference that these examples would show four times in five."""
    withheld: bool = False
    """Whether it is undecided because unfinished work could have changed it."""


class Difference(Margin, frozen=True):
    """A model against the best baseline, or against the result that `--against` names."""

    baseline: str


class Pair(Margin, frozen=True):
    """Model `a` against model `b`."""

    a: str
    b: str


class Group(BaseModel, frozen=True):
    """One result on the examples of one row of a breakdown."""

    examples: int
    groups: int | None = None
    """Of related examples among them."""
    metrics: dict[str, Score]
    versus: Difference | None


class Part(BaseModel, frozen=True):
    """Every result on the examples that have one value in each of some breakdowns."""

    values: list[str]
    results: dict[str, Group]


class CrossTable(BaseModel, frozen=True):
    """What `report --by` adds."""

    breakdowns: list[str]
    metric: str
    """The one that tables show. By aspect, it and the parts' other metrics are those of that aspect alone."""
    parts: list[Part]


class CurvePoint(BaseModel, frozen=True):
    result: str
    step: int | None
    """None for a baseline, and for a model that is named for no step."""
    score: Score | None
    """None if too little of its work was done."""
    unrelated: Score | None
    """On the examples with no relative in training."""


class CurveLine(BaseModel, frozen=True):
    """The checkpoints of one training run, by step."""

    name: str
    points: list[CurvePoint]
    change: Margin | None
    """The last checkpoint against the first."""


class Curve(BaseModel, frozen=True):
    """What `report --curve` adds."""

    metric: str
    lines: list[CurveLine]
    references: list[CurvePoint]
    """The results that have no step."""
    unrelated_examples: int | None
    """None if no training rows were searched."""
    unrelated_groups: int | None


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
    is_finished: bool = True
    """False if so little of the work was done that its score is not shown."""
    withheld: str | None = None
    """Why it has no verdict, and what to change."""


class Summary(WithTable, frozen=True):
    """The outcome of a run, field for field as in `summary.json`."""

    format: int
    version: str
    task: str
    data: str
    examples: int
    groups: int | None = None
    """Of related examples, which the intervals resample."""
    grouped_by: str | None = None
    """None for a run that was stored without groups, whose intervals are by row."""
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
    by: CrossTable | None = None
    curve: Curve | None = None

    @property
    def models(self) -> dict[str, Result]:
        return {name: result for name, result in self.results.items() if result.kind == "model"}

    def counts_by_model(self, detail: str) -> str:
        """List one of the models' `details` in words, such as "3 from a, 12 from b", without those that have none."""
        counts = {name: result.details.get(detail) for name, result in self.models.items()}
        return ", ".join(f"{count:,} from {name}" for name, count in counts.items() if count)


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


class Standing(BaseModel, frozen=True):
    """A model against the best baseline, across the data sets that it ran on."""

    data_sets: int
    beats: int
    ties: int
    """Those on which the verdict is undecided."""
    loses: int
    share: float | None
    """The mean of its margins, each as a share of the room between the baseline and a perfect score."""
    low: float | None
    high: float | None
    """The ends of its 95% interval; None if a data set has too few groups."""


class Overview(BaseModel, frozen=True):
    """What `report` and `evaluate` give for several data sets: a summary of each, and the verdict across them."""

    format: int
    version: str
    datasets: dict[str, Summary]
    standings: dict[str, Standing] = {}
