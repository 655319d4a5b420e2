"""`cafa`."""

import numpy as np

from protassay.api.arguments import local, public
from protassay.api.declaring import NOT_NEGATIVE, POSITIVE, one_of, require
from protassay.core.errors import InputError
from protassay.core.parallel import thread_pool
from protassay.core.progress import notices
from protassay.core.text import AnyPath
from protassay.formats.obo import load_ontology, read_accretion
from protassay.formats.outputs import Outputs
from protassay.formats.remote import local_copy
from protassay.metrics.cafa_evaluator import (
    CafaEvaluator,
    CafaResult,
    best_rows,
    prediction_files,
    terms_of_interest,
    write_tables,
)
from protassay.metrics.cafa_table import CafaSettings
from protassay.metrics.propagation import OntologyGraph
from protassay.metrics.thresholds import thresholds

_FINEST_STEP = 1e-5
_TABLES = ("all", "best_f", "best_s", "best_f_micro")
_WEIGHTED_TABLES = ("best_f_w", "best_f_micro_w")


@public
def cafa(
    obo: AnyPath,
    predictions: AnyPath,
    truth: AnyPath,
    *,
    out_dir: AnyPath | None = None,
    ia: AnyPath | None = None,
    no_orphans: bool = False,
    norm: str = "cafa",
    prop: str = "max",
    th_step: float = 0.01,
    max_terms: int | None = None,
    threads: int | None = None,
    known: AnyPath | None = None,
    toi: AnyPath | None = None,
) -> CafaResult:
    """Evaluate a folder of CAFA prediction files, and write the tables if `out_dir` is given: `protassay cafa`.

    `known` holds the terms that the targets already had, which are left out. `toi` lists the only terms that count.
    """
    require("norm", norm, one_of("cafa", "pred", "gt"))
    require("prop", prop, one_of("max", "fill", "fill-stop", "fill-through"))
    require("max_terms", max_terms, POSITIVE)
    require("threads", threads, NOT_NEGATIVE)
    if not _FINEST_STEP <= th_step < 1:
        raise InputError(f"-th_step is {th_step}; expected at least {_FINEST_STEP:.5f} and less than 1")
    files = prediction_files(local(predictions))
    ontology = load_ontology(obo)
    graph = OntologyGraph(ontology)
    weightings = {"": np.where(no_orphans, graph.has_parent, 1.0)}
    if ia:
        weightings["_w"] = np.array(read_accretion(local_copy(ia), ontology.ids))
    if toi:
        of_interest = terms_of_interest(ontology, local_copy(toi))
        weightings = {suffix: weights * of_interest for suffix, weights in weightings.items()}
    if prop == "fill" and (known or toi):
        prop = "fill-through"
        notices.info("With -known or -toi, -prop fill is cafaeval-protea's. For cafaeval 1.3's, give -prop fill-stop.")
    elif prop == "fill":
        prop = "fill-stop"
    settings = CafaSettings(thresholds(th_step), weightings, norm, prop, is_partial=bool(known or toi))
    evaluator = CafaEvaluator(ontology, graph, local(truth), local(known) if known else None, settings)
    if out_dir:
        tables = [local(out_dir) / f"evaluation_{name}.tsv" for name in _TABLES + _WEIGHTED_TABLES * bool(ia)]
        outputs = Outputs("cafa", tables, [obo, truth, ia, known, toi, *files])
    with thread_pool(threads) as executor:
        rows = [row for path, name in files.items() for row in evaluator.evaluate(path, name, max_terms, executor)]
    if not rows:
        raise InputError(f"{predictions}: holds no prediction for the targets in {truth}")
    result = CafaResult(ontology.release, rows, best_rows(rows))
    if out_dir:
        with outputs:
            write_tables(local(out_dir), result, th_step)
    return result
