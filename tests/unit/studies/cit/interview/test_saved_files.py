"""A directory of saved interviews: parts, copies, repeated takes and missing files."""

import pytest

from faceflow.errors import InputError
from faceflow.io.exports import TrackOptions, read_export
from faceflow.studies.cit.events import read_events
from faceflow.studies.cit.interview.saved_files import describe_missing_presentations, find_saved_recordings
from support.interviews import group_recordings_by_subject
from support.registrations import CIT_CONFIG, build_registration, save_json

EVENTS_HEADER = "onset\tduration\ttrial_type\tquestion\tformat_version\n"
BUFFER_ONLY_EVENTS = EVENTS_HEADER + "1\t2\tbuffer\tname\t1\n"
ANSWERED_EVENTS = BUFFER_ONLY_EVENTS + "4\t2\tcritical\tname\t1\n"


def save_recording(directory, code, run, events=ANSWERED_EVENTS, copy_suffix="", video=b"video"):
    """Write a pair of files as the interview page names them. Return the path of the events file."""
    directory.mkdir(exist_ok=True)
    (directory / f"sub-{code}_task-cit_run-{run}_video{copy_suffix}.webm").write_bytes(video)
    events_path = directory / f"sub-{code}_task-cit_run-{run}_events{copy_suffix}.tsv"
    events_path.write_text(events)
    return events_path


def save_presentations(directory, code, run, presentations):
    """Write a recording with one critical answer in each of `presentations`. Return the path of the events file."""
    lines = ["onset\tduration\ttrial_type\tquestion\tpresentation\tformat_version"]
    lines += [f"{3 * index}\t2\tcritical\tname\t{number}\t1" for index, number in enumerate(presentations)]
    return save_recording(directory, code, run, "\n".join(lines))


def get_error_message(directory):
    """Return the only error that listing `directory` raises."""
    with pytest.raises(InputError) as error:
        group_recordings_by_subject(directory)
    (message,) = error.value.messages
    return message


def test_directory_gives_each_subjects_parts_in_order(tmp_path):
    save_recording(tmp_path / "later", "p1", 10)
    save_recording(tmp_path, "p1", 9, video=b"vi")
    save_recording(tmp_path, "p1", 9, copy_suffix=" (1)")
    save_recording(tmp_path, "p1", 7, EVENTS_HEADER)
    save_recording(tmp_path, "p1", 8, BUFFER_ONLY_EVENTS)
    save_recording(tmp_path, "a_b-2", 1)
    save_recording(tmp_path, "practice", 1)
    save_json(tmp_path / "sub-p1_registration.json", build_registration())
    rows_by_subject = group_recordings_by_subject(tmp_path)
    assert list(rows_by_subject) == ["a_b-2", "p1"]
    assert [row["id"] for row in rows_by_subject["a_b-2"]] == ["a_b-2_1"]
    assert [row["id"] for row in rows_by_subject["p1"]] == ["p1_9", "p1_10"]
    assert rows_by_subject["p1"][0]["recording"].endswith("run-9_video (1).webm")


def test_practice_is_analysed_if_it_is_the_only_interview(tmp_path):
    save_recording(tmp_path, "practice", 1)
    assert list(group_recordings_by_subject(tmp_path)) == ["practice"]


@pytest.mark.parametrize(
    ("file_name", "content", "expected_reason"),
    [
        ("sub-p2_task-cit_run-1_video.webm", "", "its events file is not in the directory"),
        ("sub-p2_task-cit_run-1_events.tsv", ANSWERED_EVENTS, "its video is not in the directory"),
        ("sub-p2_task-cit_run-1_events.tsv", "", "the file is empty"),
        ("sub-p2_task-cit_run-1_events.tsv", ANSWERED_EVENTS.replace("\t1\n", "\t2\n"), "update faceflow"),
        ("sub-p1_task-cit_run-1_events - Copy.tsv", ANSWERED_EVENTS + "\n", "it differs from"),
        ("ann.webm", "", "restore its name"),
    ],
)
def test_unusable_file_is_reported_and_not_skipped(tmp_path, file_name, content, expected_reason):
    save_recording(tmp_path, "p1", 1)
    (tmp_path / file_name).write_text(content)
    message = get_error_message(tmp_path)
    assert file_name in message
    assert expected_reason in message


def test_error_for_empty_directory_names_the_expected_files(tmp_path):
    assert "_video.webm and _events.tsv, or a sample sheet" in get_error_message(tmp_path)


@pytest.mark.parametrize("second_take", [[1, 2, 3, 4], [1], [4, 5]])
def test_repeated_take_is_rejected_with_the_files_of_both_takes(tmp_path, second_take):
    save_presentations(tmp_path, "p1", 1, [1, 2])
    save_presentations(tmp_path, "p1", 2, [3, 4])
    repeated_path = save_presentations(tmp_path, "P1", 3, second_take)
    with pytest.raises(InputError, match=r"repeated take .*sub-p1_task-cit_run-[12]_events.tsv") as error:
        find_saved_recordings(tmp_path)
    assert [message.partition(": ")[0] for message in error.value.messages] == [str(repeated_path)]


def test_parts_of_one_take_are_joined_despite_repeated_practice(tmp_path):
    save_presentations(tmp_path, "p1", 1, [1, 2])
    save_presentations(tmp_path, "p1", 2, [4, 5])
    save_presentations(tmp_path, "p2", 3, [1, 2])
    save_presentations(tmp_path, "practice", 4, [1, 2])
    save_presentations(tmp_path, "practice", 5, [1, 2])
    assert [row["id"] for row in find_saved_recordings(tmp_path)] == ["p1_1", "p1_2", "p2_3"]


def test_presentations_of_a_missing_part_are_counted(tmp_path):
    parts = [[1, 2], [3, 4], [5]]
    event_paths = [save_presentations(tmp_path, "p1", run, presentations) for run, presentations in enumerate(parts)]
    assert describe_missing_presentations(event_paths) == []
    (note,) = describe_missing_presentations(event_paths[::2])
    assert note.startswith("2 of the first 5 questions have no answer")


def test_answer_after_the_last_frame_is_counted_and_does_not_stop_the_run(tmp_path):
    export_lines = [f"{frame_index / 10},{frame_index % 3 / 3}\n" for frame_index in range(40)]
    (tmp_path / "export.csv").write_text("time,eyeBlinkLeft\n" + "".join(export_lines))
    (tmp_path / "events.tsv").write_text(
        "onset\tduration\ttrial_type\tquestion\thas_video\n1\t2\tcritical\tname\t1\n5\t2\tcontrol\tname\t0\n"
    )
    export = read_export(tmp_path / "export.csv", TrackOptions(), ())
    events, notes = read_events(tmp_path / "events.tsv", CIT_CONFIG["events"], export=export)
    assert events["onset"].tolist() == [1, 5]
    assert notes == ["1 answers that were given after the video's last frame"]
