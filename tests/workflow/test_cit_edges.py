"""The CIT demo, and runs that cannot give a complete result."""

from dataclasses import replace

import pandas as pd
import pytest

from support.interviews import SHORT_DESIGN, simulate_interview, write_interview


def test_every_demo_table_and_figure_is_labelled_as_simulated(tmp_path, run_workflow):
    run = run_workflow(tmp_path, {"cit": {"demo": {"knowledgeable": 1, "unaware": 0}}})
    assert run.returncode == 0, run.stderr
    results_directory = tmp_path / "results" / "cit"
    assert pd.read_csv(results_directory / "decisions.tsv", sep="\t")["detected"].tolist() == [True]
    for path in results_directory.rglob("*.tsv"):
        assert pd.read_csv(path, sep="\t")["simulated"].all(), path
    page = (results_directory / "report.html").read_text(encoding="utf-8")
    assert page.count("caption>Simulated data.") == page.count("<table>") + page.count("<figure>") > 10


def test_report_states_that_no_subject_can_be_analysed(tmp_path, run_workflow):
    write_interview(tmp_path, "a", *simulate_interview(0, replace(SHORT_DESIGN, questions=("name",))))
    (tmp_path / "s.csv").write_text("subject,recording,events\nann,a.csv,a.tsv\n")
    run = run_workflow(tmp_path, {"cit": {"samples": "s.csv"}})
    assert run.returncode == 0, run.stderr
    page = (tmp_path / "results/cit/report.html").read_text(encoding="utf-8")
    assert "interview could be analysed" in page
    assert "There is one question" in page


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [
        ({"cit": {"sampels": "s.csv"}}, "did you mean cit.samples?"),
        ({"cit": {"samples": "s.csv"}}, "s.csv: no such file"),
        ({"cit": {"alpha": 0.001, "permutations": 99}}, "nobody could be detected"),
    ],
)
def test_invalid_config_stops_the_run_before_any_job(tmp_path, run_workflow, config, expected_message):
    run = run_workflow(tmp_path, config)
    assert run.returncode != 0
    assert expected_message in run.stderr
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "results").exists()


def test_errors_of_all_subjects_are_printed_together_at_the_end(tmp_path, run_workflow):
    track, events = simulate_interview()
    write_interview(tmp_path, "a", track, events.replace({"trial_type": {"buffer": "filler"}}))
    write_interview(tmp_path, "b", track, events.assign(onset=events["onset"] + 100))
    (tmp_path / "s.csv").write_text("subject,recording,events\na,a.csv,a.tsv\nb,b.csv,b.tsv\nc,c.csv,a.tsv\n")
    run = run_workflow(tmp_path, {"cit": {"samples": "s.csv"}})
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    last_lines = "\n".join(run.stderr.splitlines()[-10:])
    for expected in ("s.csv, row 4: the recording file", "a.tsv, rows 2, 5", "'filler'", "past the recording's end"):
        assert expected in last_lines
    assert not (tmp_path / "results/cit/models").exists()
