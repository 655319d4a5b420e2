"""Does a model understand protein function, or would a sequence search do as well?

Only the names in `__all__`, and `protassay.rewards`, are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from protassay.core.errors import InputError, ModelError, ProtassayError
from protassay.core.version import __version__

__all__ = [
    "AnnotationSummary",
    "Audit",
    "BuiltTable",
    "CafaResult",
    "CheckedRun",
    "CurveCallback",
    "DryRun",
    "Exported",
    "Fetched",
    "InputError",
    "KbInfo",
    "Model",
    "ModelError",
    "Overview",
    "Predictor",
    "ProtassayError",
    "QuestionSet",
    "SearchSummary",
    "Served",
    "SplitSummary",
    "Summary",
    "Verification",
    "__version__",
    "annotate",
    "audit",
    "cafa",
    "data_build",
    "data_fetch",
    "demo",
    "evaluate",
    "export",
    "grade",
    "kb_add",
    "kb_build",
    "kb_info",
    "mcq_build",
    "mcq_verify",
    "report",
    "score",
    "search_sequences",
    "serve",
    "split",
    "verify",
]

if TYPE_CHECKING:
    from protassay.api.annotating import AnnotationSummary, annotate
    from protassay.api.auditing import audit
    from protassay.api.building import data_build
    from protassay.api.cafa_evaluation import cafa
    from protassay.api.callback import CurveCallback
    from protassay.api.evaluating import demo, evaluate, grade, score
    from protassay.api.fetching import Fetched, data_fetch
    from protassay.api.knowledge import kb_add, kb_build, kb_info
    from protassay.api.questions import mcq_build, mcq_verify
    from protassay.api.reporting import report
    from protassay.api.searching import SearchSummary, search_sequences
    from protassay.api.splitting import split
    from protassay.api.training import export, serve
    from protassay.api.verifying import verify
    from protassay.core.summary import DryRun, Overview, Summary
    from protassay.datasets.audit import Audit
    from protassay.datasets.building.manifest import BuiltTable
    from protassay.datasets.splits.output import SplitSummary
    from protassay.metrics.cafa_evaluator import CafaResult
    from protassay.models.model import Model
    from protassay.retrieval.kb.store import KbInfo
    from protassay.runs.checking.findings import CheckedRun
    from protassay.tasks.mcq.build.provenance import QuestionSet
    from protassay.tasks.mcq.build.verification import Verification
    from protassay.tasks.predictor import Predictor
    from protassay.training.exporting import Exported
    from protassay.training.serving import Served
else:
    _NAMES = {
        "protassay.api.annotating": "AnnotationSummary annotate",
        "protassay.api.building": "data_build",
        "protassay.api.cafa_evaluation": "cafa",
        "protassay.api.callback": "CurveCallback",
        "protassay.api.evaluating": "demo evaluate grade score",
        "protassay.api.fetching": "Fetched data_fetch",
        "protassay.api.knowledge": "kb_add kb_build kb_info",
        "protassay.api.auditing": "audit",
        "protassay.api.splitting": "split",
        "protassay.api.questions": "mcq_build mcq_verify",
        "protassay.api.reporting": "report",
        "protassay.api.searching": "SearchSummary search_sequences",
        "protassay.api.training": "export serve",
        "protassay.api.verifying": "verify",
        "protassay.runs.checking.findings": "CheckedRun",
        "protassay.core.summary": "DryRun Overview Summary",
        "protassay.datasets.audit": "Audit",
        "protassay.datasets.building.manifest": "BuiltTable",
        "protassay.tasks.mcq.build.provenance": "QuestionSet",
        "protassay.tasks.mcq.build.verification": "Verification",
        "protassay.datasets.splits.output": "SplitSummary",
        "protassay.metrics.cafa_evaluator": "CafaResult",
        "protassay.models.model": "Model",
        "protassay.retrieval.kb.store": "KbInfo",
        "protassay.tasks.predictor": "Predictor",
        "protassay.training.exporting": "Exported",
        "protassay.training.serving": "Served",
    }

    # On first use, so that each command loads only what it needs, and `--help` no numerical library.
    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names.split():
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'protassay' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
