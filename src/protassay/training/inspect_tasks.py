"""The Inspect tasks `protassay/go`, `protassay/text` and so on: one for each of ours.

Inspect imports this module whenever it starts, so the rest of protassay is loaded only when a task is made.
"""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ContentReasoning, GenerateConfig, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from protassay.core.limits import DEFAULT_MAX_TOKENS


@task
def go(
    data: str,
    split: str | None = None,
    train: str | None = None,
    reward: str | None = None,
    aspect: str | None = None,
    context: str | list[str] | None = None,
    ontology: str | None = None,
    ia: str | None = None,
) -> Task:
    return _make_task("go", data, split, train, reward, aspect=aspect, context=context, ontology=ontology, ia=ia)


@task
def text(
    data: str,
    split: str | None = None,
    train: str | None = None,
    ontology: str | None = None,
    entities: str | None = None,
    reward: str | None = None,
) -> Task:
    return _make_task("text", data, split, train, reward, ontology=ontology, entities=[entities] if entities else [])


@task
def mcq(data: str, split: str | None = None) -> Task:
    return _make_task("mcq", data, split, None, None)


@task
def label(data: str, split: str | None = None, train: str | None = None, reward: str | None = None) -> Task:
    return _make_task("label", data, split, train, reward)


@task
def residue(data: str, split: str | None = None, reward: str | None = None) -> Task:
    return _make_task("residue", data, split, None, reward)


@task
def regression(data: str, split: str | None = None, train: str | None = None) -> Task:
    return _make_task("regression", data, split, train, None)


@task
def pair(data: str, split: str | None = None) -> Task:
    return _make_task("pair", data, split, None, None)


def _make_task(name: str, data: str, split: str | None, train: str | None, reward: str | None, **options: Any) -> Task:
    from protassay.datasets.dataset import Dataset
    from protassay.datasets.reading import DataOptions
    from protassay.formats.hub import located
    from protassay.tasks.registry import serving_of
    from protassay.tasks.task import TaskOptions, shown_truth
    from protassay.training.grader import choose_reward

    dataset = Dataset(
        DataOptions(located(data), located(train) if train else None, name, split=split), TaskOptions(**options)
    )
    chosen = dataset.task
    metric = choose_reward(chosen, reward)

    @scorer(metrics=[mean(), stderr()], name=metric)
    def graded() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return Score(value=serving_of(chosen).reward(metric, _whole_reply(state.output), target.text))

        return score

    samples = [
        Sample(input=dataset.prompts[example.id], target=shown_truth(chosen.truth(example)), id=example.id)
        for example in dataset.examples
    ]
    return Task(dataset=samples, scorer=graded(), config=GenerateConfig(temperature=0, max_tokens=DEFAULT_MAX_TOKENS))


def _whole_reply(output: ModelOutput) -> str:
    """Put back the `<think>` block that Inspect took out of the reply, but not reasoning that was sent apart."""
    if not output.choices or isinstance(content := output.message.content, str):
        return output.completion
    inline = (part for part in content if isinstance(part, ContentReasoning) and part.internal in (None, "think"))
    return "".join(f"<think>{part.reasoning}</think>" for part in inline) + output.completion
