"""`emotion_report` and `emotion_predict` as a user runs them."""

import re

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from support.cohorts import simulate_emotion_table

CONFIG = {"emotion": {"features": "my table.csv", "predict": "new.csv"}}
UNSAFE_LABELS = {"glad": "=1+1", "mad": "<b>$mad$"}
PREDICTOR_PATH = "results/emotion/models/predictor.safetensors"


def read_result_table(project, name):
    return pd.read_csv(project / "results/emotion" / name, sep="\t")


@pytest.fixture(scope="module")
def table_project(tmp_path_factory, run_workflow):
    """A project that has run both targets on feature tables."""
    project = tmp_path_factory.mktemp("lab")
    simulate_emotion_table().replace(UNSAFE_LABELS).assign(constant=3).to_csv(project / "my table.csv", index=False)
    new_table = simulate_emotion_table(1, subject_count=1, effect=2).assign(constant=3)
    new_table.drop(columns=["subject", "label"]).to_csv(project / "new.csv", index=False)
    process = run_workflow(project, CONFIG, "emotion_report", "emotion_predict")
    assert process.returncode == 0, process.stderr
    return project


@pytest.fixture(scope="module")
def demo_project(tmp_path_factory, run_workflow):
    """A project that has run the smallest demo."""
    project = tmp_path_factory.mktemp("demo")
    process = run_workflow(project, {"emotion": {"demo": {"people": 2, "takes": 1}}}, "emotion_report")
    assert process.returncode == 0, process.stderr
    return project


def test_metrics_match_the_predictions(table_project):
    metrics = read_result_table(table_project, "metrics.tsv")
    predictions = read_result_table(table_project, "predictions.tsv")
    assert (predictions.groupby("subject")["fold"].nunique() == 1).all()
    for method, method_predictions in predictions.groupby("method"):
        truth = method_predictions["label"]
        predicted = method_predictions["predicted"]
        method_metrics = metrics[metrics["method"] == method].set_index(["metric", "subset"]).sort_index()
        accuracy = method_metrics.loc["accuracy", "all"]
        assert accuracy["value"] == pytest.approx((truth == predicted).mean(), abs=1e-5)
        assert accuracy["ci_low"] <= accuracy["value"] <= accuracy["ci_high"]
        assert (accuracy["p_value"] < 0.05) == (method != "majority")
        expected_recalls = recall_score(truth, predicted, average=None)
        assert list(method_metrics.loc["recall", "value"]) == pytest.approx(expected_recalls, abs=1e-5)


def test_labels_are_escaped_and_the_informative_feature_ranks_first(table_project):
    page = (table_project / "results/emotion/report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert str(table_project) not in page
    assert re.search(r">sad</td><td[^>]*>f2 \(\+", page)
    for path in (table_project / "results/emotion").rglob("*.tsv"):
        assert not re.search(r"(^|\t)=", path.read_text(), re.MULTILINE), path
    assert not [log_path for log_path in (table_project / "logs").rglob("*.log") if log_path.read_text()]


def test_new_rows_are_predicted_correctly(table_project):
    predicted = read_result_table(table_project, "new_predictions.tsv")["predicted"]
    assert (predicted == ["'=1+1", "<b>$mad$", "sad"] * 4).mean() > 0.8


def test_changed_setting_reruns_only_its_dependent_rules(table_project, run_workflow):
    def list_scheduled_rules(**overrides):
        config = {"emotion": CONFIG["emotion"] | overrides}
        process = run_workflow(table_project, config, "emotion_report", "emotion_predict", "--dry-run")
        assert process.returncode == 0, process.stderr
        return set(re.findall(r"^rule (\w+):", process.stdout + process.stderr, re.MULTILINE)) - {"emotion_report"}

    report_rules = {"emotion_score", "emotion_draw_figures", "emotion_write_report"}
    fit_rules = {"emotion_assign_folds", "emotion_fit_faceflow", "emotion_fit_baselines", "emotion_fit_paper"}
    assert list_scheduled_rules() == set()
    assert list_scheduled_rules(run_paper=False) == report_rules
    assert list_scheduled_rules(folds=4) == report_rules | fit_rules


def test_feature_table_model_rejects_video_before_tracking(table_project, run_workflow, tmp_path):
    (tmp_path / "a.mp4").touch()
    config = {"model": str(table_project / PREDICTOR_PATH), "predict": "a.mp4"}
    process = run_workflow(tmp_path, {"emotion": config}, "emotion_predict")
    assert process.returncode
    assert "the model learned from a table of features" in process.stderr
    assert "Traceback" not in process.stderr


def test_demo_runs_every_method_and_is_labeled_as_simulated(demo_project):
    results_directory = demo_project / "results/emotion"
    assert read_result_table(demo_project, "metrics.tsv")["method"].nunique() == 9
    assert "Simulated data." in (results_directory / "report.html").read_text(encoding="utf-8")
    assert all(read_result_table(demo_project, path)["simulated"].all() for path in results_directory.rglob("*.tsv"))
    with h5py.File(results_directory / "features.h5") as file:
        histograms = file["measures/histograms/values"][:].reshape(12, 2, 100, 8)
    mean_counts = histograms[:, 0]
    max_counts = histograms[:, 1]
    assert mean_counts.sum(axis=2) == pytest.approx(24 * 32)
    assert (max_counts >= mean_counts).all()


def test_saved_model_predicts_real_clips_and_notes_one_without_a_face(demo_project, run_workflow, shared, tmp_path):
    (tmp_path / "new").mkdir()
    for clip_path in [*shared.glob("data/emotion/crema-d/*/*.flv"), shared / "data/clips/no_face.mp4"]:
        (tmp_path / "new" / clip_path.name).symlink_to(clip_path)
    config = {"model": str(demo_project / PREDICTOR_PATH), "predict": "new"}
    process = run_workflow(tmp_path, {"emotion": config}, "emotion_predict")
    assert "no_face.mp4: no face was found in it" in process.stderr
    table = read_result_table(tmp_path, "new_predictions.tsv").set_index("id")
    assert list(table.index[table["predicted"].isna()]) == ["no_face"]
    assert table.loc["no_face", "note"] == "No face was found in it."
    assert len(table) == 7
    assert table["simulated"].all()


def test_features_are_extracted_from_the_crema_d_layout(run_workflow, shared, face_model, tmp_path):
    config = {
        "emotion": {"samples": str(shared / "data/emotion/crema-d"), "layout": "crema-d", "run_paper": False},
        "faces": {"model": str(face_model)},
    }
    assert "it has 1 usable person" in run_workflow(tmp_path, config, "emotion_report").stderr
    assert not (tmp_path / "results/emotion/tracks").exists()
    assert run_workflow(tmp_path, config, "results/emotion/features.h5").returncode == 0
    with h5py.File(tmp_path / "results/emotion/features.h5") as file:
        summaries = file["measures/summaries"]
        features = pd.DataFrame(summaries["values"][:], file["target"].asstr()[:], summaries["names"].asstr()[:])
    assert np.isfinite(features).all(axis=None)
    assert features["mouthSmileLeft: mean"].idxmax() == "happy"
