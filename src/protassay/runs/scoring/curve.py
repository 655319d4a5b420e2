"""`report --curve`: results that are named for their checkpoints, in the order of training."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from protassay.core.errors import InputError
from protassay.core.summary import Curve, CurveLine, CurvePoint, Group, Margin, Result, Summary

_WORD = r"(?:global[-_ ]?)?steps?|check[-_ ]?point|ckpt|chkpt|iter(?:ation)?s?"
_NUMBER = r"(?P<number>\d{1,9}(?:\.\d{1,3})?(?=k(?![a-z]))|\d{1,3}(?:,\d{3})+(?!\d)|\d{1,18}(?!\d))(?P<k>k(?![a-z]))?"
# A number after its word comes first: "lr-5-step-20" is step 20.
_STEPS = [
    re.compile(rf"(?<![a-z])(?:{_WORD})[-_=:#. /]{{0,2}}{_NUMBER}", re.IGNORECASE),
    re.compile(rf"(?<![a-z\d]){_NUMBER}[-_ ]?(?:steps?|iters?|iterations?)(?![a-z])", re.IGNORECASE),
    # verl names each file of replies for its step alone.
    re.compile(rf"(?<![^/]){_NUMBER}$", re.IGNORECASE),
]
# Lightning and others put these beside the step, and they change with it.
_WITH_THE_STEP = re.compile(r"(?<![a-z])(?:epoch|(?:val_|eval_|train_)?(?:loss|acc))[-_=]?\d+(?:\.\d+)?", re.IGNORECASE)
_SEPARATORS = " -_=:/\\.@"
_UNNAMED = "model"
_OPPOSITE = {"beats": "loses", "loses": "beats"}
TrainingRuns = Mapping[str, Mapping[int, str]]
"""For each line of a curve, its results by step."""


class Origin(NamedTuple):
    """Where a result of a comparison comes from."""

    name: str
    """Its name in its own run."""
    folder: str
    """The path of that run, without the folders that all runs share."""


class Checkpoint(NamedTuple):
    training_run: str
    step: int


def read_checkpoint(name: str) -> Checkpoint | None:
    """Return the last step in a name, and the rest of the name.

    >>> read_checkpoint("hf:sft-step100/checkpoint-20"), read_checkpoint("llama-3-8b")
    (Checkpoint(training_run='hf:sft-step100', step=20), None)
    """
    found = next((matches[-1] for pattern in _STEPS if (matches := list(pattern.finditer(name)))), None)
    if not found:
        return None
    step = int(Decimal(found["number"].replace(",", "")) * (1000 if found["k"] else 1))
    before, after = name[: found.start()], name[found.end() :]
    folder, slash, last = before.rpartition("/")
    before = folder + slash + _WITH_THE_STEP.sub("", last)
    return Checkpoint(_joined(before, _WITH_THE_STEP.sub("", after)), step)


def _joined(*parts: str) -> str:
    return " ".join(filter(None, (part.strip(_SEPARATORS) for part in parts)))


def curve_of(summary: Summary, lines: TrainingRuns) -> Curve:
    in_a_line = {name for steps in lines.values() for name in steps.values()}
    others = [name for name, result in summary.results.items() if name not in in_a_line and result.is_finished]
    drawn = []
    for training_run, steps in lines.items():
        points = [_point(summary, name, step) for step, name in sorted(steps.items())]
        scored = [point.result for point in points if point.score]
        change = _change(summary, scored[0], scored[-1]) if len(scored) > 1 else None
        drawn.append(CurveLine(name=training_run, points=points, change=change))
    unrelated = unrelated_group(next(iter(summary.results.values())))
    return Curve(
        metric=summary.metric,
        lines=drawn,
        references=[_point(summary, name, None) for name in others],
        unrelated_examples=(unrelated.examples if unrelated else 0) if summary.leakage else None,
        unrelated_groups=unrelated.groups if unrelated else None,
    )


def training_runs(origins: Mapping[str, Origin]) -> TrainingRuns:
    """Sort the results that are named for a step, or lie in a folder that is, into lines."""
    by_name: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name, origin in origins.items():
        if own := read_checkpoint(origin.name):
            by_name[own.training_run].append((own.step, name))
        elif of_folder := read_checkpoint(origin.folder):
            by_name[origin.name].append((of_folder.step, name))
    lines: dict[str, dict[int, str]] = defaultdict(dict)
    for training_run, members in by_name.items():
        folders = [_folder_without_step(origins[name].folder) for _, name in members]
        is_several = _is_several(folders, members, origins)
        for (step, name), folder in zip(members, folders, strict=True):
            steps = lines[_joined(training_run, folder if is_several else "") or _UNNAMED]
            if steps.setdefault(step, name) != name:
                raise InputError(
                    f"--curve: {steps[step]} and {name} are both step {step:,} of one training run; "
                    "name them apart with --name, as in a/checkpoint-20 and b/checkpoint-20"
                )
    return dict(sorted(lines.items()))


def _folder_without_step(folder: str) -> str:
    return checkpoint.training_run if (checkpoint := read_checkpoint(folder)) else folder


def _is_several(folders: Sequence[str], members: Sequence[tuple[int, str]], origins: Mapping[str, Origin]) -> bool:
    """Say whether results of one name come from several training runs.

    They do if a step comes twice, or if their folders are named for steps and differ in more than that.
    """
    if len({step for step, _ in members}) < len(members):
        return True
    return len(set(folders)) > 1 and all(read_checkpoint(origins[name].folder) for _, name in members)


def unrelated_group(result: Result) -> Group | None:
    return result.groups.get("relation", {}).get("unrelated")


def _point(summary: Summary, name: str, step: int | None) -> CurvePoint:
    result = summary.results[name]
    if not result.is_finished:
        return CurvePoint(result=name, step=step, score=None, unrelated=None)
    unrelated = group.metrics.get(summary.metric) if (group := unrelated_group(result)) else None
    return CurvePoint(result=name, step=step, score=result.metrics[summary.metric], unrelated=unrelated)


def _change(summary: Summary, first: str, last: str) -> Margin | None:
    for pair in summary.pairs:
        if {pair.a, pair.b} != {first, last}:
            continue
        margin = Margin(**pair.model_dump(exclude={"a", "b", "adjusted_verdict"}))
        if pair.a == last:
            return margin
        turned = {"value": -margin.value, "low": -margin.high, "high": -margin.low}
        return margin.model_copy(update=turned | {"verdict": _OPPOSITE.get(margin.verdict or "", margin.verdict)})
    return None
