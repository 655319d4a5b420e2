"""The fields of `summary.json`."""

from typing import Literal

from pydantic import BaseModel

from protassay.leakage.rates import Leakage


class Score(BaseModel, frozen=True):
    value: float
    low: float
    high: float
    signature: str


class Difference(BaseModel, frozen=True):
    """A model's score minus the best baseline's, with a paired interval."""

    baseline: str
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


class Summary(BaseModel, frozen=True):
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
    unknown_ids: list[str] = []
    repeated_ids: list[str] = []
    runs: list[str] = []
    """The runs that `report` compared."""
    notes: list[str]
