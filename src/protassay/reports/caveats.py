"""What a reader must know beside the verdicts. Each caveat is said once, with the models that it is about."""

from collections import defaultdict
from collections.abc import Iterator

from protassay.core.errors import listing
from protassay.core.summary import BY_COLUMN, BY_PARTNERS, BY_RELATIVES, BY_ROW, NO_SEQUENCES, Result, Summary
from protassay.core.text import counted
from protassay.metrics.bootstrap import MIN_GROUPS
from protassay.reports.verdict_table import VERBS, VerdictTable
from protassay.retrieval.builder import TOO_LARGE_TO_SCAN
from protassay.tasks.registry import TASKS

_BY_ROW = "Intervals are by row, so they are too narrow if the examples are related to each other"
_WHY_BY_ROW = {
    BY_ROW: f"{_BY_ROW}.",
    NO_SEQUENCES: f"{_BY_ROW}. With no sequences to tell that by, name a column of families with --group.",
    None: f"{_BY_ROW}. The run was stored without groups; repeat its command, which keeps its replies.",
}


def caveats(summary: Summary) -> list[str]:
    models = defaultdict(list)
    for name, result in summary.models.items():
        for caveat in _of_model(summary, name, result):
            models[caveat].append(name)
    said = []
    for caveat, names in models.items():
        who = "Every model" if len(names) == len(summary.models) > 1 else listing(names, 12)
        said.append(f"{who}: {caveat}")
    return [*said, *_of_comparison(summary), *TASKS[summary.task].report.caveats(summary), *_of_intervals(summary)]


def _of_intervals(summary: Summary) -> Iterator[str]:
    if not summary.results:
        return
    grouped_by, groups = summary.grouped_by, summary.groups or summary.examples
    if groups < MIN_GROUPS:
        few = counted(groups, "example" if groups == summary.examples else "group")
        yield f"These scores hold for these examples alone: intervals and verdicts need {MIN_GROUPS} groups, not {few}."
        if grouped_by == BY_RELATIVES and summary.examples >= MIN_GROUPS:
            yield "For a claim about these families only, resample by another column with --group, or by row with none."
    elif grouped_by and grouped_by.startswith(BY_COLUMN):
        yield f"Intervals resample the groups in the column {grouped_by.removeprefix(BY_COLUMN)}."
    elif grouped_by in _WHY_BY_ROW:
        yield _WHY_BY_ROW[grouped_by]
    elif grouped_by == BY_PARTNERS:
        yield "Intervals resample the partners' families, and so allow for pairs that share a partner."
    elif grouped_by != BY_RELATIVES:
        yield f"Intervals resample the examples by {grouped_by}."


def _of_comparison(summary: Summary) -> Iterator[str]:
    table = VerdictTable(summary)
    if not table.models:
        return
    if summary.leakage and summary.leakage.related in (0, 1):
        none = "No example has a sequence relative in training."
        yield "Every example has a training relative." if summary.leakage.related else none
    if any(TOO_LARGE_TO_SCAN in note for note in summary.notes):
        yield f"{TOO_LARGE_TO_SCAN}, so a stronger baseline may exist on remote relatives; see --hits."
    baselines = [each.metrics.get(summary.metric) for each in summary.results.values() if each.kind == "baseline"]
    if baselines and all(score and not score.value for score in baselines):
        yield "Every baseline scores 0, so check that the training rows hold the same kind of label."
    remarks = " ".join(cell.remark for cells in table.rows.values() for cell in cells)
    if "could show" in remarks:
        yield "Where undecided, a true gap of the size given would have shown four times in five; a smaller may exist."
    if "adjusted" in remarks:
        yield f"Adjusted: allowing for the {len(table.models)} comparisons, by Holm's method."


def _of_model(summary: Summary, name: str, result: Result) -> Iterator[str]:
    if result.withheld:
        yield f"no verdict, because {result.withheld}"
        return
    if result.versus:
        yield from _of_contest(summary, name, result)
    if result.samples > 1:
        yield f"scores are means over {result.samples} samples of each example."
    if result.failed:
        yield f"some calls failed, and {TASKS[summary.task].report.without_answer}."
    if result.truncated:
        limit = "the limit on tokens or on calls" if "tool_calls" in result.details else "the token limit"
        yield f"some replies stopped at {limit}, and are graded as they stand."
    if reasons := result.unparsed_reasons:
        yield f"no answer was found in some replies; most often, {max(reasons, key=reasons.__getitem__)}."


def _of_contest(summary: Summary, name: str, result: Result) -> Iterator[str]:
    if "protocol" in summary.details and (published := result.differences.get(summary.metric)):
        verb = VERBS[str(published.verdict)]
        yield f"by the paper's own scorer, {verb} {published.baseline} ({published.metric} {published.value:+.3f})."
    if result.context is None:
        yield "what it was shown is not known."
    elif result.context != ["sequence"]:
        yield f"it saw {', '.join(result.context)}; a sequence search sees only the sequence."
    if "+rapm" in name:
        yield "its prompts held the search's results."
    if "tool_calls" in result.details:
        calls, refused = (result.details[each] for each in ("tool_calls", "refused_tool_calls"))
        yield f"it could search, and made {counted(calls, 'call')}" + (f", {refused:,} refused." if refused else ".")
