"""A new study that is declared with the default parts, from its sample sheet to its report."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from faceflow.analysis.builders import (
    build_default_report,
    build_estimator_analysis,
    build_sample_schema,
    build_track_extractor,
)
from faceflow.analysis.dataset import save_clips
from faceflow.analysis.feature_store import collect_recording_features
from faceflow.analysis.results import PredictiveResults
from faceflow.analysis.study import Study, TrackingRequirements
from faceflow.config import ConfigSection
from faceflow.errors import InputError
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.models.estimators import fit_estimator
from faceflow.models.serialization import load_arrays
from faceflow.report.page import render_page
from support.predictive_studies import list_study_recordings, run_predictive_steps

SETTINGS = {"seed": 0, "folds": 3, "permutations": 19}


def compute_channel_means(track):
    return dict(zip(track.channels, track.values.mean(axis=0), strict=True))


def create_classifier():
    return make_pipeline(StandardScaler(), LogisticRegression())


def create_regressor():
    return make_pipeline(StandardScaler(), Ridge())


def declare_study(create_estimator, is_classification):
    return Study(
        name="amusement",
        description="How amused is the subject?",
        config_model=ConfigSection,
        sample_schema=build_sample_schema("amusement", "high", is_classification),
        tracking=TrackingRequirements(measures=("blendshapes",)),
        feature_extractors=(build_track_extractor("means", compute_channel_means),),
        analysis=build_estimator_analysis("amusement", {"linear": create_estimator}, is_classification),
        report=build_default_report("Amusement"),
    )


def write_cohort(directory, targets):
    """Write two exports of each of `targets` for each of 9 subjects. AU12 rises with the target's index."""
    rng = np.random.default_rng(0)
    rows = []
    for subject, level, take in np.ndindex(9, len(targets), 2):
        name = f"p{subject}-{level}-{take}.csv"
        channels = {"AU04": rng.random(10), "AU12": rng.random(10) + 0.5 * level}
        pd.DataFrame({"time": np.arange(10) / 10} | channels).to_csv(directory / name, index=False)
        rows.append({"subject": f"p{subject}", "recording": name, "amusement": targets[level]})
    pd.DataFrame(rows).to_csv(directory / "samples.csv", index=False)
    return directory / "samples.csv"


def run_study(study, sheet_path):
    directory = sheet_path.parent / "results"
    rows = list_study_recordings(study, sheet_path)
    records = {}
    for row in rows:
        record = {"path": row["recording"], "fps": None, "face_id": None}
        records[row["id"]] = study.get_extractor("means").extract(directory / f"work/{row['id']}.h5", record, {})
    save_clips(directory / "features.h5", collect_recording_features(rows, {"means": records}))
    return run_predictive_steps(study, directory, SETTINGS)


@pytest.mark.parametrize(
    ("create_estimator", "targets", "expected_figures"),
    [
        (create_classifier, ["low", "high"], {"methods", "confusion", "accuracy_by_person"}),
        (create_regressor, [0, 5, 10], {"methods", "mae_by_person"}),
    ],
)
def test_default_study_matches_scikit_learn_and_writes_a_report(tmp_path, create_estimator, targets, expected_figures):
    study = declare_study(create_estimator, is_classification=create_estimator is create_classifier)
    job = run_study(study, write_cohort(tmp_path, targets))
    results = PredictiveResults.from_job(job)
    clips = results.clips
    folds = PredefinedSplit(results.folds["fold"])
    expected = cross_val_predict(create_estimator(), clips.get_feature_values("means"), clips.y, cv=folds)
    assert results.outcome.decode_outputs(results.outputs["linear"], clips.classes) == pytest.approx(expected)
    assert results.get_metric(f"gain_over_{results.outcome.constant_method}", "linear")["ci_low"] > 0
    fold_arrays = load_arrays(job.directory / "models/linear_folds.safetensors", "linear/fold1/estimator")
    assert "standardscaler/mean_" in fold_arrays

    study.report.draw_figures(job)
    page = study.report.build_page(job)
    assert {path.stem for path in job.outputs["figures"].glob("*.png")} == expected_figures
    assert "better than chance" in page.finding[1]
    assert render_page(page).count("<img") == len(expected_figures)


@pytest.mark.parametrize("cell", ["", "high"])
def test_score_that_is_not_a_number_is_rejected(tmp_path, cell):
    with pytest.raises(InputError, match="amusement"):
        list_study_recordings(declare_study(create_regressor, False), write_cohort(tmp_path, ["1", cell]))


@pytest.mark.parametrize("names", [[], ["majority"], ["random forest"]])
def test_invalid_method_names_are_rejected(names):
    with pytest.raises(ValueError, match="`estimators` needs"):
        build_estimator_analysis("label", dict.fromkeys(names, create_classifier))


def test_unseeded_estimator_receives_the_study_seed():
    rows = LabeledRows(np.eye(4), np.array([0, 1, 0, 1]), np.arange(4), np.zeros(4))
    model = fit_estimator(lambda: make_pipeline(RandomForestClassifier(2)), class_count=2, seed=7, training=rows)
    assert model.estimator[-1].random_state == 7


def test_training_rows_of_one_class_predict_that_class():
    rows = LabeledRows(np.eye(2), np.array([1, 1]), np.arange(2), np.zeros(2))
    assert fit_estimator(create_classifier, 2, 0, rows).predict(np.eye(2)).tolist() == [[0, 1], [0, 1]]
