"""Read the recordings and event logs that a subject's rows of the sample sheet name."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceflow.channels import BLENDSHAPES
from faceflow.errors import InputError, collect_errors, format_error, format_sentence
from faceflow.io.exports import Export, TrackOptions, read_export
from faceflow.records import list_record_errors
from faceflow.storage import read_json
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.events import (
    AUTHORS_COLUMNS,
    MAX_ANSWERS,
    TOO_MANY_ANSWERS,
    extract_authors_events,
    read_events,
)
from faceflow.studies.cit.exclusions import Exclusion
from faceflow.studies.cit.interview.saved_files import check_single_take, describe_missing_presentations
from faceflow.studies.cit.subject import SubjectData, save_input_errors, save_subject
from faceflow.track import Track

EMPTY_TRACK = Track(np.empty(0), np.empty((0, len(BLENDSHAPES)), np.float32), BLENDSHAPES)  # of an unreadable video
NON_CHANNEL_COLUMNS = (*AUTHORS_COLUMNS, "audio_rms")

Interview = tuple[Track, pd.DataFrame]  # the tracked frames and the events of one recording


def import_subject(rows: list[dict[str, Any]], settings: dict[str, Any], output_path: Path) -> None:
    """Write the result of `read_subject` to `output_path` or, for the input check to report, its errors."""
    try:
        save_subject(output_path, read_subject(rows, settings))
    except InputError as error:
        save_input_errors(output_path, error.messages)


def read_subject(rows: list[dict[str, Any]], settings: dict[str, Any]) -> SubjectData:
    """Read all files of one subject's `rows`, or raise an InputError with the errors of all of them.

    `settings` has `channels` and `events` of the config section. A video's row has the path of its record as `track`.
    A video that cannot be read is excluded, and is no error. A missing file raises an InputError without a message,
    since the sheet's check names it with its row.
    """
    errors: list[str] = []
    exclusions: list[Exclusion] = []
    interviews = {}
    for row in rows:
        interview = _read_interview(row, settings, errors, exclusions)
        if interview is not None:
            interviews[row["id"]] = interview
    if len(interviews) < len(rows):
        raise InputError(*errors)

    event_paths = [Path(row["events"]) for row in rows if row["events"]]
    check_single_take(event_paths)
    exclusions += [Exclusion("Part of the interview", note) for note in describe_missing_presentations(event_paths)]

    last_row = rows[-1]
    answer_count = sum((events["trial_type"] != "buffer").sum() for _, events in interviews.values())
    if answer_count > MAX_ANSWERS:
        raise InputError(format_error(Path(last_row["events"] or last_row["recording"]), TOO_MANY_ANSWERS))
    if not set.intersection(*(set(track.channels) for track, _ in interviews.values())):
        reason = "this subject's recordings have no channel in common"
        raise InputError(format_error(Path(last_row["recording"]), reason))
    return assemble_subject(interviews, exclusions)


def _read_interview(
    row: dict[str, Any], settings: dict[str, Any], errors: list[str], exclusions: list[Exclusion]
) -> Interview | None:
    """Read the files of `row`, appending to `errors` and `exclusions`. Return None if one is missing or invalid."""
    video_record = read_json(Path(row["track"])) if "track" in row else {}
    for reason in list_record_errors(video_record):
        exclusions.append(Exclusion(f"Video {row['id']}", format_sentence(reason)))

    export: Export | None = None
    table_path = video_record["files"].get("table", "") if video_record else row["recording"]
    if os.path.exists(table_path):  # noqa: PTH110  (Path("") exists)
        with collect_errors(errors):
            options = TrackOptions(row.get("fps"), row.get("face_id"), tuple(settings["channels"]))
            export = read_export(Path(table_path), options, NON_CHANNEL_COLUMNS)

    events = None
    notes: list[str] = []
    with collect_errors(errors):
        if os.path.exists(row["events"]):  # noqa: PTH110
            # Events past the end of a video that is known to be truncated are untracked answers, and no error.
            bounding_export = None if video_record.get("cut_off") else export
            events, notes = read_events(Path(row["events"]), settings["events"], row.get("offset", 0), bounding_export)
        elif export and not row["events"]:
            events = extract_authors_events(export)

    if events is None or not (export or video_record.get("problem")):
        return None
    track = export.track.drop_untracked() if export else EMPTY_TRACK
    exclusions += [Exclusion("Part of a recording", f"Not used: {note}.") for note in (*notes, *track.notes)]
    return track, events
