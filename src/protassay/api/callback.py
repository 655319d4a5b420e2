"""`CurveCallback`: the figures of `report --curve`, logged while a model trains."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from protassay.api.arguments import data_options, local, pick, public, searcher_for, task_options
from protassay.api.declaring import POSITIVE, require
from protassay.api.options import CurveOptions, Data
from protassay.api.provenance import with_provenance
from protassay.api.run_setup import start_run, with_defaults, with_exported_system
from protassay.api.saving import claimed, save_summary
from protassay.core.errors import InputError
from protassay.core.progress import announce
from protassay.core.summary import Summary
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.models.model import CallOptions
from protassay.models.request import read_request
from protassay.models.training_model import TrainingModelClient
from protassay.reports import wording
from protassay.retrieval.rapm import Fusion
from protassay.runs.evaluation import ask_models, assess, plan_jobs
from protassay.runs.inference.prompts import Prompting
from protassay.runs.scoring.baselines import run_baselines
from protassay.runs.scoring.curve import unrelated_group
from protassay.runs.storage.folder import describe_run

_PREFIX = "eval_protassay"


class CurveCallback:
    """Scores a model beside the baselines while TRL or transformers' `Trainer` trains it.

    Add it with `trainer.add_callback(CurveCallback(trainer, data))`. It asks the model about the held-out rows before
    the first step, at each checkpoint and after the last step, and hands the figures to the trainer's loggers.
    `summaries` then has each step's `Summary`, and `runs` the folders to give to `report`.
    """

    @public
    def __init__(
        self,
        trainer: Any,
        data: Data,
        *,
        every: int | None = None,
        out: AnyPath | None = None,
        **options: Unpack[CurveOptions],
    ) -> None:
        """Read the data and work out the baselines, once for all steps.

        `data` is an export's folder, or a table. With `every`, the model is asked at that interval of steps, and not
        at its checkpoints. With `out`, each step is saved as a run in a folder such as `step-20` inside it.
        """
        require("every", every, POSITIVE)
        _require_whole_model(trainer)
        self._trainer, self._every, self._out = trainer, every, None if out is None else local(out)
        self.summaries: dict[int, Summary] = {}
        self.runs: list[Path] = []
        if not trainer.is_world_process_zero():
            return
        self._options = given = with_defaults(**options)
        dataset = Dataset(data_options(data, given), task_options(given))
        # So that the model is asked in the format that it is trained in.
        template_options = getattr(trainer.args, "chat_template_kwargs", None)
        request = read_request({"chat_template_kwargs": template_options} if template_options else None)
        self._calling = with_exported_system(pick(CallOptions, given, request=request), dataset)
        with searcher_for(given) as searcher:
            self._run, _ = start_run(dataset, given, searcher)
            self._baselines = run_baselines(self._run, is_judged=False)
        self._manifest = describe_run(self._run, {})
        if self._out:
            self._manifest = with_provenance(self._manifest, self._run, given, [], [])
        announce([*dataset.notes, *self._baselines.notes])

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self.summaries, self.runs = {}, []
        self._log(state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if control.should_training_stop or (self._every and state.global_step % self._every == 0):
            self._log(state, control)
        else:
            self.on_epoch_end(args, state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        # Before the checkpoint is written, so that its own history has its figures.
        if control.should_save and not self._every:
            self._log(state, control)

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Pass over the other events, as a `TrainerCallback` does. To be one, this would have to import torch."""
        if name.startswith("on_"):
            return lambda *arguments, **others: None
        raise AttributeError(name)

    def _log(self, state: Any, control: Any) -> None:
        from transformers import Trainer

        if not state.is_world_process_zero or state.global_step in self.summaries:
            return
        summary = self.summaries[state.global_step] = self._evaluate(state.global_step)
        # Logging clears this flag, and TRL's own `log` would take the step's training figures away.
        should_log = control.should_log
        Trainer.log(self._trainer, logged_figures(summary))
        control.should_log = should_log

    def _evaluate(self, step: int) -> Summary:
        run, trainer, name = self._run, self._trainer, f"step-{step}"
        model = trainer.accelerator.unwrap_model(trainer.model)
        client = TrainingModelClient(name, model, trainer.processing_class, self._calling)
        way = Prompting(run, "zero-shot", pick(Fusion, self._options))
        jobs = plan_jobs({name: client}, [way], self._options["samples"], self._calling)
        manifest = self._manifest.model_copy(update={"models": {job.name: job.settings for job in jobs}})
        with claimed(self._out and self._out / name, "eval", run.dataset, self._options) as folder:
            answers, manifest = ask_models(run, jobs, manifest, folder, fresh=True)
            summary = assess(run, answers, self._baselines, manifest, folder, None)
            if folder:
                save_summary(summary, run.dataset, answers, folder)
                self.runs.append(folder.path)
        return summary


def _require_whole_model(trainer: Any) -> None:
    if not hasattr(trainer, "add_callback"):
        raise InputError(f"trainer is {type(trainer).__name__}; expected a Trainer of transformers or TRL")
    if trainer.processing_class is None:
        raise InputError("the trainer has no tokenizer; give it one as processing_class")
    plugin = getattr(trainer.accelerator.state, "deepspeed_plugin", None)
    if trainer.is_fsdp_enabled or getattr(plugin, "zero_stage", 0) == 3:
        raise InputError(
            "the model is sharded by FSDP or ZeRO-3, so one process cannot ask it; run `protassay eval` on its "
            "checkpoints instead"
        )


def logged_figures(summary: Summary) -> dict[str, float]:
    """A model with too few finished replies has no score, as in `eval`, but its share of cut-off replies says why."""
    figures = {}
    for name, result in summary.results.items():
        unrelated = unrelated_group(result)
        scopes = {"": (result.metrics, summary.groups)}
        scopes |= {"_unrelated": (unrelated.metrics, unrelated.groups)} if unrelated else {}
        for scope, (metrics, groups) in scopes.items():
            if not (result.is_finished and (score := metrics.get(summary.metric))):
                continue
            key = f"{_PREFIX}/{summary.metric}{scope}"
            if result.kind == "baseline":
                figures[f"{key}/{name}"] = score.value
                continue
            figures[key] = score.value
            if wording.has_interval(score, groups):
                figures |= {f"{key}_low": score.low, f"{key}_high": score.high}
    [model] = summary.models.values()
    for count in ("unparsed", "truncated"):
        figures[f"{_PREFIX}/{count}"] = getattr(model, count) / (summary.examples * model.samples)
    return figures
