"""Patchwright's Python API. Names load on first use, so importing this costs nothing and never loads torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from patchwright.gis_variables import drop_stale_variables

if TYPE_CHECKING:
    from patchwright.augment.spec import AugmentSpec as AugmentSpec
    from patchwright.augment.standalone import cp2m as cp2m
    from patchwright.backups import back_up as back_up
    from patchwright.backups import list_backups as list_backups
    from patchwright.backups import restore_backup as restore_backup
    from patchwright.checks import check_labels as check_labels
    from patchwright.checks import fix_findings as fix_findings
    from patchwright.comparing.comparison import find_comparison as find_comparison
    from patchwright.comparing.comparison import list_comparisons as list_comparisons
    from patchwright.comparing.queue import compare as compare
    from patchwright.comparing.queue import resume_comparison as resume_comparison
    from patchwright.comparing.report import save_report as save_report
    from patchwright.comparing.spec import CompareSpec as CompareSpec
    from patchwright.comparing.summary import summarise as summarise
    from patchwright.comparing.variants import variant as variant
    from patchwright.comparing.variants import vary as vary
    from patchwright.demo.project import create_demo as create_demo
    from patchwright.errors import Cancelled as Cancelled
    from patchwright.errors import PatchwrightError as PatchwrightError
    from patchwright.export.label_layer import export_labels as export_labels
    from patchwright.export.patches import export_patches as export_patches
    from patchwright.export.plan_layers import export_plan as export_plan
    from patchwright.export.spec import ExportSpec as ExportSpec
    from patchwright.learning.dataset import PatchDataset as PatchDataset
    from patchwright.learning.doctor import diagnose as diagnose
    from patchwright.learning.onnx_file import export_onnx as export_onnx
    from patchwright.learning.predicting import predict as predict
    from patchwright.learning.predicting import predict_scenes as predict_scenes
    from patchwright.learning.runs import find_run as find_run
    from patchwright.learning.runs import list_runs as list_runs
    from patchwright.learning.spec import TrainSpec as TrainSpec
    from patchwright.learning.training import resume_training as resume_training
    from patchwright.learning.training import train as train
    from patchwright.patches import PatchReader as PatchReader
    from patchwright.prediction.spec import PredictSpec as PredictSpec
    from patchwright.prediction.stored import save_predictions as save_predictions
    from patchwright.presets import with_preset as with_preset
    from patchwright.project import Project as Project
    from patchwright.review.finding import find_proposals as find_proposals
    from patchwright.review.finding import stored_queue as stored_queue
    from patchwright.sampling.choices import assign_split as assign_split
    from patchwright.sampling.choices import veto_background as veto_background
    from patchwright.sampling.comparison import compare_strategies as compare_strategies
    from patchwright.sampling.notices import plan_notices as plan_notices
    from patchwright.sampling.plan import PatchPlan as PatchPlan
    from patchwright.sampling.planner import plan_patches as plan_patches
    from patchwright.sampling.spec import SamplingSpec as SamplingSpec
    from patchwright.sampling.standalone import sample_windows as sample_windows
    from patchwright.sampling.suggest import suggest_sizes as suggest_sizes
    from patchwright.settings import Settings as Settings

_MODULES = {
    "AugmentSpec": "augment.spec",
    "Cancelled": "errors",
    "CompareSpec": "comparing.spec",
    "ExportSpec": "export.spec",
    "PatchDataset": "learning.dataset",
    "PatchPlan": "sampling.plan",
    "PatchReader": "patches",
    "PatchwrightError": "errors",
    "PredictSpec": "prediction.spec",
    "Project": "project",
    "SamplingSpec": "sampling.spec",
    "Settings": "settings",
    "TrainSpec": "learning.spec",
    "assign_split": "sampling.choices",
    "back_up": "backups",
    "check_labels": "checks",
    "compare": "comparing.queue",
    "compare_strategies": "sampling.comparison",
    "cp2m": "augment.standalone",
    "create_demo": "demo.project",
    "diagnose": "learning.doctor",
    "export_labels": "export.label_layer",
    "export_onnx": "learning.onnx_file",
    "export_patches": "export.patches",
    "export_plan": "export.plan_layers",
    "find_comparison": "comparing.comparison",
    "find_proposals": "review.finding",
    "find_run": "learning.runs",
    "fix_findings": "checks",
    "list_backups": "backups",
    "list_comparisons": "comparing.comparison",
    "list_runs": "learning.runs",
    "plan_notices": "sampling.notices",
    "plan_patches": "sampling.planner",
    "predict": "learning.predicting",
    "predict_scenes": "learning.predicting",
    "restore_backup": "backups",
    "resume_comparison": "comparing.queue",
    "resume_training": "learning.training",
    "sample_windows": "sampling.standalone",
    "save_predictions": "prediction.stored",
    "save_report": "comparing.report",
    "stored_queue": "review.finding",
    "suggest_sizes": "sampling.suggest",
    "summarise": "comparing.summary",
    "train": "learning.training",
    "variant": "comparing.variants",
    "vary": "comparing.variants",
    "veto_background": "sampling.choices",
    "with_preset": "presets",
}

drop_stale_variables()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'patchwright' has no attribute '{name}'")
    return getattr(import_module(f"patchwright.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
