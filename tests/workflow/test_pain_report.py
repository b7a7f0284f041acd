"""`pain_report` and `pain_predict` as a user runs them."""

import numpy as np
import pandas as pd
import pytest

from faceflow.io.video_reader import VideoReader
from faceflow.simulation.landmarks import build_landmark_table
from faceflow.simulation.warping import build_displacement_field, warp_image
from faceflow.tracking.mesh import MeshModel
from faceflow.tracking.tracker import Tracker
from real_frames import BROW_LANDMARKS, read_rgb_frames
from support.cohorts import simulate_pain_cohort, write_unbc_archive, write_unbc_tables
from support.videos import encode_video

FAST_SETTINGS = {"n_kernels_GMM": 4, "threshold_neutral": 0.5, "thresholds_neutral_to_test": [0.5, 0]}


def read_result_table(project, name):
    return pd.read_csv(project / "results/pain" / name, sep="\t")


def read_mae_by_method(project):
    return read_result_table(project, "metrics.tsv").query("metric == 'mae'").set_index("method")["value"]


def read_report(project):
    return (project / "results/pain/report.html").read_text(encoding="utf-8")


def inject_frown(frames, faces, peak_pixels):
    """Yield `frames` with the brows lowered by up to `peak_pixels` and raised again."""
    offsets = peak_pixels * np.sin(np.linspace(0, np.pi, len(frames))) ** 2
    for frame, face, offset in zip(frames, faces, offsets, strict=True):
        brows = face.measures["landmarks"][BROW_LANDMARKS]
        yield warp_image(frame, build_displacement_field(frame.shape, brows, (0, offset), 12))


def test_both_unbc_layouts_give_the_same_predictions(tmp_path, run_workflow):
    cohort = simulate_pain_cohort(subject_count=3, sequences_per_subject=3, frame_range=(40, 60))
    predictions = {}
    for layout, write_layout in {"archive": write_unbc_archive, "tables": write_unbc_tables}.items():
        project = tmp_path / layout
        write_layout(project / "unbc", *cohort)
        settings = FAST_SETTINGS | {"samples": "unbc", "layout": "unbc", "save_histo_figures": layout == "tables"}
        run = run_workflow(project, {"pain": settings}, "pain_report")
        assert run.returncode == 0, run.stderr
        table = read_result_table(project, "predictions.tsv")
        predictions[layout] = table.set_index(["method", "id"]).sort_index()[["vas", "predicted"]]
    assert predictions["archive"].equals(predictions["tables"])

    project = tmp_path / "tables"
    errors = (predictions["tables"]["vas"] - predictions["tables"]["predicted"]).abs()
    mae = read_mae_by_method(project)
    assert mae.to_dict() == pytest.approx(errors.groupby("method").mean().to_dict(), abs=1e-4)
    paper_mae = pytest.approx(mae["paper"], abs=1e-4)
    assert read_result_table(project, "figures/mae_by_round.tsv")["mae_paper"].mean() == paper_mae
    assert read_result_table(project, "figures/mae_by_threshold.tsv")["mae"].iloc[1] == paper_mae
    for name, matrix_count in {"confusion": 2, "confusion_by_round_paper": 1, "confusion_by_threshold": 2}.items():
        assert read_result_table(project, f"figures/{name}.tsv")["count"].sum() == 9 * matrix_count
    assert len(list(project.glob("results/pain/figures/histograms/*.png"))) == 9


def test_report_names_excluded_recordings_and_warns_about_by_sequence(tmp_path, run_workflow):
    sequences, vas, subjects = simulate_pain_cohort(subject_count=3, sequences_per_subject=3)
    sequences[0] = sequences[0][:1]
    paths = [tmp_path / f"{index}.csv" for index in range(len(sequences))]
    for path, sequence in zip(paths, sequences, strict=True):
        build_landmark_table(sequence).to_csv(path, index=False)
    pd.DataFrame({"subject": subjects, "recording": paths, "vas": vas}).to_csv(tmp_path / "samples.csv", index=False)
    settings = {
        "samples": "samples.csv",
        "predict": "samples.csv",
        "run_paper": False,
        "cross_val_protocol": "Leave-One-Sequence-Out",
    }
    run = run_workflow(tmp_path, {"pain": settings}, "pain_report", "pain_predict")
    assert "0.csv: it has only one frame" in run.stderr
    report = read_report(tmp_path)
    for expected_text in ("1 recording could not be used", "it has only one frame", "on both sides"):
        assert expected_text in report
    assert str(tmp_path) not in report
    assert set(read_result_table(tmp_path, "metrics.tsv")["protocol"]) == {"by_sequence"}
    new_predictions = read_result_table(tmp_path, "new_predictions.tsv").set_index("id").sort_index()
    assert list(new_predictions["predicted"].isna()) == [True] + [False] * 8


def test_demo_is_labeled_as_simulated(tmp_path, run_workflow):
    config = {"pain": {"demo": {"people": 2, "sequences": 3}, "run_paper": False}}
    run = run_workflow(tmp_path, config, "pain_report", "pain_predict")
    assert run.returncode == 0, run.stderr
    assert "Simulated data." in read_report(tmp_path)
    for path in tmp_path.glob("results/pain/**/*.tsv"):
        assert read_result_table(tmp_path, path)["simulated"].all()
    assert len(read_result_table(tmp_path, "new_predictions.tsv")) == 3


def test_frown_injected_into_video_predicts_the_score(tmp_path, run_workflow, shared, face_model):
    video = VideoReader(next(shared.glob("data/emotion/crema-d/*/*NEU*")))
    timeline = video.read_timeline()
    tracked_frames = Tracker(MeshModel(face_model)).track_frames(video.decode_frames(timeline, 0, len(timeline.times)))
    faces = [face for _, face in tracked_frames]
    frames = read_rgb_frames(video.path)
    rows = []
    for subject, start in enumerate((0, 15, 30)):
        take = slice(start, start + 30)
        for vas in (0, 5, 10):
            path = encode_video(tmp_path / f"{subject}-{vas}.mp4", inject_frown(frames[take], faces[take], 0.7 * vas))
            rows.append({"subject": subject, "recording": path.name, "vas": vas})
    pd.DataFrame(rows).to_csv(tmp_path / "samples.csv", index=False)
    config = {"pain": FAST_SETTINGS | {"samples": "samples.csv"}, "faces": {"model": str(face_model)}}

    haar_run = run_workflow(tmp_path, config | {"faces": {"tracker": "haar"}}, "pain_report")
    assert "pain needs landmarks, which faces.tracker haar does not give" in haar_run.stderr
    run = run_workflow(tmp_path, config, "pain_report")
    assert run.returncode == 0, run.stderr
    mae = read_mae_by_method(tmp_path)
    assert mae["faceflow"] < 0.7 * mae["median"]
    assert not (tmp_path / "results/pain/crops").exists()


@pytest.mark.parametrize("settings", [{"fit_by_bic": True}, {"n_kernels_GMM": [4, 8]}, {"threshold_neutral": [0.1]}])
def test_mismatched_kernel_counts_and_thresholds_are_rejected(tmp_path, run_workflow, settings):
    run = run_workflow(tmp_path, {"pain": settings}, "pain_report")
    assert run.returncode
    assert "config: pain." in run.stderr
