"""`protassay eval`."""

from typing import Annotated

from typer import Option

import protassay
from protassay.cli import options
from protassay.cli.console import finish_run, running
from protassay.core import limits


def evaluate(
    data: options.Data,
    out: options.Out,
    model: Annotated[list[str] | None, Option(metavar="SPEC", help="openai:NAME or hf:NAME. Repeatable.")] = None,
    base_url: options.BaseUrl = None,
    prompt: Annotated[
        list[str] | None, Option(metavar="zero-shot|few-shot|rapm", help="How to ask. Repeatable.")
    ] = None,
    rotate: Annotated[bool, Option("--rotate", help="mcq: ask all four rotations of the options.")] = False,
    top_k: options.TopK = limits.DEFAULT_TOP_K,
    alpha: options.Alpha = limits.DEFAULT_ALPHA,
    confidence: options.Confidence = "calibrated",
    train: options.Train = None,
    kb: options.Kb = None,
    embedding: options.Embedding = None,
    max_identity: options.HideFrom = None,
    task: options.Task = None,
    column: options.Columns = None,
    split: options.Split = None,
    aspect: options.Aspect = None,
    context: options.Context = None,
    ontology: options.Ontology = None,
    ia: options.Ia = None,
    entities: options.Entities = None,
    tokenizer: options.Tokenizer = None,
    protocol: options.Protocol = "default",
    limit: options.Limit = None,
    concurrency: options.Concurrency = limits.DEFAULT_CONCURRENCY,
    max_tokens: options.MaxTokens = limits.DEFAULT_MAX_TOKENS,
    timeout: options.Timeout = limits.DEFAULT_TIMEOUT,
    retries: options.Retries = limits.DEFAULT_RETRIES,
    no_baselines: options.NoBaselines = False,
    engine: options.Engine = "builtin",
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score models beside baselines and leakage figures.

    Run it again to resume, to add a model or to raise --limit.

    \b
    Example:
      protassay eval go.parquet --out runs/go --model openai:my-model \\
          --base-url http://localhost:8000/v1
    """
    with running():
        summary = protassay.evaluate(
            data,
            out=out,
            models=model or (),
            base_url=base_url,
            prompts=prompt or "zero-shot",
            rotate=rotate,
            top_k=top_k,
            alpha=alpha,
            confidence=confidence,
            train=train,
            kb=kb,
            embedding=embedding,
            max_identity=max_identity,
            task=task,
            columns=options.column_mapping(column),
            split=split,
            aspect=aspect,
            context=context,
            ontology=ontology,
            ia=ia,
            entities=entities or (),
            tokenizer=tokenizer,
            protocol=protocol,
            limit=limit,
            concurrency=concurrency,
            max_tokens=max_tokens,
            timeout=timeout,
            retries=retries,
            baselines=not no_baselines,
            engine=engine,
            scheduler=scheduler,
            seed=seed,
            threads=threads,
        )
    finish_run(summary, out, as_json=as_json)
