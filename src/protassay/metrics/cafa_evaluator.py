"""`cafa`: every prediction file in a folder against one ground truth."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from protassay.core.errors import InputError, listing
from protassay.core.ontology import GO_ID, Ontology
from protassay.core.progress import notices, say_read
from protassay.core.text import printable
from protassay.formats.cafa import read_predictions, read_term_ids, read_truth, with_scores
from protassay.formats.fasta import matching_key
from protassay.formats.files import write_text
from protassay.formats.grids import as_inert_cell
from protassay.metrics.cafa_table import CafaSettings, cafa_table
from protassay.metrics.propagation import OntologyGraph, TermLevels
from protassay.metrics.thresholds import levels

CafaRow = dict[str, str | float]
_BEST_OF = {"f": max, "f_w": max, "s": min, "f_micro": max, "f_micro_w": max}


@dataclass(frozen=True)
class CafaResult:
    """The evaluator's tables, unrounded."""

    ontology: str
    rows: list[CafaRow]
    """As in `evaluation_all.tsv`."""
    best: dict[str, list[CafaRow]]
    """For each measure, as in `evaluation_best_MEASURE.tsv`."""


class CafaEvaluator:
    def __init__(
        self, ontology: Ontology, graph: OntologyGraph, truth: Path, known: Path | None, settings: CafaSettings
    ) -> None:
        self._ontology, self._graph, self._settings = ontology, graph, settings
        aliases = [(name, term) for name, terms in ontology.alternatives.items() for term in terms]
        self._terms = pl.DataFrame(
            {
                "term": [*ontology.ids, *(name for name, _ in aliases)],
                "number": pl.Series([*range(len(ontology.ids)), *(term for _, term in aliases)], dtype=pl.Int32),
            }
        ).with_columns(namespace=pl.lit(pl.Series(graph.namespaces, dtype=pl.Int32)).gather("number"))
        rows = self._stated(truth, tells_share=True).with_columns(
            protein=(pl.col("target").rank("dense").over("namespace") - 1).cast(pl.Int32), score=1.0
        )
        self._targets = rows.select("target", "namespace", "protein").unique()
        self._names = set(self._targets["target"])
        uses = Counter(map(matching_key, self._names))
        self._by_key = {key: name for name in self._names if uses[key := matching_key(name)] == 1}
        self._truth = {namespace: self._annotations(rows, namespace) for namespace in sorted(set(rows["namespace"]))}
        had = self._known_to_targets(known) if known else rows.clear()
        self._known = {namespace: self._annotations(had, namespace) for namespace in self._truth}

    def _stated(self, path: Path, *, tells_share: bool = False) -> pl.DataFrame:
        lines = list(read_truth(path))
        blocks = list(self._current_rows(iter(lines), path))
        if not sum(map(len, blocks)):
            raise InputError(f"{path}: no line holds a target and then a term of the ontology")
        rows = pl.concat(blocks)
        say_read(
            f"{path}: {len(rows):,} terms of {rows['target'].n_unique():,} targets, from an id and its terms a line"
        )
        if tells_share:
            self._tell_of_newer_terms(pl.concat(lines), path)
        return rows

    def _tell_of_newer_terms(self, lines: pl.DataFrame, path: Path) -> None:
        lines = lines.filter(pl.col("term").str.contains(f"^{GO_ID.pattern}$"))
        if newer := [name for name in lines["term"].unique() if self._ontology.lacks_any([name])]:
            share = lines.filter(pl.col("term").is_in(newer))["target"].n_unique() / lines["target"].n_unique()
            notices.warning(
                "%s: %s of the targets have a term that is newer than release %s. To mend that, give go@current as the "
                "ontology, or go@YYYY-MM-DD for the release of the truth's date.",
                *(path, f"{share:.1%}", self._ontology.release),
            )

    def _known_to_targets(self, path: Path) -> pl.DataFrame:
        rows = self._as_in_truth(self._stated(path)).join(self._targets, on=["target", "namespace"])
        if rows.is_empty():
            notices.warning("%s holds no term of a target in the ground truth, so nothing is left out.", path)
        return rows.with_columns(score=1.0)

    def evaluate(self, path: Path, name: str, max_terms: int | None, executor: Executor) -> Iterator[CafaRow]:
        blocks = [
            self._as_in_truth(with_scores(rows, path))
            .join(self._targets, on=["target", "namespace"])
            .select("namespace", "protein", "number", "score")
            for rows in self._current_rows(read_predictions(path), path)
        ]
        if not sum(map(len, blocks)):
            notices.warning("%s is left out: no line holds a target and a term that the ground truth covers.", path)
            return
        rows = pl.concat(blocks, rechunk=False).filter(pl.col("score") > 0)
        del blocks
        say_read(f"{path}: {len(rows):,} scored terms for the truth's targets, from an id, a term and its score a line")
        for namespace, truth in self._truth.items():
            predicted = self._annotations(rows, namespace, max_terms)
            table = cafa_table(self._graph, truth, predicted, self._known[namespace], self._settings, executor)
            place: CafaRow = {"filename": name, "ns": self._ontology.namespace_names[namespace]}
            for values in zip(*(column.tolist() for column in table.values()), strict=True):
                yield place | dict(zip(table, values, strict=True))
        notices.info("%s is evaluated.", path)

    def _as_in_truth(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Predictions often name a target by its FASTA header, and the truth by its accession."""
        strangers = set(rows["target"].unique()) - self._names
        known = {name: self._by_key[key] for name in strangers if (key := matching_key(name)) in self._by_key}
        return rows.with_columns(pl.col("target").replace(known)) if known else rows

    def _current_rows(self, blocks: Iterator[pl.DataFrame], path: Path) -> Iterator[pl.DataFrame]:
        unknown: set[str] = set()
        for rows in blocks:
            known = rows.join(self._terms, on="term", maintain_order="left")
            others = rows.join(self._terms, on="term", how="anti")["term"]
            unknown.update(others.filter(others.str.contains(r"^\w+:\w+$")).unique())
            yield known
        if unknown:
            notices.warning(
                "%s: %s terms are obsolete or not in release %s, and are left out: %s.",
                *(path, f"{len(unknown):,}", self._ontology.release, listing(sorted(unknown))),
            )

    def _annotations(self, rows: pl.DataFrame, namespace: int, max_terms: int | None = None) -> TermLevels:
        rows = rows.filter(pl.col("namespace") == namespace)
        if max_terms is not None:
            # Of equal scores the more general term stays, so the order of the lines changes nothing.
            rows = rows.group_by("protein", "number").agg(pl.col("score").max())
            rows = rows.sort("protein", "score", "number", descending=[False, True, False])
            rows = rows.filter(pl.int_range(pl.len()).over("protein") < max_terms)
        rows = rows.sort("protein")
        proteins, terms = (rows[column].cast(pl.Int64).to_numpy() for column in ("protein", "number"))
        return TermLevels(proteins, terms, levels(rows["score"].to_numpy(), self._settings.taus))


def terms_of_interest(ontology: Ontology, path: Path) -> NDArray[np.bool_]:
    """Flag the terms that a file lists, under any of their ids. Their ancestors are not implied."""
    listed, flags = read_term_ids(path), np.zeros(len(ontology.ids), bool)
    flags[[ontology.numbers[name] for name in listed if name in ontology.numbers]] = True
    flags[[term for name in listed for term in ontology.alternatives.get(name, ())]] = True
    if not flags.any():
        raise InputError(f"{path}: names no term of the ontology; expected a term on each line")
    return flags


def prediction_files(folder: Path) -> dict[Path, str]:
    """Return each file under a folder with its name in the tables."""
    if not folder.is_dir():
        return {folder: folder.name}
    names = {path: path.relative_to(folder).parts for path in sorted(folder.rglob("*")) if path.is_file()}
    files = {path: "_".join(parts) for path, parts in names.items() if not any(part[0] == "." for part in parts)}
    taken = list(files.values())
    if repeated := [str(path) for path, name in files.items() if taken.count(name) > 1]:
        raise InputError(f"{listing(repeated)} would have one name in the tables; rename one")
    return files


def best_rows(rows: Sequence[CafaRow]) -> dict[str, list[CafaRow]]:
    """Return each curve's best threshold under each measure; of equal ones, the lowest."""
    curves: dict[tuple[str, str], list[CafaRow]] = {}
    for row in rows:
        curves.setdefault((str(row["filename"]), str(row["ns"])), []).append(row)
    return {
        measure: [
            # Sums in another order differ in the last digits, which must not break a tie.
            choose(curve, key=lambda row: np.round(float(row[measure]), 13))
            | {"cov_max": curve[0]["cov_w" if measure.endswith("_w") else "cov"]}
            for _, curve in sorted(curves.items())
        ]
        for measure, choose in _BEST_OF.items()
        if measure in rows[0]
    }


def write_tables(folder: Path, result: CafaResult, step: float) -> None:
    decimals = math.ceil(-math.log10(step)) + 1

    def shown(cell: str | float) -> str:
        return as_inert_cell(printable(cell)) if isinstance(cell, str) else f"{cell:.{decimals}f}"

    tables: Mapping[str, Sequence[CafaRow]] = {"all": result.rows} | {
        f"best_{measure}": rows for measure, rows in result.best.items()
    }
    for name, rows in tables.items():
        lines = [list(rows[0]), *([shown(cell) for cell in row.values()] for row in rows)]
        write_text(folder / f"evaluation_{name}.tsv", "".join("\t".join(line) + "\n" for line in lines))
