"""`eval`: ask the models for what the folder lacks, then assess."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain

from protassay.core.errors import InputError
from protassay.core.progress import notices
from protassay.knowledge.fusion import Fusion
from protassay.models.model import Client
from protassay.predictors.prompts import write_prompts
from protassay.runs.assessment import assess
from protassay.runs.consultation import Consultation
from protassay.runs.folder import RunFolder
from protassay.runs.journal import NOT_ASKED, Journal, Reply, commonest_failure
from protassay.runs.manifest import Manifest, Settings, continued, refusal, write_manifest
from protassay.runs.rotation import TURNS, asked_id, rotated
from protassay.runs.runner import Job, ask_models
from protassay.runs.summary import Summary
from protassay.tasks.mcq import McqTask


def plan_jobs(clients: Sequence[Client], styles: Sequence[str], consulted: Consultation, fusion: Fusion) -> list[Job]:
    """Return a job for each model and style of prompt; those that need no search come first."""
    access = consulted.access
    jobs = []
    for style in styles:
        settings: Settings = {}
        if style != "zero-shot":
            if not consulted.libraries:
                raise InputError(f"--prompt {style} needs training rows; give some with --train or --kb")
            settings = {
                "reference": consulted.digest,
                "reference_is": "a knowledge base" if consulted.options.kb else "training rows",
                "seed": access.seed,
                "max_identity": "none" if access.max_identity is None else access.max_identity,
            }
        if style == "rapm":
            settings = {
                **settings,
                "top_k": fusion.top_k,
                "alpha": fusion.alpha,
                "engine": access.searcher.engine_name,
                "confidence": "calibrated" if fusion.calibrated else "paper",
                "embedding": access.embedder.fingerprint if access.embedder else "none",
            }
        prompts = cache(partial(_prompts, style, consulted, fusion))
        for client in clients:
            name = client.name if style == "zero-shot" else f"{client.name}+{style}"
            jobs.append(Job(name, client, {**client.settings, **settings}, prompts, is_slow=style != "zero-shot"))
    return sorted(jobs, key=lambda job: job.is_slow)


def _turns(consulted: Consultation) -> range:
    task = consulted.dataset.task
    return range(TURNS if isinstance(task, McqTask) and task.rotates else 1)


def _prompts(style: str, consulted: Consultation, fusion: Fusion) -> dict[str, str]:
    prompts: dict[str, str] = {}
    for turn in _turns(consulted):
        examples = [rotated(example, turn) for example in consulted.examples]
        written = write_prompts(
            style, consulted.dataset.task, examples, consulted.libraries, fusion, consulted.entry_names
        )
        prompts |= {asked_id(example_id, turn): prompt for example_id, prompt in written.items()}
    return prompts


def run_evaluation(consulted: Consultation, jobs: Sequence[Job], manifest: Manifest, folder: RunFolder) -> Summary:
    asked = [[asked_id(example.id, turn) for turn in _turns(consulted)] for example in consulted.examples]
    earlier = folder.earlier_run("eval")
    journal = Journal(folder.replies)
    answers = journal.answers()
    # A first try that got nowhere, such as one with a mistyped URL, binds nothing.
    if earlier and (answers or folder.summary.exists()):
        manifest = continued(earlier, manifest, {reply.model for reply in answers}, folder.path)
        within = {asked_id(example.id, turn) for example in consulted.examples for turn in range(TURNS)}
        if any(reply.id not in within for reply in answers):
            raise refusal(folder.path, f"limit was lowered from {earlier.limit or 'all'} to {manifest.limit}")
    write_manifest(folder.manifest, manifest)
    # Models go before the baselines, so that a bad key shows within seconds.
    with journal:
        ask_models(jobs, list(chain.from_iterable(asked)), journal)
    named = {job.name for job in jobs}
    replies = {}
    for model in manifest.models:
        if model in named or all(journal.get(model, key) for keys in asked for key in keys):
            cause = commonest_failure(filter(None, (journal.get(model, key) for keys in asked for key in keys)))
            not_asked = partial(Reply, model=model, reply=None, error=f"{NOT_ASKED}{cause}")
            replies[model] = [[journal.get(model, key) or not_asked(id=key) for key in keys] for keys in asked]
        else:
            notices.warning("%s has not been asked every example and is left out; name it to finish it.", model)
    return assess(consulted, replies, manifest, folder)
