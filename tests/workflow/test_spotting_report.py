"""The targets `spotting_report` and `ados_report`, end to end."""

import pandas as pd
import pytest

from faceflow.simulation.interview import write_interview_videos
from support.spotting_datasets import BROW_RAISE, write_casme2_dataset, write_samm_dataset

HAAR_CONFIG = {"faces": {"tracker": "haar"}}


def read_result_table(project_directory, relative_path):
    return pd.read_csv(project_directory / "results" / relative_path, sep="\t")


def build_report(run_workflow, project_directory, config, study_name):
    """Run `<study_name>_report` and return its HTML. It must succeed, log no warning and show no absolute path."""
    process = run_workflow(project_directory, config, f"{study_name}_report")
    assert process.returncode == 0, process.stderr
    assert not [log for log in (project_directory / "logs").rglob("*.log") if "Warning" in log.read_text()]
    html = (project_directory / "results" / study_name / "report.html").read_text(encoding="utf-8")
    assert str(project_directory) not in html
    return html


@pytest.fixture(scope="module")
def casme2_project(tmp_path_factory, run_workflow):
    directory = tmp_path_factory.mktemp("casme2")
    dataset_directory = write_casme2_dataset(directory / "set")
    (directory / "set/rawvideo/s15").mkdir(parents=True)
    (directory / "set/rawvideo/s15/15_0101disgustingteeth.avi").touch()
    settings = {"samples": str(dataset_directory), "layout": "casme2-long", "paper": {"epochs": 2}}
    build_report(run_workflow, directory, HAAR_CONFIG | {"spotting": settings}, "spotting")
    return directory


def test_both_spotters_are_scored_on_held_out_casme2_subjects(casme2_project):
    outcomes = read_result_table(casme2_project, "spotting/predictions.tsv").query("method == 'faceflow'")
    assert outcomes[["outcome", "kind"]].to_numpy().tolist() == [["tp", "micro"], ["tp", "macro"]]
    metrics = read_result_table(casme2_project, "spotting/metrics.tsv").query("metric == 'f1'")
    assert set(metrics["subset"]) == {"all", "micro", "macro"}
    assert set(metrics["method"]) == {"faceflow", "paper", "clock"}
    assert (metrics["n"] == 3).all()
    # Each subject has one kind of movement, so the fold that tests one subject is trained only on the other's kind.
    test_fold = read_result_table(casme2_project, "spotting/folds.tsv").query("subject == 's15'")["fold"].iloc[0]
    history = read_result_table(casme2_project, "spotting/training.tsv").query(f"fold == '{test_fold}'")
    assert set(history["network"]) == {"SOFTNet, macro"}
    assert len(list((casme2_project / "results/spotting/elan").glob("*.eaf"))) == 3


def test_elan_file_of_frame_directory_links_rawvideo_if_it_exists(casme2_project):
    directory = casme2_project / "results/spotting/elan"
    assert "rawvideo/s15/15_0101disgustingteeth.avi" in (directory / "15_0101disgustingteeth.eaf").read_text()
    assert "MEDIA_DESCRIPTOR" not in (directory / "16_0101disgustingteeth.eaf").read_text()


def test_saved_softnet_is_applied_to_samm(casme2_project, run_workflow, tmp_path):
    model_path = casme2_project / "results/spotting/models/softnet_all.safetensors"
    settings = {"samples": str(write_samm_dataset(tmp_path / "set")), "layout": "samm-long", "model": str(model_path)}
    html = build_report(run_workflow, tmp_path, HAAR_CONFIG | {"spotting": settings}, "spotting")
    values = read_result_table(tmp_path, "spotting/metrics.tsv").set_index(["subset", "method", "metric"])["value"]
    assert [values["all", "faceflow", outcome] for outcome in ("tp", "fp", "fn")] == [2, 0, 0]
    assert values["all", "paper", "tp"] + values["all", "paper", "fn"] == 2
    assert "this excludes 1 of the workbook" in html
    assert "009_2" in html


def test_real_clips_are_spotted_without_annotations(run_workflow, tmp_path, clips, face_model):
    (tmp_path / "my clips").mkdir()
    for name in ("single_face.mp4", "no_face.mp4", "sorry.mkv"):
        (tmp_path / "my clips" / name).symlink_to(clips / name)
    config = {"faces": {"model": str(face_model)}, "spotting": {"samples": "my clips"}}
    html = build_report(run_workflow, tmp_path, config, "spotting")
    assert "SOFTNet did not run" in html
    assert "No face was found in it" in html
    events = read_result_table(tmp_path, "spotting/events.tsv")
    assert set(events["method"]) == {"faceflow"}
    assert events["apex"].between(events["onset"], events["offset"]).all()


def test_interviews_are_split_into_scenes_and_interviewer_is_ignored(run_workflow, tmp_path):
    """The interviewer has the larger face, and enters before the second scene's movement."""
    late_brow_raise = BROW_RAISE | {"onset": 3}
    movements_by_subject = {"a": [], "b": [BROW_RAISE], "c": [BROW_RAISE, late_brow_raise], "d": [late_brow_raise]}
    plans = {
        subject: {"seconds": 4, "movements": movements, "interviewer_from": 2}
        for subject, movements in movements_by_subject.items()
    }
    write_interview_videos(0, plans, tmp_path / "videos")
    (tmp_path / "scenes.csv").write_text("onset,duration,scene\n0,2,5\n2,2,=6\n")
    sheet = pd.DataFrame({"subject": list(plans), "group": ["TD", "td", "<b>ASD", "<b>ASD"], "events": "scenes.csv"})
    sheet["recording"] = [f"videos/{subject}.mp4" for subject in plans]
    sheet.to_csv(tmp_path / "samples.csv", index=False)
    settings = {"samples": "samples.csv", "permutations": 19, "paper": {"epochs": 1}}
    html = build_report(run_workflow, tmp_path, HAAR_CONFIG | {"ados": settings}, "ados")

    summaries = read_result_table(tmp_path, "ados/people.tsv")
    event_counts = summaries.pivot(index="subset", columns="subject", values="events")
    assert event_counts.loc[["5", "'=6"]].to_numpy().tolist() == [[0, 1, 1, 0], [0, 0, 1, 1]]
    metrics = read_result_table(tmp_path, "ados/metrics.tsv").query("metric == 'accuracy'")
    expected_counts = dict.fromkeys(["faceflow", "length", "majority", "paper", "tracked"], 12)
    assert metrics.groupby("method")["n"].sum().to_dict() == expected_counts
    assert "not a diagnosis" in html
    assert "<b>" not in html
