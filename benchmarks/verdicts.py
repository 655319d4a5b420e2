"""How often equal models are told apart, and how often an interval holds the truth, on real families of each task.

Each sample is 40 Pfam families, which protassay is not told. A model knows an example with probability one half, by
a coin for its family, a coin for the row, or either of the two. Where it knows, it answers exactly; else with nothing.

Usage: python -m benchmarks.verdicts OPEN_DATA_DIR [SEED]
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

import protassay
from benchmarks.measure import IS_TRIAL, Targets, sized
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.runs.scoring.resampling import Resampled, Rules
from protassay.runs.scoring.verdicts import pair
from protassay.runs.storage.counts import Counted
from protassay.runs.storage.finished import FinishedRun, read_runs
from protassay.tasks.registry import TASKS, serving_of

FAMILIES, SAMPLES, MODELS = 40, sized(12, 1), sized(50, 4)
MIN_MEMBERS, MAX_MEMBERS = sized(3, 1), 40
SHARES_BY_FAMILY = {"family": 1.0, "half of each": 0.5, "row": 0.0}


def tables(data: Path) -> dict[str, pl.DataFrame]:
    """Return each task's rows, with the Pfam family of each, by its InterPro entry."""
    fragments, residues = (
        pl.read_parquet(data / f"{name}.parquet").rename({"uid": "id"}).with_columns(family="interpro_id")
        for name in ("fragments", "residues")
    )
    family_of = pl.concat(each.select("id", "family") for each in (fragments, residues)).sort("id", "family")
    found = {"mcq": fragments, "label": fragments, "residue": residues}
    for task in ("go", "text"):
        table = pl.read_parquet(data / f"{task}.parquet")
        found[task] = table.with_columns(family="id") if IS_TRIAL else table.join(family_of, on="id")
    return {
        task: table.sort("id", "family").unique("id", keep="first", maintain_order=True)
        for task, table in found.items()
    }


def sample_families(table: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    families = [rows for rows in table.partition_by("family") if len(rows) >= MIN_MEMBERS]
    chosen = (families[at] for at in random.permutation(len(families))[:FAMILIES])
    sizes = random.integers(MIN_MEMBERS, MAX_MEMBERS, FAMILIES)
    parts = (rows[random.permutation(len(rows))[:size]] for rows, size in zip(chosen, sizes, strict=False))
    return pl.concat(parts).with_columns(split=pl.lit("test"))


def as_questions(rows: pl.DataFrame) -> pl.DataFrame:
    options = {"option_a_ipr": pl.col("interpro_id"), "correct_letter": pl.lit("A")}
    options |= {f"option_{letter}_ipr": pl.lit(f"IPR99999{at}") for at, letter in enumerate("bcd")}
    options |= {f"option_{letter}_desc": pl.lit(f"Entry {letter}") for letter in "abcd"}
    return rows.select("id", "seq_fragment", "split", **options)


def scored(task: str, rows: pl.DataFrame, folder: Path) -> FinishedRun:
    """Score exact replies and empty ones, which the models are mixed from."""
    path = folder / "sample.parquet"
    (as_questions(rows) if task == "mcq" else rows.drop("family")).write_parquet(path)
    dataset = Dataset(DataOptions(path, task=task))
    guesser = serving_of(dataset.task).guesser(dataset.examples)
    exact = {example.id: guesser.exact(example) for example in dataset.examples}
    with tempfile.TemporaryDirectory() as out:
        replies = [exact, dict.fromkeys(exact, "")]
        protassay.score(path, replies, task=task, names=["exact", "empty"], baselines=False, out=out)
        return read_runs([Path(out)])[0]


def mixed(run: FinishedRun, knows: np.ndarray) -> Counted:
    exact, empty = run.results["exact"], run.results["empty"]
    flat = (name for name, column in exact.counts.items() if column.ndim == 1)
    return replace(exact, counts={name: np.where(knows, exact.counts[name], empty.counts[name]) for name in flat})


def resampled(run: FinishedRun, models: dict[str, Counted], groups: str) -> Resampled:
    [metric] = (each for each in TASKS[run.summary.task].task.metrics if each.name == run.summary.metric)
    rules = Rules([metric], metric, True, {metric.name: ""}, 0, None)
    by_row = run.examples.with_columns(group="id", group_overlap=None)
    return Resampled(models, rules, run.examples if groups == "group" else by_row, slice(None))


def simulate(run: FinishedRun, families: np.ndarray, by_family: float, random: np.random.Generator) -> dict[str, float]:
    models = {}
    for number in range(MODELS):
        of_family, of_row = random.random(families.max() + 1)[families] < 0.5, random.random(len(families)) < 0.5
        models[str(number)] = mixed(run, np.where(random.random(len(families)) < by_family, of_family, of_row))
    # Half of the true residues and no false ones make an F1 of two thirds.
    metric, figures = run.summary.metric, {}
    truth = 2 / 3 if metric == "residue_f1" else 0.5
    for prefix, groups in (("", "group"), ("by row, ", "id")):
        results = resampled(run, models, groups)
        scores = [results.scores(name)[metric] for name in models]
        pairs = ((str(at), str((at + step) % MODELS)) for at in range(MODELS) for step in (1, 2, 3))
        verdicts = [pair(results, *names).verdict for names in pairs]
        figures[f"{prefix}told apart"] = fmean(verdict != "undecided" for verdict in verdicts)
        figures[f"{prefix}holds the truth"] = fmean(score.low <= truth <= score.high for score in scores)
    return figures


def widening_on_unrelated(fragments: pl.DataFrame, folder: Path, random: np.random.Generator) -> float:
    """Take one fragment of each family."""
    rows = fragments.unique("family", keep="first", maintain_order=True).with_columns(split=pl.lit("test"))
    run = scored("label", rows, folder)
    models = {str(number): mixed(run, random.random(len(rows)) < 0.5) for number in range(MODELS)}
    widths = []
    for results in (resampled(run, models, groups) for groups in ("group", "id")):
        widths.append(fmean(each.high - each.low for name in models for each in results.scores(name).values()))
    print(f"{len(rows)} unrelated fragments make {run.summary.groups} groups")
    return widths[0] / widths[1]


def main(data: Path, folder: Path, seed: int) -> None:
    random, targets, found = np.random.default_rng(seed), Targets(), tables(data)
    for task, table in found.items():
        figures, sizes = defaultdict(lambda: defaultdict(list)), []
        for _ in range(SAMPLES):
            run = scored(task, rows := sample_families(table, random), folder)
            family_of = dict(rows.select("id", "family").rows())
            families = np.unique([family_of[name] for name in run.examples["id"]], return_inverse=True)[1]
            sizes.append((run.summary.examples, run.summary.groups))
            for skill, by_family in SHARES_BY_FAMILY.items():
                for name, figure in simulate(run, families, by_family, random).items():
                    figures[skill][name].append(figure)
        print("{}: on average {:.0f} examples in {:.0f} groups".format(task, *np.mean(sizes, axis=0)))
        for skill, each in figures.items():
            means = {name: fmean(values) for name, values in each.items()}
            print(f"  skill by {skill}:", ", ".join(f"{name} {mean:.3f}" for name, mean in means.items()))
            targets.at_most(f"{task}, {skill}: told apart", means["told apart"], 0.08)
            targets.at_least(f"{task}, {skill}: holds the truth", means["holds the truth"], 0.91)
    targets.at_most("width on unrelated proteins / by row", widening_on_unrelated(found["label"], folder, random), 1.1)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
