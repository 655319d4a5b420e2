"""What a reward pays for replies that need no understanding, row by row and on average."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TypeVar

from protassay.core.example import AnyExample
from protassay.core.progress import begin_stage
from protassay.core.text import positions_by
from protassay.retrieval.evidence.kind import Evidence
from protassay.runs.library import Library
from protassay.tasks.baselines import Baselines
from protassay.tasks.guessing import Guesser
from protassay.tasks.predictor import ListedScores
from protassay.tasks.registry import parts_of, prompts_of, serving_of
from protassay.training.catalogue import Item, Shortcuts

_MAX_GUESSED_ROWS = 1000
_ROWS_TO_CHOOSE_A_CONSTANT = 100
# A long list is slow to grade, so its other spellings are tried on fewer rows.
_MAX_QUICK_LENGTH, _ROWS_TO_RESPELL = 500, 30
# With fewer rows, some constant does well by chance.
_MIN_ROWS_TO_JUDGE_A_GUESS = 20
# An echo takes no learning at all, so less of it is too much.
_NEAR_SHARES = {"echo": 0.25, "constant": 0.5, "shotgun": 0.5, "nearest": 0.5}
_MEANINGS = {
    "echo": "giving the prompt back",
    "constant": "one reply for every protein",
    "shotgun": "naming far too much",
    "nearest": "copying the closest training protein",
}
_GUESSES = ("constant", "shotgun")
_OTHER_PROMPTS = 8
_HARMLESS = 0.01
_Row = TypeVar("_Row")


def evenly(rows: Sequence[_Row], most: int) -> Sequence[_Row]:
    """Return a sample from all over a table, which may be sorted.

    >>> evenly("abcdef", 3)
    ['a', 'c', 'e']
    """
    return rows if len(rows) <= most else [rows[turn * len(rows) // most] for turn in range(most)]


def with_baselines(items: Sequence[Item], reward: str, library: Library | None, *, is_training: bool) -> list[Item]:
    """A test row may find its copy among the training rows, as in `eval`: that is a leak worth seeing."""
    examples = [item.example for item in items]
    found = library.find(examples, as_new=is_training or library.hide_copies) if library else [None] * len(items)
    advance = begin_stage("Grading the shortcuts", len(items))

    def measured(item: Item, lookup_and_evidence: tuple[Baselines, Evidence] | None) -> Item:
        earn, nearest, identity = partial(_earned, reward, item), None, None
        if lookup_and_evidence:
            lookup, evidence = lookup_and_evidence
            copied = lookup.nearest(item.example.question, evidence)
            nearest = earn(copied.reply if isinstance(copied, ListedScores) else str(copied))
            identity = evidence.hits.alignment(0).identity if len(evidence.hits) else None
            item = item._replace(is_looked_up=lookup.answers_from_a_hit(item.example.question, evidence))
        advance(1)
        return item._replace(baselines=Shortcuts(earn(item.prompt), nearest, identity))

    return list(map(measured, items, found))


def echo_is_a_guess(item: Item, items: Sequence[Item], reward: str) -> bool:
    """Say whether other rows' prompts earn as much on this row as its own does, as when all list the classes."""
    others = [other for other in evenly(items, _OTHER_PROMPTS) if other is not item]
    return bool(others) and all(_earned(reward, item, other.prompt) >= item.baselines.echo_reward for other in others)


def measure_shortcuts(items: Sequence[Item], reward: str, guessed_rows: int = _MAX_GUESSED_ROWS) -> dict[str, float]:
    """Return each shortcut's mean reward. The items have their baselines."""
    shortcuts = _guesses(evenly(items, guessed_rows), reward)
    shotguns = {name: shortcuts.pop(name) for name in list(shortcuts) if name.startswith("shotgun")}
    shortcuts |= {"echo": fmean(item.baselines.echo_reward for item in items), **shotguns}
    if any(item.baselines.nearest_reward is not None for item in items):
        shortcuts["nearest"] = fmean(item.baselines.nearest_reward or 0 for item in items)
    return shortcuts


def _guesses(items: Sequence[Item], reward: str) -> dict[str, float]:
    """A model can tell the subtasks apart, so each has guesses of its own."""
    totals: dict[str, float] = {}
    items = evenly(items, _MAX_GUESSED_ROWS)
    for positions in positions_by(item.example.subtask for item in items).values():
        own = [items[at] for at in positions]
        guesser = serving_of(own[0].task).guesser([item.example for item in own])
        constant = _best_constant(guesser, evenly(own, _ROWS_TO_CHOOSE_A_CONSTANT), reward)
        means = _mean_rewards(own, reward, partial(_plain_guesses, guesser, constant))
        is_slow = len(guesser.shotgun(own[0].example)) > _MAX_QUICK_LENGTH
        respelled = evenly(own, math.ceil(_ROWS_TO_RESPELL * len(own) / len(items))) if is_slow else own
        for name, mean in (means | _mean_rewards(respelled, reward, guesser.other_shotguns)).items():
            totals[name] = totals.get(name, 0) + mean * len(own)
    return {name: total / len(items) for name, total in totals.items()}


def _plain_guesses(guesser: Guesser, constant: str, example: AnyExample) -> dict[str, str]:
    return {
        "exact": guesser.exact(example),
        "specific": guesser.specific(example),
        "constant": guesser.said_of(example, constant),
        "shotgun": guesser.shotgun(example),
    }


def _mean_rewards(
    items: Sequence[Item], reward: str, replies_to: Callable[[AnyExample], Mapping[str, str]]
) -> dict[str, float]:
    rewards: dict[str, list[float]] = {}
    for item in items:
        for name, reply in replies_to(item.example).items():
            rewards.setdefault(name, []).append(_earned(reward, item, reply))
    return {name: fmean(each) for name, each in rewards.items()}


def _best_constant(guesser: Guesser, items: Sequence[Item], reward: str) -> str:
    def total(constant: str) -> float:
        return sum(_earned(reward, item, guesser.said_of(item.example, constant)) for item in items)

    return max(dict.fromkeys(guesser.constants()), key=total)


def _earned(reward: str, item: Item, reply: str) -> float:
    return float(serving_of(item.task).reward(reward, reply, item.truth))


def shortcut_warnings(items: Sequence[Item], reward: str, shortcuts: Mapping[str, float]) -> Iterator[str]:
    """Name each shortcut that comes near a right answer, and an option that closes it on these rows."""
    shortcuts = _with_best_shotgun(shortcuts)
    right = min(("exact", "specific"), key=shortcuts.__getitem__)
    of_right = "a right answer" + (" in its most specific terms" if right == "specific" else "")
    near = [name for name in _near(shortcuts) if name not in _GUESSES or len(items) >= _MIN_ROWS_TO_JUDGE_A_GUESS]
    sample = evenly(items, _ROWS_TO_CHOOSE_A_CONSTANT)
    if "echo" in near and all(echo_is_a_guess(item, items, reward) for item in sample):
        near.remove("echo")
    sounder = _sounder_reward(items, reward) if set(near).intersection(_GUESSES) else None
    for name in near:
        if name == "echo":
            advice = _against_echo(evenly(items, _MAX_GUESSED_ROWS), reward)
        elif name == "nearest":
            advice = "Export the harder rows with --max-baseline, or hide close hits with --max-identity."
        elif sounder:
            advice = f"--reward {sounder} closes that."
        else:
            advice = "No other --reward closes that, so balance the answers in the data."
        yield (
            f"The shortcut {name} ({_MEANINGS[name]}) earns {shortcuts[name]:.3f} in {reward}, and {of_right} "
            f"{shortcuts[right]:.3f}. {advice}"
        )


def _with_best_shotgun(shortcuts: Mapping[str, float]) -> dict[str, float]:
    """One warning serves all spellings."""
    return {**shortcuts, "shotgun": max(mean for name, mean in shortcuts.items() if name.startswith("shotgun"))}


def _near(shortcuts: Mapping[str, float]) -> list[str]:
    right = min(shortcuts["exact"], shortcuts["specific"])
    return [name for name, share in _NEAR_SHARES.items() if shortcuts.get(name, 0) > share * right]


def _sounder_reward(items: Sequence[Item], reward: str) -> str | None:
    others = (name for name in items[0].task.rewards if name != reward)
    return next((name for name in others if not _near(_with_best_shotgun(_guesses(items, name)))), None)


def _against_echo(items: Sequence[Item], reward: str) -> str:
    def pays(field: str) -> bool:
        return fmean(_earned(reward, item, str(item.example.question.fields[field])) for item in items) > _HARMLESS

    task = items[0].task
    if items[0].templated:
        return "Leave what gives the answer away out of --template, or drop those rows with export --max-baseline."
    fields = prompts_of(task).context if "context" in parts_of(task).takes else ()
    if telling := list(filter(pays, fields)):
        rest = ",".join(name for name in fields if name not in telling) or "sequence"
        return f"That comes from {' and '.join(telling)}; --context {rest} closes it."
    return "Reword the prompt with --template, or drop those rows with export --max-baseline."
