"""Biomarker discovery: small panels, honest accuracy, locked models.

Names are imported on first use, so that a command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from markersift.errors import ConvergenceError, InputError
from markersift.version import __version__

if TYPE_CHECKING:
    from markersift.api.discovery import compare, demo, discover, evaluate, rank
    from markersift.api.estimators import EnsembleSelector, SVMRFESelector
    from markersift.api.orange_script import mSVM_RFE, test_best_features
    from markersift.api.prediction import predict
    from markersift.api.reporting import load, redraw
    from markersift.api.tables import inspect, read
    from markersift.api.validation import validate
    from markersift.dataset import Dataset
    from markersift.report.result import Result
    from markersift.signature.locked import Signature

_EXPORTS = {
    "api.discovery": ("compare", "demo", "discover", "evaluate", "rank"),
    "api.estimators": ("EnsembleSelector", "SVMRFESelector"),
    "api.orange_script": ("mSVM_RFE", "test_best_features"),
    "api.prediction": ("predict",),
    "api.reporting": ("load", "redraw"),
    "api.tables": ("inspect", "read"),
    "api.validation": ("validate",),
    "dataset": ("Dataset",),
    "report.result": ("Result",),
    "signature.locked": ("Signature",),
}
__all__ = [
    "ConvergenceError",
    "Dataset",
    "EnsembleSelector",
    "InputError",
    "Result",
    "SVMRFESelector",
    "Signature",
    "__version__",
    "compare",
    "demo",
    "discover",
    "evaluate",
    "inspect",
    "load",
    "mSVM_RFE",
    "predict",
    "rank",
    "read",
    "redraw",
    "test_best_features",
    "validate",
]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
