"""The CIT on real exports with an event log from each program, run from another directory."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from faceflow.simulation.cit import InterviewDesign, simulate_events
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.methods import METHOD_GROUP_NAMES
from faceflow.studies.cit.subject_reader import read_subject
from support.interviews import build_method_group
from support.lab_files import CUSTOM_LOG_MAPPING, LOG_WRITERS, build_cit_settings, extend_export, write_rows

DESIGN = InterviewDesign(questions=("name", "surname", "month"), repeats=3, break_seconds=5, control_pool=1)
EVENTS = simulate_events(np.random.default_rng(0), DESIGN)
# By subject: the real export, its frame rate, and the reaction that is injected after each critical item.
REACTING_EXPORTS = {
    "openface": ("openface2.csv", 25, {"AU01_r": 2.0, "AU02_r": 2.0}),
    "phone": ("live_link_face.csv", 30, {"MouthSmileLeft": 0.3, "MouthSmileRight": 0.3}),
}
# Each program's clock when the recording starts, in seconds.
CLOCK_OFFSETS = {"bids": 0, "psychopy": 12.5, "opensesame": 48, "jspsych": 3.25}
# Each recording is one subject, and each has another program's log.
PROGRAMS = {"openface": "psychopy", "phone": "jspsych", "neutral": "opensesame"}


@pytest.fixture(scope="module")
def data_directory(shared, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab") / "my data"
    directory.mkdir()
    for program, write_log in LOG_WRITERS.items():
        use_custom_names = program in ("psychopy", "jspsych")
        write_log(directory / f"{program}.csv", EVENTS, use_custom_names=use_custom_names, clock=CLOCK_OFFSETS[program])

    exports = shared / "data" / "exports"
    seconds = EVENTS["onset"].max() + 10
    critical_onsets = EVENTS.loc[EVENTS["trial_type"] == "critical", "onset"]
    for name, (file_name, frame_rate, reaction) in REACTING_EXPORTS.items():
        extend_export(exports / file_name, directory / f"{name}.csv", seconds, frame_rate, critical_onsets, reaction)
    extend_export(exports / "live_link_face.csv", directory / "neutral.csv", seconds, 30)
    return directory


@pytest.fixture(scope="module")
def results_directory(data_directory, run_workflow):
    rows = [
        {
            "subject": f"{name}-{program}",
            "recording": f"{name}.csv",
            "events": f"{program}.csv",
            "offset": -CLOCK_OFFSETS[program],
        }
        for name, program in PROGRAMS.items()
    ]
    write_rows(data_directory / "samples.csv", rows)
    config = {"cit": {"samples": "my data/samples.csv", "events": CUSTOM_LOG_MAPPING, "permutations": 999}}
    run = run_workflow(data_directory.parent, config, "cit_report", "--cores", "16")
    assert run.returncode == 0, run.stderr
    return data_directory.parent / "results" / "cit"


@cache
def compute_scores(directory, export_name, program):
    """Return the held-out scores of every method, protocol and subset."""
    row = {
        "id": "recording",
        "recording": directory / f"{export_name}.csv",
        "events": directory / f"{program}.csv",
        "offset": -CLOCK_OFFSETS[program],
    }
    subject = read_subject([row], build_cit_settings(events=CUSTOM_LOG_MAPPING))
    scores = {}
    for group_name in METHOD_GROUP_NAMES:
        scores |= cross_validate_group(subject, build_method_group(group_name, subject)).scores
    return scores


def test_report_names_every_subject(results_directory):
    page = (results_directory / "report.html").read_text(encoding="utf-8")
    assert all(f"{name}-{program}" in page for name, program in PROGRAMS.items())


def test_only_injected_reactions_are_detected(results_directory):
    detected = pd.read_csv(results_directory / "decisions.tsv", sep="\t", index_col="subject")["detected"]
    assert detected.to_dict() == {f"{name}-{program}": name in REACTING_EXPORTS for name, program in PROGRAMS.items()}


@pytest.mark.parametrize("export_name", REACTING_EXPORTS)
@pytest.mark.parametrize("program", ["psychopy", "opensesame", "jspsych"])
def test_every_log_format_gives_the_same_scores(data_directory, export_name, program):
    expected = compute_scores(data_directory, export_name, "bids")
    scores = compute_scores(data_directory, export_name, program)
    assert {"paper", "faceflow"} <= {key.split()[0] for key in expected}
    assert scores.keys() == expected.keys()
    for key in expected:
        assert scores[key] == pytest.approx(expected[key], abs=1e-4), key
