"""The registry of method groups. A group is the methods that share one matrix of features.

Planning imports this module, and a job imports only the group that it fits, so the groups are imported lazily.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from faceflow.studies.cit.methods.group import FeatureMatrix, MethodGroup
    from faceflow.studies.cit.subject import SubjectData


class MethodGroupModule(Protocol):
    """The functions of a group's module. `settings` is the group's config section, with `seed`."""

    def extract_features(self, subject: SubjectData, settings: dict[str, Any]) -> FeatureMatrix:
        """Compute the features of every answer, without labels."""

    def build_method_group(
        self, subject: SubjectData, features: FeatureMatrix, settings: dict[str, Any]
    ) -> MethodGroup:
        """Return the encoder and the methods that learn from `features`. This reads no frame of `subject`."""


def _import_faceflow() -> MethodGroupModule:
    from faceflow.studies.cit.methods import faceflow

    return faceflow


def _import_paper() -> MethodGroupModule:
    from faceflow.studies.cit.methods import paper

    return paper


def _import_baselines() -> MethodGroupModule:
    from faceflow.studies.cit.methods import baselines

    return baselines


# The keys are stored: they name directories, groups in features.h5 and a bundle's steps.
_IMPORTERS: dict[str, Callable[[], MethodGroupModule]] = {
    "faceflow": _import_faceflow,
    "paper": _import_paper,
    "baselines": _import_baselines,
}
METHOD_GROUP_NAMES = tuple(_IMPORTERS)


def import_method_group(group_name: str) -> MethodGroupModule:
    """Return the module of one of METHOD_GROUP_NAMES."""
    return _IMPORTERS[group_name]()


def prepare_method_group(group_name: str, subject: SubjectData, settings: dict[str, Any]) -> MethodGroup:
    """Extract the features of `subject` for one of METHOD_GROUP_NAMES, and return them with the group's methods."""
    module = import_method_group(group_name)
    return module.build_method_group(subject, module.extract_features(subject, settings), settings)
