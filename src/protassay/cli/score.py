"""`protassay score`."""

from typing import Annotated

from typer import Argument

import protassay
from protassay.cli import options
from protassay.cli.console import finish_run, running


def score(
    data: options.Data,
    replies: Annotated[str, Argument(metavar="REPLIES", help="A table of id and reply, or a CAFA prediction file.")],
    out: options.Out,
    train: options.Train = None,
    kb: options.Kb = None,
    embedding: options.Embedding = None,
    max_identity: options.HideFrom = None,
    task: options.Task = None,
    column: options.Columns = None,
    split: options.Split = None,
    aspect: options.Aspect = None,
    ontology: options.Ontology = None,
    ia: options.Ia = None,
    entities: options.Entities = None,
    tokenizer: options.Tokenizer = None,
    protocol: options.Protocol = "default",
    limit: options.Limit = None,
    no_baselines: options.NoBaselines = False,
    engine: options.Engine = "builtin",
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Grade replies made elsewhere, with no model call.

    \b
    Example:
      protassay score go.parquet replies.jsonl --out runs/mine
    """
    with running():
        summary = protassay.score(
            data,
            replies,
            out=out,
            train=train,
            kb=kb,
            embedding=embedding,
            max_identity=max_identity,
            task=task,
            columns=options.column_mapping(column),
            split=split,
            aspect=aspect,
            ontology=ontology,
            ia=ia,
            entities=entities or (),
            tokenizer=tokenizer,
            protocol=protocol,
            limit=limit,
            baselines=not no_baselines,
            engine=engine,
            scheduler=scheduler,
            seed=seed,
            threads=threads,
        )
    finish_run(summary, out, as_json=as_json)
