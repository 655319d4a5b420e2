"""Every option, declared once for Python and the command line. This imports no numerical library, for `--help`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol, TypedDict, runtime_checkable

from protassay.api.declaring import NOT_NEGATIVE, POSITIVE, SHARE, Option, Rule, one_of
from protassay.core import limits
from protassay.core.text import AnyPath
from protassay.models.model import Model


class _Default(str):
    """Reads as its text, and can be told from the same text given on purpose."""


USUAL_PROMPT = _Default("zero-shot")
"""A paper's protocol may put its own prompt in place of this."""


_TWO_OR_MORE = Rule(lambda value: value >= 2, "2 or more")
_TOP_P = Rule(lambda value: 0 < value <= 1, "more than 0, and 1 at most")


@runtime_checkable
class Frame(Protocol):
    """A polars or pandas DataFrame, or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data = AnyPath | Frame
_Seed = Annotated[int, Option("N", "Seeds every random choice.", 0, NOT_NEGATIVE)]
_Scheduler = Annotated[str | None, Option("ADDRESS", "A Dask scheduler whose workers search and embed.")]
_Threads = Annotated[int | None, Option("N", "Cores to use; all by default. Changes no result.", rule=POSITIVE)]
_Train = Annotated[Data | None, Option("DATA", "Training rows, if not DATA's own train split.")]
_Split = Annotated[
    str | None, Option("NAME", "The split to evaluate, if not test; a fold, such as fold2; or folds for each in turn.")
]
_Kb = Annotated[AnyPath | None, Option("DIR", "A knowledge base to retrieve from, in place of training rows.")]
_Aspect = Annotated[str | None, Option("mf|bp|cc", "go: one aspect, not all three.", rule=one_of("mf", "bp", "cc"))]
_Ontology = Annotated[AnyPath | None, Option("OBO", "A file, URL or go@DATE, if not the bundled GO.")]
_Embedding = Annotated[
    str | Path | None, Option("MODEL", "An encoder, such as facebook/esm2_t6_8M_UR50D, or a file of vectors.")
]
_HideFrom = Annotated[float | None, Option("SHARE", "Hide hits that are this identical or more.", rule=SHARE)]
_RelatedFrom = Annotated[
    float, Option("SHARE", "Sequences this identical or more are related.", limits.DEFAULT_IDENTITY, SHARE)
]
_Context = Annotated[
    str | Sequence[str] | None,
    Option(
        "FIELDS",
        "go: what prompts show: sequence (the default), column names joined by commas, standard or all.",
    ),
]
_Group = Annotated[
    str | None, Option("COLUMN|none", "The groups that intervals resample, if not the related examples.")
]
_Limit = Annotated[int | None, Option("N", "Only the first N examples, from each subtask in turn.", rule=POSITIVE)]
_MaxTokens = Annotated[int, Option("N", "The longest reply.", limits.DEFAULT_MAX_TOKENS, POSITIVE)]
_Temperature = Annotated[float, Option("T", "0 always takes the likeliest token.", 0.0, NOT_NEGATIVE)]
_Samples = Annotated[int, Option("N", "How often to ask each example.", 1, POSITIVE)]
_BatchSize = Annotated[int, Option("N", "hf: how many prompts go at once.", limits.DEFAULT_BATCH_SIZE, POSITIVE)]
_Pool = Annotated[AnyPath | None, Option("FILE", "The entries to draw from, if not the fragments' labels.")]


class _Columns(TypedDict, total=False):
    columns: Annotated[
        Mapping[str, str] | None,
        Option("NAME=THEIRS", "Read your column THEIRS as NAME.", flag="--column", repeatable=True),
    ]
    ignored_columns: Annotated[
        str | Sequence[str],
        Option(
            "NAME", "Pass over a column of sequences or of train and test marks.", (), None, "--ignore-column", True
        ),
    ]
    allow_dna: Annotated[bool, Option("", "Read sequences as protein though they look like DNA or RNA.", False)]


class _Table(_Columns, total=False):
    task: Annotated[
        str | None,
        Option("mcq|text|go|label|residue|regression|pair", "The task, if it is not to be told from the columns."),
    ]
    label_columns: Annotated[
        str | Sequence[str] | None, Option("A,B,...", "label: the classes, if each is a column of 0 and 1.")
    ]


class _TableOfIds(_Table, total=False):
    sequences: Annotated[Data | None, Option("FASTA", "The sequences, for a table that has only their ids.")]


class _Structured(TypedDict, total=False):
    structures: Annotated[AnyPath | None, Option("DIR", "PDB or mmCIF files, each named for its row's id.")]


class _Searching(TypedDict, total=False):
    engine: Annotated[str, Option.choice("builtin|mmseqs|diamond", "What finds the sequences to align.")]
    scheduler: _Scheduler
    threads: _Threads


class _Grading(TypedDict, total=False):
    ontology: _Ontology
    ia: Annotated[AnyPath | None, Option("FILE", "go: each term's weight in bits, if not from the training rows.")]
    enzymes: Annotated[
        AnyPath | None, Option("FILE", "label: ENZYME's enzyme.dat, so that a transferred EC number counts.")
    ]
    entities: Annotated[
        AnyPath | Sequence[AnyPath],
        Option("FILE", "text: more entities, one a line, or InterPro's entry.list.", (), repeatable=True),
    ]


class GradeOptions(_Grading, total=False):
    tokenizer: Annotated[str | None, Option("TOKENIZER", "text: a Hugging Face tokenizer for BLEU, if not words.")]
    protocol: Annotated[
        str, Option.choice("default|bioreason|rapm", "A paper's own method: BioReason-Pro's for go, RAPM's for text.")
    ]


class _Calling(TypedDict, total=False):
    concurrency: Annotated[int, Option("N", "How many requests to send at once.", 8, POSITIVE)]
    timeout: Annotated[float, Option("SECONDS", "How long one request may take.", 300.0, POSITIVE)]
    retries: Annotated[
        int,
        Option("N", "How often to retry a timeout or a server error; a rate limit gets 45 s each.", 4, NOT_NEGATIVE),
    ]


class _Judging(_Calling, total=False):
    judge: Annotated[
        str | Model | None, Option("SPEC", "text: a model that grades each reply, openai:NAME or hf:NAME.")
    ]
    judge_base_url: Annotated[str | None, Option("URL", "The judge's endpoint, if not the models'.")]
    judge_max_tokens: Annotated[int, Option("N", "The judge's longest reply.", limits.DEFAULT_MAX_TOKENS, POSITIVE)]


class _Asking(_Calling, total=False):
    base_url: Annotated[str | None, Option("URL", "The OpenAI-compatible endpoint, if not OPENAI_BASE_URL.")]
    max_tokens: _MaxTokens
    top_k: Annotated[int, Option("K", "The most hits that RAPM, a template or a search shows.", 10, POSITIVE)]
    alpha: Annotated[float, Option("SHARE", "RAPM: the weight of identity against embedding cosine.", 0.5, SHARE)]
    confidence: Annotated[str, Option.choice("calibrated|paper", "RAPM: paper has High from 0.9, Medium from 0.6.")]


class _Seeded(TypedDict, total=False):
    seed: _Seed


class _Ranked(_Seeded, total=False):
    metric: Annotated[str | None, Option("NAME", "The metric that ranks, if not the task's first.")]


class _Tools(TypedDict, total=False):
    tools: Annotated[
        str | None, Option("search", "Let the model search the training rows or --kb.", rule=one_of("search"))
    ]
    max_tool_calls: Annotated[int, Option("N", "How often the model may search for one example.", 8, POSITIVE)]


class _Prompted(TypedDict, total=False):
    template: Annotated[AnyPath | None, Option("FILE", "Your own prompt: Jinja over the row's columns and hits.")]
    system: Annotated[str | None, Option("TEXT", "A system message.")]
    context: _Context


class ReportOptions(_Ranked, total=False):
    against: Annotated[str | None, Option("RESULT", "Compare every result with this one, not the best baseline.")]
    formats: Annotated[
        str | Sequence[str],
        Option(
            "html|markdown|latex|csv",
            "Also write the scores as a table.",
            "html",
            one_of("html", "markdown", "latex", "csv"),
            "--format",
            True,
        ),
    ]
    by: Annotated[
        str | Sequence[str],
        Option("BREAKDOWN", "Give the tables by setting, aspect, identity, subtask or the like.", (), repeatable=True),
    ]
    curve: Annotated[bool, Option("", "Draw the score against the step, from names such as checkpoint-20.", False)]
    figures: Annotated[str | None, Option("svg|pdf|png", "Also write figures.", rule=one_of("svg", "pdf", "png"))]


class VerifyOptions(TypedDict, total=False):
    train: Annotated[Data | None, Option("DATA", "The run's --train, if it has moved.")]
    inputs: Annotated[
        AnyPath | Sequence[AnyPath],
        Option(
            "FILE",
            "Another input of the run, if it is neither beside DATA nor where it was.",
            (),
            None,
            "--input",
            True,
        ),
    ]
    threads: _Threads


class DemoOptions(_Seeded, total=False):
    threads: _Threads


class GradedRunOptions(_TableOfIds, _Structured, GradeOptions, _Searching, _Ranked, _Judging, total=False):
    names: Annotated[
        str | Sequence[str], Option("NAME", "Names a result; give one for each, in order.", (), None, "--name", True)
    ]
    train: _Train
    split: _Split
    aspect: _Aspect
    group: _Group
    limit: _Limit
    baselines: Annotated[bool, Option("", "The baselines and the leakage figures.", True)]
    kb: _Kb
    embedding: _Embedding
    max_identity: _HideFrom
    hits: Annotated[
        AnyPath | Sequence[AnyPath],
        Option("FILE", "Another search's hits, in BLAST's 12 columns, as a further baseline.", (), repeatable=True),
    ]
    corpus: Annotated[
        AnyPath | None, Option("FASTA", "What the model was pretrained on; adds a verdict on the examples new to it.")
    ]
    homologs: Annotated[
        AnyPath | None, Option("FILE", "regression: the protein's relatives, as an alignment or a FASTA to search.")
    ]


class ScoreOptions(GradedRunOptions, total=False):
    reply_columns: Annotated[
        str | Sequence[str], Option("NAME", "The column of replies, if not reply.", (), None, "--reply-column", True)
    ]


class EvaluateOptions(_Asking, _Prompted, _Tools, GradedRunOptions, total=False):
    prompts: Annotated[
        str | Sequence[str],
        Option(
            "zero-shot|few-shot|rapm",
            "How to ask; zero-shot by default.",
            USUAL_PROMPT,
            one_of("zero-shot", "few-shot", "rapm"),
            "--prompt",
            True,
        ),
    ]
    temperature: _Temperature
    top_p: Annotated[float | None, Option("P", "Sample from the likeliest tokens up to this share.", rule=_TOP_P)]
    request: Annotated[
        str | Mapping[str, Any] | None, Option("JSON", """More fields for each request, such as '{"seed": 1}'.""")
    ]
    samples: _Samples
    batch_size: _BatchSize
    fresh: Annotated[bool, Option("", "Drop these models' saved replies, and ask again.", False)]
    dry_run: Annotated[bool, Option("", "Send nothing; show the first prompt, the requests and the tokens.", False)]
    probes: Annotated[
        Any,
        Option(
            "EMBEDDINGS",
            "Fit a linear probe and nearest neighbours on a file of vectors, or on a transformers encoder.",
            (),
            flag="--probe",
            repeatable=True,
        ),
    ]
    layer: Annotated[int | None, Option("N", "The encoder's layer to probe, if not its last.")]
    zero_shot: Annotated[
        str | Sequence[str],
        Option("ENCODER", "regression: score variants by a masked encoder's log-odds.", (), repeatable=True),
    ]
    rotate: Annotated[bool, Option("", "mcq: ask every rotation of the options.", False)]


class CurveOptions(_Searching, _Ranked, total=False):
    split: _Split
    limit: _Limit
    group: _Group
    train: _Train
    kb: _Kb
    max_identity: _HideFrom
    max_tokens: _MaxTokens
    temperature: _Temperature
    samples: _Samples
    batch_size: _BatchSize


class AuditOptions(_TableOfIds, _Structured, _Searching, total=False):
    train: _Train
    protocol: Annotated[
        str, Option.choice("default|paper", "paper: label_match by the Prot-Inst-OOD paper's MMseqs2 command.")
    ]
    max_identity: _RelatedFrom
    split: _Split
    aspect: _Aspect
    ontology: _Ontology


class SplitOptions(_TableOfIds, _Structured, _Searching, _Seeded, total=False):
    by: Annotated[str, Option.choice("sequence|structure", "structure also keeps proteins of like shape together.")]
    method: Annotated[
        str,
        Option.choice(
            "graph|purge|paper|position|mutations",
            "graph: relatives stay on one side. purge: keep the test set, drop its training relatives. "
            "paper: MMseqs2 clusters, smallest to test, then purge. "
            "position, mutations: for variants, hold out whole positions or the most mutated.",
        ),
    ]
    max_identity: _RelatedFrom
    test_size: Annotated[float, Option("SHARE", "The test rows' share of all rows.", 0.1, SHARE)]
    validation_size: Annotated[float, Option("SHARE", "The validation rows' share of all rows.", 0, SHARE)]
    folds: Annotated[int | None, Option("K", "Write a fold column for cross-validation, 0 to K-1.", rule=_TWO_OR_MORE)]
    stratify: Annotated[str | None, Option("COLUMN", "Give each side its share of every value in this column.")]
    group: Annotated[str | None, Option("COLUMN", "Keep rows with the same value, such as a gene, on one side.")]


class SearchOptions(_Columns, _Searching, total=False):
    top: Annotated[int, Option("N", "Hits for each query.", 25, POSITIVE)]
    by: Annotated[str, Option.choice("sequence|structure", "structure aligns residues and their 3Di letters at once.")]
    sensitive: Annotated[bool, Option("", "Compare every pair, and report the best targets however weak.", False)]


class DataBuildOptions(_Columns, _Seeded, total=False):
    pairs: Annotated[
        int | None, Option("N", "pair: how many, half of them positive; 20,000 by default.", rule=_TWO_OR_MORE)
    ]
    negatives: Annotated[
        str | None,
        Option(
            "matched|random",
            "pair: by default, negatives have the positives' lengths.",
            rule=one_of("matched", "random"),
        ),
    ]
    since: Annotated[
        Data | Sequence[Data],
        Option("OLD_SOURCE", "Train on what this earlier file knew, and test on what was added.", (), repeatable=True),
    ]
    evidence: Annotated[
        str | None,
        Option(
            "all|experimental|CODES",
            "The evidence to keep. By default experimental for go and with --since, where the sources state evidence.",
        ),
    ]
    labels: Annotated[
        str | None,
        Option("ec|interpro", "label: EC numbers, if there are any, by default.", rule=one_of("ec", "interpro")),
    ]
    binding_gains: Annotated[
        bool,
        Option("", "go: as in LAFA, count a gain of only protein binding if the protein has another function.", False),
    ]
    new_papers: Annotated[
        bool, Option("", "go: keep only the gains that cite a paper newer than any in the --since files.", False)
    ]
    ontology: _Ontology


class KbAddOptions(_Columns, _Searching, total=False):
    embedding: _Embedding
    evidence: Annotated[str, Option("all|experimental|CODES", "The GO evidence to keep, such as IDA,TAS.", "all")]
    split: Annotated[str | None, Option("NAME|all", "The rows to take from a table that has a train split.")]


class KbBuildOptions(KbAddOptions, _Seeded, total=False):
    ontology: _Ontology


_ANNOTATION_FORMATS = ("table", "cafa", "proteins", "gaf", "gene2go", "html")


class AnnotateOptions(_Columns, _Asking, _Searching, total=False):
    format: Annotated[
        str | Sequence[str],
        Option(
            "|".join(_ANNOTATION_FORMATS),
            "table has a row for each finding, and proteins one for each protein.",
            "table",
            one_of(*_ANNOTATION_FORMATS),
            repeatable=True,
        ),
    ]
    taxon: Annotated[
        str | int | None,
        Option("NCBI_ID|NAME|none", "Leave out GO terms that cannot occur in it. By default, each header's OX=."),
    ]
    constraints: Annotated[AnyPath | None, Option("DIR", "GO's taxon files; downloaded once if not given.")]
    min_confidence: Annotated[float | None, Option("P", "The least to list: 0.3, or 0.01 for cafa.", rule=SHARE)]
    exclude_term: Annotated[
        str | Sequence[str] | None,
        Option("GO_ID|NAME|FILE", "Never give this GO term, nor its kinds and parts.", repeatable=True),
    ]
    max_identity: _HideFrom
    embedding: _Embedding


class McqBuildOptions(_Columns, DemoOptions, total=False):
    distractors: Annotated[str, Option.choice("balanced|standard|hard", "standard is the VenusX MCQ construction.")]
    pool: _Pool
    fasta: Annotated[AnyPath | None, Option("FILE", "InterProScan: the proteins that were scanned.")]
    entry_type: Annotated[str | None, Option("TYPE", "InterProScan: such as Domain or Active_site.")]
    drop_unknown: Annotated[bool, Option("", "Leave out labels that the entry list lacks.", False)]
    scheduler: _Scheduler


class McqVerifyOptions(TypedDict, total=False):
    distractors: Annotated[
        str | None,
        Option(
            "standard|balanced|hard", "Its kind, if it has no manifest.", rule=one_of("standard", "balanced", "hard")
        ),
    ]
    pool: _Pool
    threads: _Threads


class _Training(_Table, _Grading, _Prompted, _Searching, total=False):
    reward: Annotated[str | None, Option("NAME", "What an answer earns; by default the metric that ranks the task.")]
    top_k: Annotated[int, Option("K", "The most hits that a template or a search shows.", 10, POSITIVE)]
    train: _Train
    kb: _Kb
    max_identity: _HideFrom
    baselines: Annotated[bool, Option("", "Search, to measure what the nearest neighbour earns.", True)]


class ExportOptions(_Training, total=False):
    aspect: _Aspect
    max_baseline: Annotated[
        float | None,
        Option("SCORE", "Keep the rows on which neither the echo nor the nearest neighbour earns more.", rule=SHARE),
    ]


class ServeOptions(_Training, _Tools, total=False):
    host: Annotated[str, Option("ADDRESS", "Where to listen.", "127.0.0.1")]
    port: Annotated[int, Option("N", "0 takes a free one.", 8080)]
    token: Annotated[str | None, Option("TOKEN", "Require this bearer token; or set PROTASSAY_TOKEN.")]
    max_episodes: Annotated[int, Option("N", "How many episodes may be open at once.", 10_000, POSITIVE)]
    marked: Annotated[bool, Option("", "Ask for a marked answer, and pay only for that.", False)]
