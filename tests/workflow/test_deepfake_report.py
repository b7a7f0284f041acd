"""`deepfake_report` and `deepfake_predict` as a user runs them, on mock data sets made from the real clips."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deepfake_cohort import cut_subject_takes
from faceflow.simulation.drawn_face import write_video
from faceflow.simulation.manipulations import POSITION_JITTER, apply_manipulation
from support.deepfake_datasets import write_deepfake_dataset


def read_result_table(project, name):
    return pd.read_csv(project / "results/deepfake" / f"{name}.tsv", sep="\t")


def read_report(project):
    return (project / "results/deepfake/report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def write_take(shared, face_model):
    """A function that writes a real or a fake video of one of four subjects, who are numbered from 1."""
    takes = [next(cut_subject_takes(shared / "data", face_model, name)) for name in ("actor", "man", "small", "beard")]

    def write_subject_video(path, subject, is_fake, fps=30, seed=0):
        frames, rois = takes[subject - 1]
        if is_fake:
            frames = apply_manipulation(POSITION_JITTER, frames, rois, np.random.default_rng(seed))
        write_video(path, frames, fps)

    return write_subject_video


@pytest.fixture(scope="module")
def run_deepfake(run_workflow, face_model):
    """A function that builds `target` with the `deepfake` section `settings`, and asserts that it succeeds."""

    def run_target(project, settings, target):
        run = run_workflow(project, {"faces": {"model": str(face_model)}, "deepfake": settings}, target)
        assert run.returncode == 0, run.stderr

    return run_target


@pytest.fixture(scope="module")
def celeb_df_project(tmp_path_factory, run_deepfake, write_take, clips):
    """A finished report on a mock Celeb-DF, with one video without a face and one fake that spans two folds."""
    project = tmp_path_factory.mktemp("celeb")
    youtube_directory = write_deepfake_dataset(project / "set", "celeb-df", write_take) / "YouTube-real"
    youtube_directory.mkdir()
    (youtube_directory / "00001.mp4").symlink_to(clips / "no_face.mp4")
    write_take(project / "set/Celeb-synthesis/id2_id3_0000.mp4", 2, True, seed=1)
    paper_settings = {"size": 8, "epochs": 2, "hidden": [8, 16], "learning_rate": 0.001}
    settings = {"samples": "set", "layout": "celeb-df", "folds": 2, "paper": paper_settings}
    run_deepfake(project, settings, "deepfake_report")
    return project


def test_celeb_df_is_scored_by_subject_and_on_its_official_split(celeb_df_project):
    predictions = read_result_table(celeb_df_project, "predictions").groupby(["protocol", "method"])
    aucs = read_result_table(celeb_df_project, "metrics").query("metric == 'auc'")
    assert predictions.size().tolist() == [8] * 3 + [2] * 3
    for auc in aucs.itertuples():
        rows = predictions.get_group((auc.protocol, auc.method))
        assert auc.value == pytest.approx(roc_auc_score(rows["label"] == "fake", rows["score"]), abs=1e-5)
    assert (aucs.query("method == 'faceflow'")["value"] > 0.9).all()
    assert list(read_result_table(celeb_df_project, "left_out")["id"]) == ["00001", "id2_id3_0000"]
    assert read_result_table(celeb_df_project, "grid").groupby("fold")["chosen"].sum().tolist() == [1, 1, 1]
    report = read_report(celeb_df_project)
    for text in ("leaves 1 video untested", "1 video could not be used", "flatters every method", "8 x 8 (published"):
        assert text in report
    assert "Warning." not in report


def test_report_warns_if_fakes_are_encoded_differently(run_deepfake, tmp_path, write_take):
    def write_take_with_label_rate(path, subject, is_fake):
        write_take(path, subject, is_fake, fps=24 if is_fake else 30)

    write_deepfake_dataset(tmp_path / "set", "faceforensics", write_take_with_label_rate)
    run_deepfake(tmp_path, {"samples": "set", "layout": "faceforensics", "run_paper": False}, "deepfake_report")
    report = read_report(tmp_path)
    assert report.index("duration wins") < report.index('class="finding"')
    subsets = read_result_table(tmp_path, "metrics").groupby("protocol")["subset"].agg(set)
    assert subsets["by_subject"] == subsets["unseen_manipulation"] | {"all"} == {"Deepfakes", "Face2Face", "all"}


def test_saved_model_scores_new_videos_and_gives_no_verdict_on_unusable_ones(
    celeb_df_project, run_deepfake, tmp_path, write_take, clips
):
    write_take(tmp_path / "fake.mp4", 2, True)
    labels = {
        "fake.mp4": "fake",
        clips / "single_face.mp4": "real",
        clips / "test_format_2sec.mp4": "",
        clips / "no_face.mp4": "real",
    }
    pd.DataFrame(labels.items(), columns=["recording", "label"]).to_csv(tmp_path / "new.csv", index=False)
    model_path = celeb_df_project / "results/deepfake/models/predictor.safetensors"
    run_deepfake(tmp_path, {"model": str(model_path), "predict": "new.csv"}, "deepfake_predict")
    predictions = read_result_table(tmp_path, "new_predictions").set_index("id")
    assert predictions["predicted"].dropna().to_dict() == {"fake": "fake", "single_face": "real"}
    assert "too short" in predictions.at["test_format_2sec", "note"]
    assert set(read_result_table(tmp_path, "new_timeline")["id"]) == {"fake", "single_face"}
    aucs = read_result_table(tmp_path, "new_metrics").query("metric == 'auc'")
    assert aucs[["value", "n"]].to_numpy().tolist() == [[1, 2]]
