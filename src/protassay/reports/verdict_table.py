"""Each model against the best baseline, on all examples and on those with no relative, for every format."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from protassay.core.summary import Difference, Group, Margin, Result, Summary
from protassay.core.text import counted
from protassay.datasets.breakdowns import CORPUS, UNRELATED
from protassay.metrics.bootstrap import MIN_GROUPS
from protassay.reports import wording

VERBS = {"beats": "beats", "loses": "loses to", "undecided": "undecided against", "withheld": "no verdict against"}
UNSEEN = {"relation": "no training relative", CORPUS: "no relative in the corpus"}
"""The breakdowns whose unrelated examples get a verdict of their own."""
_SEARCHES = ("nearest", "consensus")


class Cell(NamedTuple):
    outcome: str
    """A key of `VERBS`, or empty where nothing was compared."""
    finding: str
    margin: str = ""
    scores: str = ""
    """The two whose difference is the margin."""
    remark: str = ""


def margin_cell(margin: Margin, rival: str, groups: int | None) -> Cell:
    outcome = "withheld" if margin.withheld else margin.verdict or "undecided"
    finding = f"{VERBS[outcome]} {rival}"
    if groups is not None and groups < MIN_GROUPS:
        return Cell(outcome, finding, f"{margin.value:+.3f}", remark=f"too few groups ({groups})")
    remark = ""
    if outcome == "undecided" and margin.detectable:
        remark = f"could show a gap of {margin.detectable:.3f}"
    elif margin.adjusted_verdict not in (None, margin.verdict):
        remark = "undecided once adjusted"
    return Cell(outcome, finding, f"{margin.value:+.3f} ({margin.low:+.3f} to {margin.high:+.3f})", remark=remark)


@dataclass(frozen=True)
class VerdictTable:
    summary: Summary

    @cached_property
    def models(self) -> dict[str, Result]:
        """Best first. Empty if there is nothing to compare them with."""
        summary = self.summary
        if not (summary.against or len(summary.models) < len(summary.results)):
            return {}
        return {
            name: each for name, each in wording.ranked(summary) if each.kind == "model" and name != summary.against
        }

    @property
    def headings(self) -> list[str]:
        sizes = (f"the {size:,} with {UNSEEN[breakdown]}" for breakdown, size in self.unseen.items())
        return [f"all {counted(self.summary.examples, 'example')}", *sizes]

    @cached_property
    def unseen(self) -> dict[str, int]:
        """How many examples have no relative in each place that was searched, if that is some and not all."""
        first, sizes = next(iter(self.summary.results.values())), {}
        for breakdown in UNSEEN:
            if (group := first.groups.get(breakdown, {}).get(UNRELATED)) and group.examples < self.summary.examples:
                sizes[breakdown] = group.examples
        return sizes

    @property
    def rows(self) -> dict[str, list[Cell]]:
        return {name: self._cells(name) for name in self.models}

    @property
    def headline(self) -> str:
        summary = self.summary
        if not summary.results:
            return "Nothing was scored: name a model with --model, or training rows with --train."
        if not summary.models:
            return wording.score_to_beat(summary)
        if not self.models:
            return "There is no baseline to compare with."
        if len(self.models) == 1:
            [(name, result)] = self.models.items()
            return self._finding(name, result)
        outcomes = [cells[0].outcome for cells in self.rows.values()]
        counts = {
            "wins": outcomes.count("beats"),
            "losses": outcomes.count("loses"),
            "undecided": outcomes.count("undecided"),
            "no verdict": outcomes.count("withheld") + outcomes.count(""),
        }
        tally = ", ".join(f"{outcome} {count}" for outcome, count in counts.items() if count)
        return f"{len(outcomes)} models against {summary.against or 'the best baseline'}: {tally}."

    def _finding(self, name: str, result: Result) -> str:
        if not (versus := result.versus) or versus.withheld:
            return f"There is no verdict on {name}."
        verb = "cannot be told apart from" if versus.verdict == "undecided" else VERBS[str(versus.verdict)]
        is_search = (
            result.context == ["sequence"]
            and wording.without_run(versus.baseline) in _SEARCHES
            and not any(wording.without_run(each).startswith(("nearest-", "known")) for each in self.summary.results)
        )
        rival = f"{'a sequence search' if is_search else 'the best baseline'}, {versus.baseline}"
        return f"{name} {verb} {self.summary.against or rival}, in {versus.metric}."

    def _cells(self, name: str) -> list[Cell]:
        summary, result = self.summary, self.summary.results[name]
        wholes = {
            other: Group(examples=summary.examples, groups=summary.groups, metrics=each.metrics, versus=each.versus)
            for other, each in summary.results.items()
        }
        parts = [wholes]
        for breakdown in self.unseen:
            parts.append({other: each.groups[breakdown][UNRELATED] for other, each in summary.results.items()})
        return [
            self._cell(versus, part[name], part[versus.baseline])
            if result.versus and (versus := part[name].versus)
            else Cell("", "no verdict")
            for part in parts
        ]

    def _cell(self, versus: Difference, ours: Group, theirs: Group) -> Cell:
        first, second = (each.metrics[versus.metric].value for each in (ours, theirs))
        cell = margin_cell(versus, versus.baseline, ours.groups)
        return cell._replace(scores=f"{versus.metric} {first:.3f} against {second:.3f}")


def pair_cells(summary: Summary) -> list[tuple[str, Cell]]:
    """Return for every two models the first one's name, and how it fares against the second."""
    rows = []
    for pair in summary.pairs:
        first, second = (summary.results[name].metrics[pair.metric].value for name in (pair.a, pair.b))
        scores = f"{pair.metric} {first:.3f} against {second:.3f}"
        rows.append((pair.a, margin_cell(pair, pair.b, summary.groups)._replace(scores=scores)))
    return rows
