"""The targets cit_interview and cit_raters, and the ratings in cit_report's tables."""

import numpy as np
import pandas as pd
import pytest

from faceflow.studies.cit.raters.report import build_raters_section
from faceflow.studies.cit.raters.selection import read_logged_answers
from faceflow.studies.cit.results import CitResults
from support.registrations import CIT_CONFIG, build_registration, save_json


def test_pages_are_added_and_deleted_with_the_registrations(tmp_path, run_workflow):
    page_directory = tmp_path / "results/cit/interview"
    registration_directory = tmp_path / "registrations"
    save_json(registration_directory / "a.json", build_registration("stays"))
    save_json(registration_directory / "b.json", build_registration("withdraws"))
    save_json(registration_directory / "c.json", build_registration("married", changed=["surname"]))
    run = run_workflow(tmp_path, {}, "cit_interview", "--cores", "1")
    assert "married has no page" in run.stdout, run.stderr
    pages = pd.read_csv(page_directory / "participants.tsv", sep="\t").set_index("subject")["page"]
    assert pages.dropna().to_dict() == {"stays": "sub-stays.html", "withdraws": "sub-withdraws.html"}

    (registration_directory / "b.json").unlink()
    (page_directory / "notes.txt").touch()
    assert "write_cit_interview" not in run_workflow(tmp_path, {}, "cit_interview", "--cores", "1").stderr
    file_names = {path.name for path in page_directory.iterdir()}
    assert file_names == {"registration.html", "practice.html", "sub-stays.html", "participants.tsv", "notes.txt"}


@pytest.mark.parametrize(
    ("settings", "expected_reason"),
    [({"registrations": "typo"}, "names no such directory"), ({"repeats": 100}, "cit_report takes at most 2000")],
)
def test_invalid_setting_stops_before_any_page(tmp_path, run_workflow, settings, expected_reason):
    run = run_workflow(tmp_path, {"cit": {"interview": settings}}, "cit_interview")
    assert expected_reason in run.stderr
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "results").exists()


def save_ratings(directory, answers):
    """Write the ratings of two raters, with 0 and 10 errors, and those of a subject who is not in the study."""
    header = {"format": "faceflow-cit-ratings", "format_version": 1, "person": "knows-01"}
    for rater, error_count in (("=1+1", 0), ("b", 10)):
        is_wrong = np.arange(len(answers)) < error_count
        labels = np.where(answers["critical"] ^ is_wrong, "critical", "control")
        judged = dict(zip(answers["clip"], labels, strict=True)) | {"unknown clip": "control"}
        save_json(directory / f"{error_count}.json", header | {"rater": rater, "judged": judged})
    save_json(directory / "other.json", header | {"person": "unlisted", "rater": "b", "judged": {"x": "control"}})


def test_raters_and_classifiers_are_scored_on_the_same_answers(tmp_path, run_workflow):
    config = {"cit": {"demo": {"knowledgeable": 1, "unaware": 0}, "permutations": 99}}
    config["cit"]["raters"] = {"learn_clips": 2, "test_clips": 2}
    run = run_workflow(tmp_path, config, "cit_raters", "--cores", "1")
    assert run.returncode == 0, run.stderr
    results = tmp_path / "results/cit"
    assert '"simulated": true' in (results / "raters/sub-knows-01.html").read_text(encoding="utf-8")
    rows = [{"id": "knows-01", "events": results / "demo/knows-01_events.tsv"}]
    answers = read_logged_answers(rows, CIT_CONFIG["events"])
    answers = answers[answers["question"] == answers["question"][0]]
    save_ratings(tmp_path / "ratings", answers)

    run = run_workflow(tmp_path, config, "results/cit/metrics.tsv", "results/cit/predictions.tsv", "--cores", "1")
    assert run.returncode == 0, run.stderr
    assert "no video of unlisted" in run.stderr
    raters = pd.read_csv(results / "raters.tsv", sep="\t")
    assert raters.query("method == 'human'").set_index("rater")["accuracy"].to_dict() == {"'=1+1": 1, "b": 0.75}

    predictions = pd.read_csv(results / "predictions.tsv", sep="\t")
    predictions = predictions[(predictions["protocol"] == "question_out") & predictions["row"].isin(answers["row"])]
    is_correct = predictions["predicted"] == predictions["critical"]
    expected_accuracies = is_correct.groupby(predictions["method"]).mean().to_dict() | {"human": 0.875}
    metrics = pd.read_csv(results / "metrics.tsv", sep="\t")
    accuracies = metrics.query("subset == 'rated' and metric == 'accuracy'").set_index("method")
    assert accuracies["value"].to_dict() == pytest.approx(expected_accuracies)
    assert set(accuracies["n"]) == {40}
    assert build_raters_section(CitResults(results)).parts[1].rows[0][:2] == ["human raters", "87.5%"]
    assert "2 of 82 ratings are of answers that the events no longer hold." in (results / "left_out.tsv").read_text()
