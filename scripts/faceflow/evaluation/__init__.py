"""Data splits, cross-validation, hyperparameter search and metrics, shared by all studies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from faceflow.evaluation.interval_matching import score_intervals

__all__ = ["score_intervals"]


def __getattr__(name: str) -> Any:
    """Import `score_intervals` on first use: it needs pandas and scipy, and most jobs import this package."""
    if name != "score_intervals":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from faceflow.evaluation.interval_matching import score_intervals

    return score_intervals
