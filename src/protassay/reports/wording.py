"""A summary in sentences, for the terminal and the report alike."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from protassay.core.summary import Difference, Pair, Result, Summary
from protassay.core.text import counted
from protassay.runs.counts import MAJORITY
from protassay.runs.resampling import BEST_OF, FEWEST_EXAMPLES
from protassay.tasks import TASKS
from protassay.tasks.lookup import BASELINE_MEANINGS


class Verdict(NamedTuple):
    finding: str
    caveats: str = ""


def meaning(summary: Summary, baseline: str) -> str:
    return {**BASELINE_MEANINGS, **TASKS[summary.task].baseline_meanings}.get(_without_run(baseline), "a baseline")


def _without_run(baseline: str) -> str:
    return baseline.partition(" (")[0]


def title(summary: Summary) -> str:
    return f"{TASKS[summary.task].title}: {counted(summary.examples, 'example')}"


def lower_is_better(summary: Summary, metric: str) -> bool:
    name = summary.metric if metric.startswith(BEST_OF) else metric
    return any(each.name == name and each.lower_is_better for each in TASKS[summary.task].metrics)


def metric_names(summary: Summary) -> list[str]:
    """Return the ranking metric, then each other one that some result has."""
    return list(dict.fromkeys([summary.metric, *(name for each in summary.results.values() for name in each.metrics)]))


def definition(summary: Summary, metric: str) -> str:
    meanings = {each.name: each.meaning for each in TASKS[summary.task].metrics}
    meanings[MAJORITY] = "The share of examples where the answer that most samples gave is right."
    if metric.startswith(BEST_OF):
        meanings[metric] = f"The {summary.metric} of each example's best sample, picked with the answer in hand."
    return f"{meanings[metric]} {'Lower' if lower_is_better(summary, metric) else 'Higher'} is better."


def has_verdict(summary: Summary, result: Result) -> bool:
    """The score of a model whose calls mostly failed describes the failures, and is not shown."""
    return 2 * result.failed <= summary.examples * result.samples


def ranked(summary: Summary) -> list[tuple[str, Result]]:
    sign = 1 if lower_is_better(summary, summary.metric) else -1

    def place(item: tuple[str, Result]) -> tuple[bool, float]:
        return not has_verdict(summary, item[1]), sign * item[1].metrics[summary.metric].value

    return sorted(summary.results.items(), key=place)


def scored(summary: Summary) -> list[tuple[str, Result]]:
    return [(name, result) for name, result in ranked(summary) if has_verdict(summary, result)]


def scale(summary: Summary) -> tuple[float, float]:
    """Return the ends of an axis for the ranking metric: 0 and 1, unless a score lies outside them."""
    scores = [result.metrics[summary.metric] for _, result in scored(summary)]
    return min([0.0, *(each.low for each in scores)]), max([1.0, *(ceil(each.high) for each in scores)])


def verdicts(summary: Summary) -> list[Verdict]:
    """Say for each model whether it beats the best baseline; with no model, what there is to beat."""
    results = ranked(summary)
    if not results:
        return [Verdict("Nothing was scored: name a model with --model, or training rows with --train.")]
    if models := [(name, result) for name, result in results if result.kind == "model"]:
        return [_verdict(summary, name, result) for name, result in models]
    name, best = results[0]
    value = best.metrics[summary.metric].value
    finding = f"The score to beat is {summary.metric} {value:.3f}, by {name}: {meaning(summary, name)}."
    metric = next(iter(best.metrics))
    if metric == summary.metric or not any(result.gives_scores for _, result in results):
        return [Verdict(finding)]
    value, name = max((result.metrics[metric].value, name) for name, result in results)
    return [Verdict(finding, f"For a model that scores its terms it is {metric} {value:.3f}, by {name}.")]


def leakage_sentence(summary: Summary) -> str | None:
    if not (leakage := summary.leakage):
        return None
    return (
        f"Leakage: {leakage.related:.1%} of the examples have a related training sequence, "
        f"{leakage.label_match:.1%} have the same label as their best hit, and {leakage.no_hit:.1%} have no hit."
    )


def agreement_sentence(summary: Summary) -> str | None:
    if not summary.agreement:
        return None
    each = ", ".join(f"{value:.2f} for {name}" for name, value in summary.agreement.items())
    return f"Agreement of the judge with {next(iter(summary.settings))}, as Spearman's correlation: {each}."


def detail_sentences(summary: Summary) -> list[str]:
    return list(TASKS[summary.task].sentences(summary))


def _verdict(summary: Summary, name: str, result: Result) -> Verdict:
    if not has_verdict(summary, result):
        return Verdict(
            f"{name} has no reply to {result.failed:,} of {_asked(summary, result)}, so there is no verdict.",
            f"The commonest cause: {result.commonest_failure}" if result.commonest_failure else "",
        )
    if result.versus is None:
        score = f"{summary.metric} {result.metrics[summary.metric].value:.3f}"
        why = (
            "the others are compared with it" if name == summary.against else "there is no baseline to compare it with"
        )
        return Verdict(f"{name} scores {score}; {why}.", " ".join(_reply_caveats(summary, result)))
    baseline = result.versus.baseline
    is_search = (
        result.context == ["sequence"]
        and _without_run(baseline) in ("nearest", "consensus")
        and "nearest-embedding" not in map(_without_run, summary.results)
    )
    rival = "a sequence search" if is_search else f"the best baseline, {baseline}"
    if is_search and baseline != "nearest":
        rival += f", {baseline}"
    finding = f"{name} {_comparison(summary, result.versus, summary.against or rival, summary.examples)}"
    unrelated = result.groups["relation"].get("unrelated")
    if not unrelated and summary.leakage:
        finding += " Every example has a training relative."
    elif unrelated and unrelated.examples == summary.examples:
        finding += " No example has a training relative."
    elif unrelated and unrelated.versus:
        finding += (
            f" On the {unrelated.examples:,} with no training relative, "
            f"it {_comparison(summary, unrelated.versus, unrelated.versus.baseline, unrelated.examples)}"
        )
    return Verdict(finding, " ".join(_caveats(summary, name, result)))


def _caveats(summary: Summary, name: str, result: Result) -> Iterator[str]:
    if "protocol" in summary.details and (published := result.differences.get(summary.metric)):
        yield f"By the paper's own scorer, it {_comparison(summary, published, published.baseline, summary.examples)}"
    elif result.gives_scores:
        yield "It scores its terms, so it is compared with the baselines' scores."
    baselines = [each.metrics[summary.metric].value for each in summary.results.values() if each.kind == "baseline"]
    if baselines and not any(baselines):
        yield "Every baseline scores 0, so check that the training rows hold the same kind of label."
    if result.context is None:
        yield "What the model was shown is not known."
    elif result.context != ["sequence"]:
        yield f"The model saw {', '.join(result.context)}; a sequence search sees only the sequence."
    if "+rapm" in name:
        yield "Its prompts held the search's results."
    if "tool_calls" in result.details:
        calls, refused = (int(result.details[name]) for name in ("tool_calls", "refused_tool_calls"))
        yield f"It could search, and made {counted(calls, 'call')}" + (f", {refused:,} refused." if refused else ".")
    yield from _reply_caveats(summary, result)


def _asked(summary: Summary, result: Result) -> str:
    return counted(summary.examples * result.samples, "example" if result.samples == 1 else "sample")


def _reply_caveats(summary: Summary, result: Result) -> Iterator[str]:
    if result.samples > 1:
        yield f"Its scores are means over {result.samples} samples of each example."
    if result.failed:
        yield f"{result.failed:,} of its {_asked(summary, result)} failed; a failure scores zero."
    if result.truncated:
        limit = "the limit on tokens or on calls" if "tool_calls" in result.details else "the token limit"
        yield f"{result.truncated:,} of its replies stopped at {limit}; such a reply is graded as it stands."
    if reasons := result.unparsed_reasons:
        commonest = max(reasons, key=reasons.__getitem__)
        yield f"No answer was found in {sum(reasons.values()):,} of its replies; most often, {commonest}."


def pair_sentences(summary: Summary) -> list[str]:
    return [f"{pair.a} {_comparison(summary, pair, pair.b, summary.examples)}" for pair in summary.pairs]


def outcome(summary: Summary, difference: Difference | Pair) -> str:
    if difference.low <= 0 <= difference.high:
        return "cannot be told apart from"
    return "beats" if (difference.high < 0) == lower_is_better(summary, difference.metric) else "loses to"


def _comparison(summary: Summary, difference: Difference | Pair, rival: str, examples: int) -> str:
    change = f"{difference.metric} {difference.value:+.3f}"
    if examples < FEWEST_EXAMPLES:
        return f"cannot be told apart from {rival} ({change}) on so few examples; a verdict needs {FEWEST_EXAMPLES}."
    verb = outcome(summary, difference)
    return f"{verb} {rival} ({change}, 95% interval {difference.low:+.3f} to {difference.high:+.3f})."
