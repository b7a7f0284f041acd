"""Fit one method group for one subject, and write its scores and models."""

from pathlib import Path
from typing import Any

from faceflow.models.serialization import save_models
from faceflow.studies.cit.cross_validation import GroupFit, cross_validate_group
from faceflow.studies.cit.fits import NO_FEATURES, save_fit
from faceflow.studies.cit.methods import import_method_group
from faceflow.studies.cit.methods.group import FeatureMatrix
from faceflow.studies.cit.paths import FIT_FILE, MODEL_FILE
from faceflow.studies.cit.subject import SubjectData


def extract_group_features(group_name: str, subject: SubjectData, settings: dict[str, Any]) -> FeatureMatrix:
    """Return the features of `subject` for a method group, or NO_FEATURES if the subject has no folds."""
    if not subject.folds:
        return NO_FEATURES
    return import_method_group(group_name).extract_features(subject, settings)


def fit_method_group(
    group_name: str,
    subject: SubjectData,
    features: FeatureMatrix,
    settings: dict[str, Any],
    directory: Path,
    safe_name: str,
) -> None:
    """Cross-validate a method group on `features`, and write FIT_FILE and MODEL_FILE of `safe_name` in `directory`."""
    fit = GroupFit()
    if subject.folds:
        group = import_method_group(group_name).build_method_group(subject, features, settings)
        fit = cross_validate_group(subject, group)
    save_fit(directory / FIT_FILE.format(group=group_name, subject=safe_name), features, fit.scores)
    model_path = directory / MODEL_FILE.format(group=group_name, subject=safe_name)
    sorted_settings = dict(sorted(settings.items()))  # so that equal settings give equal metadata
    save_models(model_path, fit.models, {"settings": sorted_settings, "channels": subject.channels})
