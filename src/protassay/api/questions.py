"""`mcq build` and `mcq verify`."""

from typing import Unpack

from protassay.api.arguments import local, public, several
from protassay.api.options import McqBuildOptions, McqVerifyOptions
from protassay.core.errors import InputError, listing
from protassay.core.progress import announce
from protassay.core.text import AnyPath, encodable
from protassay.core.version import __version__
from protassay.datasets.fragments import gather_fragments, original_fragments
from protassay.datasets.layouts import missing_columns
from protassay.datasets.reading import Reading
from protassay.datasets.sources import read_source
from protassay.formats.files import file_digest
from protassay.formats.hub import located, pinned
from protassay.formats.outputs import Outputs
from protassay.formats.remote import local_copy
from protassay.formats.stored import files_beside
from protassay.formats.table_output import require_table_name, write_rows
from protassay.tasks.mcq.build import provenance
from protassay.tasks.mcq.build.any_layout import verify_choices
from protassay.tasks.mcq.build.builder import COLUMNS, Builder
from protassay.tasks.mcq.build.fragments import read_pool
from protassay.tasks.mcq.build.interpro import InterPro
from protassay.tasks.mcq.build.provenance import Input, QuestionSet, Recipe
from protassay.tasks.mcq.build.verification import Verification, likely_distractors, verify
from protassay.tasks.mcq.fragments import FragmentTask
from protassay.tasks.mcq.parts import MCQ


@public
def mcq_build(
    fragments: AnyPath,
    *,
    entries: AnyPath,
    tree: AnyPath,
    annotation: str,
    out: AnyPath,
    **options: Unpack[McqBuildOptions],
) -> QuestionSet:
    """Write a four-choice question for each fragment, with a manifest and a card: `protassay mcq build`."""
    distractors, seed, pool = options["distractors"], options["seed"], options["pool"]
    fasta, entry_type, drop_unknown = options["fasta"], options["entry_type"], options["drop_unknown"]
    require_table_name(table := local(out))
    if bool(fasta) != bool(entry_type):
        raise InputError("an InterProScan TSV needs both --fasta and --entry-type")
    recipe = Recipe(
        fragments=str(fragments),
        annotation=encodable(annotation).strip(),
        distractors=distractors,
        seed=seed,
        fasta=str(fasta) if fasta else None,
        entry_type=entry_type,
        columns=dict(options["columns"] or {}),
        drop_unknown=drop_unknown,
        ignored_columns=several(options["ignored_columns"]),
        allow_dna=options["allow_dna"],
    )
    named = {role: source for role, source in {"entries": entries, "tree": tree, "pool": pool}.items() if source}
    files = {role: local_copy(source) for role, source in named.items()}
    known = InterPro.read(files["entries"], files["tree"])
    gathered = gather_fragments(recipe, known)
    labels = read_pool(files["pool"]) if pool else None
    if lacking := [label for label in labels or () if label not in known.names]:
        if not drop_unknown:
            raise InputError(f"{pool}: the entry list lacks {listing(lacking, 30)}; use its release, or --drop-unknown")
        labels = [label for label in labels or () if label in known.names]
    outputs = Outputs("mcq build", [table, *files_beside(table)], [*gathered.files, *files.values()])
    questions = Builder(
        known, recipe.annotation, distractors, labels, seed, options["threads"], options["scheduler"]
    ).build(gathered.fragments)
    inputs = [
        *(("fragments", pinned(file), file) for file in gathered.files),
        *((role, named[role], files[role]) for role in files),
    ]
    made = QuestionSet(
        format=provenance.QUESTIONS_FORMAT,
        version=__version__,
        recipe=recipe,
        inputs=[Input(role=role, name=encodable(str(name)), sha256=file_digest(file)) for role, name, file in inputs],
        pool=labels,
        questions=len(questions),
        labels=len(provenance.tally(questions, "correct_ipr")),
        splits=provenance.tally(questions, "split"),
        distractor_sources=provenance.tally(questions, "distractor_source"),
        dropped=gathered.dropped,
        questions_sha256=provenance.questions_digest(questions),
    )
    with outputs:
        write_rows(table, questions, COLUMNS)
        provenance.write_provenance(table, made)
    if made.dropped:
        announce([f"{sum(made.dropped.values()):,} rows are left out; the entry list lacks {listing(made.dropped)}."])
    return made


@public
def mcq_verify(
    data: AnyPath,
    *,
    entries: AnyPath | None = None,
    tree: AnyPath | None = None,
    **options: Unpack[McqVerifyOptions],
) -> Verification:
    """Check every question, and build the table again if its manifest is beside it: `protassay mcq verify`.

    Only questions about InterPro entries need `entries` and `tree`.
    """
    distractors, pool, threads = options["distractors"], options["pool"], options["threads"]
    path = located(data)
    source = read_source(path, MCQ.forms, Reading(), needs_labels=True)
    if "choices" in source.columns:
        announce((result := verify_choices(source.entries, source.notes)).notes)
        return result
    if not (entries and tree):
        raise InputError(
            f"{path}: questions about InterPro entries are checked against --entries and --tree; give both"
        )
    files = {"entries": local_copy(entries), "tree": local_copy(tree)}
    for table in source.tables:
        if missing := [column for column in COLUMNS if column not in (*table.columns, "split")]:
            raise missing_columns(table, FragmentTask, missing)
    known, manifest, notes = InterPro.read(*files.values()), provenance.read_manifest(path), list(source.notes)
    if manifest:
        builder = Builder(
            known, manifest.recipe.annotation, manifest.recipe.distractors, manifest.pool, manifest.recipe.seed, threads
        )
        changed = (
            each.role for each in manifest.inputs if each.role in files and file_digest(files[each.role]) != each.sha256
        )
        notes += (f"--{role} is not the file that the table was built with." for role in changed)
    else:
        kind = distractors or likely_distractors(source.entries, known)
        builder = Builder(known, "", kind, read_pool(local_copy(pool)) if pool else None)
    result = verify(path, source.entries, builder, manifest, notes, original_fragments(manifest, known))
    announce(result.notes)
    return result
