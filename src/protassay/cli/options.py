"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from protassay.core.errors import InputError

Data = Annotated[
    str,
    Argument(
        metavar="DATA", help="A table (Parquet, JSON, JSONL, CSV, TSV, xlsx), a folder, or hf://datasets/OWNER/NAME."
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
DataOrFasta = Annotated[str, Argument(metavar="DATA", help="A table or FASTA file, or a folder of them.")]
OutFile = Annotated[Path, Option("--out", metavar="FILE", help="The file to write.")]
Engine = Annotated[str, Option(metavar="builtin|mmseqs|diamond", help="What finds the sequences to align.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers search and embed. Changes no result.")
]
MaxIdentity = Annotated[float, Option(metavar="SHARE", help="Sequences this identical or more are related.")]
# So that a script can pass the same options to every command.
UnusedSeed = Annotated[int, Option("--seed", hidden=True)]
UnusedThreads = Annotated[int | None, Option("--threads", hidden=True)]
Train = Annotated[str | None, Option(metavar="DATA", help="Training rows, if not DATA's own train split.")]
Task = Annotated[str | None, Option(metavar="mcq|text|go", help="The task, if not told from the columns.")]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="NAME=THEIRS", help="Read your column THEIRS as NAME. Repeatable.")
]
Split = Annotated[str | None, Option(metavar="NAME", help="The split to evaluate, if not test.")]
Aspect = Annotated[str | None, Option(metavar="mf|bp|cc", help="go: one aspect instead of all three.")]
Ontology = Annotated[str | None, Option(metavar="OBO", help="A GO release, as a file or URL, if not the bundled one.")]
Ia = Annotated[
    str | None, Option(metavar="FILE", help="go: each term's information accretion, if not from the training rows.")
]
Entities = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="text: more entities, one a line, or InterPro's entry.list. Repeatable."),
]
Tokenizer = Annotated[str | None, Option(metavar="NAME", help="text: a Hugging Face tokenizer for BLEU, if not words.")]
Protocol = Annotated[
    str, Option(metavar="default|bioreason", help="go: bioreason computes Fmax as BioReason-Pro does.")
]
Kb = Annotated[Path | None, Option(metavar="DIR", help="A knowledge base to retrieve from, in place of training rows.")]
Embedding = Annotated[str | None, Option(metavar="MODEL", help="An ESM-2 model or folder: facebook/esm2_t6_8M_UR50D.")]
HideFrom = Annotated[float | None, Option(metavar="SHARE", help="Hide hits that are this identical or more.")]
TopK = Annotated[int, Option(metavar="K", help="RAPM: the annotations in a prompt.")]
Alpha = Annotated[float, Option(metavar="SHARE", help="RAPM: the weight of identity against embedding cosine.")]
Confidence = Annotated[str, Option(metavar="calibrated|paper", help="RAPM: paper has High from 0.9, Medium from 0.6.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The OpenAI-compatible endpoint, if not OPENAI_BASE_URL.")]
Concurrency = Annotated[int, Option(metavar="N", help="Requests in flight.")]
MaxTokens = Annotated[int, Option(metavar="N", help="The longest reply.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="Each request's deadline.")]
Retries = Annotated[int, Option(metavar="N", help="Further tries after a passing fault.")]
Context = Annotated[
    str | None,
    Option(
        metavar="FIELDS",
        help="go: the fields that prompts show: sequence, column names joined by commas, or all. "
        "By default all but protein_function.",
    ),
]
Reward = Annotated[str | None, Option(metavar="NAME", help="go: f1, the published reward, or ontology_f1.")]
Limit = Annotated[int | None, Option(metavar="N", help="Only the first N examples, from each subtask in turn.")]
NoBaselines = Annotated[bool, Option("--no-baselines", help="Skip the baselines and the leakage figures.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds every random choice.")]
Threads = Annotated[int | None, Option(metavar="N", help="Cores for searching; all by default. Changes no result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]


def column_mapping(pairs: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or ():
        name, _, theirs = pair.partition("=")
        if not (name and theirs):
            raise InputError(f'--column is "{pair}"; expected NAME=THEIRS, such as sequence=aa_seq')
        if mapping.setdefault(name := "_".join(name.lower().split()), theirs) != theirs:
            raise InputError(f"--column gives {name} twice, as {mapping[name]} and {theirs}; keep one")
    return mapping
