"""A presentation counts once, or the run stops and names the rows."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceflow.errors import InputError
from faceflow.simulation.cit import REACTION_SIZES, Nuisance, simulate_blendshapes
from faceflow.simulation.cit_demo import format_export_csv
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.cohort_check import check_cohort
from faceflow.studies.cit.events import read_events
from faceflow.studies.cit.repeated_recordings import find_repeated_answers
from faceflow.studies.cit.subject import load_subject
from faceflow.studies.cit.subject_reader import import_subject
from faceflow.track import Track
from support.interviews import (
    CIT_DEFAULTS,
    SHORT_DESIGN,
    group_recordings_by_subject,
    simulate_interview,
    write_interview,
)

TRACK, EVENTS = simulate_interview(0, replace(SHORT_DESIGN, repeats=1))
UNTIMED_EVENTS = EVENTS.assign(response_time=np.nan)


@pytest.fixture
def directory(tmp_path):
    write_interview(tmp_path, "a", TRACK, EVENTS)
    return tmp_path


def run_input_check(directory, *lines, header="subject,recording,events"):
    """Run the workflow's reading and checking steps, and return the errors."""
    sheet = directory / "sheet.csv"
    sheet.write_text("\n".join([header, *lines]))
    rows_by_subject = group_recordings_by_subject(sheet)
    for name, rows in rows_by_subject.items():
        import_subject(rows, CIT_DEFAULTS, directory / f"{name}.h5")
    try:
        check_cohort(sheet, [directory / f"{name}.h5" for name in rows_by_subject], directory / "cohort.json")
    except InputError as error:
        return error.messages
    return []


def simulate_second_camera(rng, track=TRACK, delay=0.0):
    """Return the same face at half the frame rate, with another gain and noise for each channel."""
    values = track.values[::2] * rng.uniform(0.6, 1.4, len(track.channels))
    values += rng.normal(size=values.shape) * values.std(axis=0)
    return Track(track.time[::2] + delay, values.clip(0).astype(np.float32), track.channels)


def jitter_onsets(rng, events, shift=0.0):
    return events.assign(onset=(events["onset"] + shift + rng.normal(0, 0.05, len(events))).round(3))


@pytest.mark.parametrize("second_subject", ["ann", "ben"])
@pytest.mark.parametrize("copy_file", [shutil.copy, lambda source, link: link.symlink_to(source)], ids=["copy", "link"])
def test_copied_or_linked_interview_is_refused(directory, copy_file, second_subject):
    for suffix in ("csv", "tsv"):
        copy_file(directory / f"a.{suffix}", directory / f"b.{suffix}")
    (error,) = run_input_check(directory, "ann,a.csv,a.tsv", f"{second_subject},b.csv,b.tsv")
    assert "sheet.csv, rows 2, 3: the same recording and events are listed twice" in error
    assert ("ann and ben" in error) == (second_subject == "ben")


def test_resaved_recording_with_a_shifted_log_under_another_subject_is_refused(directory):
    write_interview(directory, "b", TRACK, EVENTS.assign(onset=EVENTS["onset"] + 0.7))
    (directory / "b.csv").write_bytes((directory / "b.csv").read_bytes().replace(b"\n", b"\r\n"))
    (error,) = run_input_check(directory, "ann,a.csv,a.tsv", "ben,b.csv,b.tsv")
    assert "rows 2, 3:" in error
    assert "ann and ben" in error


def test_second_camera_is_refused_with_the_rows_of_sheet_and_logs(directory):
    rng = np.random.default_rng(0)
    write_interview(directory, "b", simulate_second_camera(rng), jitter_onsets(rng, EVENTS, 0.1))
    (error,) = run_input_check(directory, "ann,a.csv,a.tsv", "ann,b.csv,b.tsv")
    assert "rows 2, 3: a.csv (a.tsv, rows 3 to 37) and b.csv (b.tsv, rows 3 to 37) hold the same presentations" in error


@pytest.mark.parametrize("seed", range(4))
def test_second_camera_is_detected_from_the_face_alone(seed):
    rng = np.random.default_rng(seed)
    camera = simulate_second_camera(rng, delay=40.0)
    recordings = {"a": (TRACK, UNTIMED_EVENTS), "b": (camera, jitter_onsets(rng, UNTIMED_EVENTS, 40 + 0.1 * seed))}
    assert len(find_repeated_answers(assemble_subject(recordings))) == 1


def test_repeated_log_is_detected_from_the_response_times_alone():
    rng = np.random.default_rng(0)
    recordings = {"a": (TRACK, EVENTS), "b": (simulate_blendshapes(rng, EVENTS, {}), jitter_onsets(rng, EVENTS))}
    assert len(find_repeated_answers(assemble_subject(recordings))) == 1


@pytest.mark.parametrize(("first_row_count", "expected_error_count"), [(18, 0), (21, 1)])
def test_parts_of_one_log_must_not_overlap(directory, first_row_count, expected_error_count):
    EVENTS[:first_row_count].to_csv(directory / "first.tsv", sep="\t", index=False)
    EVENTS[18:].to_csv(directory / "second.tsv", sep="\t", index=False)
    errors = run_input_check(directory, "ann,a.csv,first.tsv", "ann,a.csv,second.tsv")
    assert len(errors) == expected_error_count
    assert all("(first.tsv, rows 21 to 22)" in error and "(second.tsv, rows 3 to 4)" in error for error in errors)
    assert run_input_check(directory, "ann,a.csv,first.tsv", "ben,a.csv,second.tsv") or not errors


@pytest.mark.parametrize("shared_fraction", [0.0, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_separate_sessions_with_one_schedule_are_accepted(seed, shared_fraction):
    reaction = {kind: 2 * size for kind, size in REACTION_SIZES.items()}
    nuisance = Nuisance(shared_fraction)
    recordings = {}
    for session in range(3):
        rng = np.random.default_rng([seed, session])
        events = EVENTS.assign(response_time=rng.normal(0.9, 0.1, len(EVENTS)).round(2))
        recordings[str(session)] = (simulate_blendshapes(rng, events, reaction, nuisance), events)
    assert find_repeated_answers(assemble_subject(recordings)) == []


def test_two_face_ids_of_one_recording_and_log_are_two_subjects(directory):
    tracks = (TRACK, simulate_blendshapes(np.random.default_rng(1), EVENTS, {}))
    tables = []
    for face_id, track in enumerate(tracks):
        (directory / "face.csv").write_text(format_export_csv(track))
        tables.append(pd.read_csv(directory / "face.csv").assign(face_id=face_id))
    pd.concat(tables).sort_values(["time", "face_id"]).to_csv(directory / "both.csv", index=False)
    lines = ("ann,both.csv,a.tsv,0", "ben,both.csv,a.tsv,1")
    assert run_input_check(directory, *lines, header="subject,recording,events,face_id") == []
    assert len(json.loads((directory / "cohort.json").read_text())["people"]) == 2
    for name, expected in zip(("ann", "ben"), tracks, strict=True):
        (track,) = load_subject(directory / f"{name}.h5").recordings.values()
        np.testing.assert_allclose(track.values, expected.select_channels(track.channels).values, atol=1e-6)


def read_log_errors(directory, events):
    events.sort_values("onset").to_csv(directory / "log.tsv", sep="\t", index=False)
    try:
        read_events(directory / "log.tsv", CIT_DEFAULTS["events"])
    except InputError as error:
        return error.messages
    return []


RESPONSE_ROWS = EVENTS.assign(onset=EVENTS["onset"] + EVENTS["response_time"])
EXTRA_ROWS = {
    "response rows": RESPONSE_ROWS,
    "response rows that name the key": RESPONSE_ROWS.assign(item=EVENTS["response"]),
    "response rows with timeouts": RESPONSE_ROWS[RESPONSE_ROWS.index % 4 != 2].assign(duration=0),
    "fixation rows": EVENTS.assign(onset=EVENTS["onset"] - 0.5, duration=0.5, item="+"),
    "every row again, jittered": EVENTS.assign(onset=EVENTS["onset"] + 0.01),
    "one row again, jittered": EVENTS[4:5].assign(onset=EVENTS["onset"] + 0.01),
    "one response row": RESPONSE_ROWS[4:5].assign(duration=0),
}


@pytest.mark.parametrize("name", EXTRA_ROWS)
def test_several_rows_for_one_showing_are_refused(tmp_path, name):
    (error,) = read_log_errors(tmp_path, pd.concat([EVENTS, EXTRA_ROWS[name]]))
    assert "log.tsv, rows " in error
    assert "in several rows" in error


@pytest.mark.parametrize("seed", range(5))
def test_self_paced_random_order_with_immediate_repeats_is_accepted(tmp_path, seed):
    rng = np.random.default_rng(seed)
    items = rng.integers(2 + seed, size=200)
    response_times = rng.uniform(0.4, 1.2, len(items)).round(3)
    columns = {
        "onset": np.cumsum(response_times) - response_times,
        "response_time": response_times,
        "trial_type": np.where(items == 0, "critical", "control"),
        "question": np.repeat(["name", "month"], 100),
        "item": items,
    }
    assert read_log_errors(tmp_path, pd.DataFrame(columns)) == []
