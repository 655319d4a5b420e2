"""A summary in sentences, for the terminal and the report alike."""

from collections.abc import Iterator
from typing import NamedTuple

from protassay.core.summary import Difference, Result, Summary
from protassay.runs.results import FEWEST_EXAMPLES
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
    return f"{TASKS[summary.task].title}: {summary.examples:,} example{'s' * (summary.examples != 1)}"


def has_verdict(summary: Summary, result: Result) -> bool:
    """The score of a model whose calls mostly failed describes the failures, and is not shown."""
    return 2 * result.failed <= summary.examples


def ranked(summary: Summary) -> list[tuple[str, Result]]:
    def place(item: tuple[str, Result]) -> tuple[bool, float]:
        return not has_verdict(summary, item[1]), -item[1].metrics[summary.metric].value

    return sorted(summary.results.items(), key=place)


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
    if not any(result.gives_scores for _, result in results):
        return [Verdict(finding)]
    metric = next(iter(best.metrics))
    value, name = max((result.metrics[metric].value, name) for name, result in results)
    return [Verdict(finding, f"For a model that scores its terms it is {metric} {value:.3f}, by {name}.")]


def leakage_sentence(summary: Summary) -> str | None:
    if not (leakage := summary.leakage):
        return None
    return (
        f"Leakage: {leakage.related:.1%} of the examples have a related training sequence, "
        f"{leakage.label_match:.1%} have the same label as their best hit, and {leakage.no_hit:.1%} have no hit."
    )


def detail_sentences(summary: Summary) -> list[str]:
    return list(TASKS[summary.task].sentences(summary))


def _verdict(summary: Summary, name: str, result: Result) -> Verdict:
    if not has_verdict(summary, result):
        return Verdict(
            f"{name} has no reply to {result.failed:,} of {summary.examples:,} examples, so there is no verdict.",
            f"The commonest cause: {result.commonest_failure}" if result.commonest_failure else "",
        )
    if result.versus is None:
        score = f"{summary.metric} {result.metrics[summary.metric].value:.3f}"
        finding = f"{name} scores {score}; there is no baseline to compare it with."
        return Verdict(finding, " ".join(_reply_caveats(result)))
    baseline = result.versus.baseline
    is_search = (
        result.context == ["sequence"]
        and _without_run(baseline) in ("nearest", "consensus")
        and "nearest-embedding" not in map(_without_run, summary.results)
    )
    rival = "a sequence search" if is_search else f"the best baseline, {baseline}"
    if is_search and baseline != "nearest":
        rival += f", {baseline}"
    finding = f"{name} {_comparison(result.versus, rival, summary.examples)}"
    unrelated = result.groups["relation"].get("unrelated")
    if not unrelated and summary.leakage:
        finding += " Every example has a training relative."
    elif unrelated and unrelated.examples == summary.examples:
        finding += " No example has a training relative."
    elif unrelated and unrelated.versus:
        finding += (
            f" On the {unrelated.examples:,} with no training relative, "
            f"it {_comparison(unrelated.versus, unrelated.versus.baseline, unrelated.examples)}"
        )
    return Verdict(finding, " ".join(_caveats(summary, name, result)))


def _caveats(summary: Summary, name: str, result: Result) -> Iterator[str]:
    if "protocol" in summary.details and (published := result.differences.get(summary.metric)):
        yield f"By the paper's own scorer, it {_comparison(published, published.baseline, summary.examples)}"
    elif result.gives_scores:
        yield "It scores its terms, so it is compared with the baselines' scores."
    if not any(each.metrics[summary.metric].value for each in summary.results.values() if each.kind == "baseline"):
        yield "Every baseline scores 0, so check that the training rows hold the same kind of label."
    if result.context is None:
        yield "What the model was shown is not known."
    elif result.context != ["sequence"]:
        yield f"The model saw {', '.join(result.context)}; a sequence search sees only the sequence."
    if "+rapm" in name:
        yield "Its prompts held the search's results."
    yield from _reply_caveats(result)


def _reply_caveats(result: Result) -> Iterator[str]:
    if result.failed:
        yield f"{result.failed:,} of its examples failed and score zero."
    if result.truncated:
        yield f"{result.truncated:,} of its replies stopped at the token limit; such a reply is graded as it stands."
    if reasons := result.unparsed_reasons:
        commonest = max(reasons, key=reasons.__getitem__)
        yield f"No answer was found in {sum(reasons.values()):,} of its replies; most often, {commonest}."


def _comparison(difference: Difference, rival: str, examples: int) -> str:
    change = f"{difference.metric} {difference.value:+.3f}"
    if examples < FEWEST_EXAMPLES:
        return f"cannot be told apart from {rival} ({change}) on so few examples; a verdict needs {FEWEST_EXAMPLES}."
    verb = "beats" if difference.low > 0 else "loses to" if difference.high < 0 else "cannot be told apart from"
    return f"{verb} {rival} ({change}, 95% interval {difference.low:+.3f} to {difference.high:+.3f})."
