"""Write an interview in the format of each tracker and each experiment program.

The files are written with the csv module, so that these writers share no defect with the readers.
"""

import csv
from functools import cache

import numpy as np
import pytest

from faceflow.channels import FACESHIFT_TO_ARKIT
from faceflow.config import load_section
from faceflow.errors import InputError
from faceflow.simulation.cit import InterviewDesign, simulate_subject
from faceflow.studies.cit.config import CitConfig

LABELS = ("session", "session_type", "question", "presentation", "item")
CUSTOM_LABELS = ("block", "instruction", "topic", "round", "word")
CUSTOM_VALUES = {
    **{"buffer": "filler", "critical": "secret", "control": "foil"},
    **{"truth": "honest", "lie": "deny", "yes": "left", "no": "right"},
}
# One mapping for the logs that all four programs write with `use_custom_names=True`.
CUSTOM_LOG_MAPPING = {
    "columns": {"trial_type": "role", **dict(zip(LABELS, CUSTOM_LABELS, strict=True))},
    "values": {
        "trial_type": {"filler": "buffer", "secret": "critical", "foil": "control"},
        "session_type": {"honest": "truth", "deny": "lie"},
        "response": {"left": "yes", "right": "no"},
    },
}
# Arguments of DataFrame.to_csv.
GERMAN_EXCEL_DIALECT = {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"}
UNICODE_TEXT_DIALECT = {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"}
FIXATION_SECONDS = 0.5
FACESHIFT_START_MS = 81_000
TIMECODE_START_SECONDS = 47_584.5


def read_rows(path, delimiter=","):
    """Return the rows of a well-formed file as dictionaries."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter, skipinitialspace=True))


def write_rows(path, rows, encoding="utf-8", missing="", **dialect):
    """Write the dictionaries `rows` as a table whose columns are in the order of their first use."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, names, restval=missing, **({"lineterminator": "\n"} | dialect))
        writer.writeheader()
        writer.writerows(rows)
    return path


# Event logs. `clock` is the program's time when the recording starts, so the sheet's offset is -clock.


def _iterate_trials(events, use_custom_names, clock, type_column="trial_type"):
    """Yield each event on the program's clock, its variables by column name, and the key that was pressed."""
    value_names = CUSTOM_VALUES if use_custom_names else {"yes": "y", "no": "n"}
    columns = ("role", *CUSTOM_LABELS) if use_custom_names else (type_column, *LABELS)
    for event in events.assign(onset=events["onset"] + clock).itertuples():
        values = [getattr(event, name) for name in ("trial_type", *LABELS)]
        variables = {column: value_names.get(value, value) for column, value in zip(columns, values, strict=True)}
        yield event, variables, value_names[event.response]


def _to_milliseconds(seconds):
    return round(seconds * 1000)


def write_bids(path, events, use_custom_names=False, clock=0.0):
    """Write a BIDS events file."""
    rows = [
        {"onset": f"{event.onset:.3f}", "duration": event.duration, **variables}
        | {"response": key if use_custom_names else event.response, "response_time": event.response_time}
        for event, variables, key in _iterate_trials(events, use_custom_names, clock)
    ]
    return write_rows(path, rows, missing="n/a", delimiter="\t")


def write_psychopy(path, events, use_custom_names=False, clock=0.0):
    """Write Builder's wide file: a row for the instructions, one for each trial, and one for the last screen."""
    metadata = {"participant": "", "date": "2020_Dec_02_1140", "expName": "cit", "psychopyVersion": "2020.2.9", "": ""}
    trial_rows = [
        variables
        | {"trials.thisRepN": 0, "trials.thisN": index}
        | {"fix_dot.started": event.onset - FIXATION_SECONDS, "fix_dot.stopped": "None"}
        | {"trial_txt.started": event.onset, "trial_txt.stopped": event.onset + event.duration}
        | {"trial_resp.keys": key, "trial_resp.rt": event.response_time}
        | {"trial_resp.started": event.onset, "trial_resp.stopped": "None"}
        for index, (event, variables, key) in enumerate(_iterate_trials(events, use_custom_names, clock))
    ]
    last_row = {"thanks.started": trial_rows[-1]["trial_txt.stopped"] + 1}
    first_row = dict.fromkeys(trial_rows[0], "")
    first_row |= {"intro.started": 0.4, "intro_resp.keys": "return", "intro_resp.rt": 0.59, "thanks.started": ""}
    rows = [row | metadata for row in (first_row, *trial_rows, last_row)]
    return write_rows(path, rows, "utf-8-sig", lineterminator="\r\n")


def write_opensesame(path, events, use_custom_names=False, clock=0.0):
    """Write the logger's file: every variable in alphabetical order, and `time_<item>` for each item's last start."""
    rows = [
        variables
        | {"acc": "undefined", "opensesame_version": "3.2.6", "subject_nr": 1, "count_logger": index}
        | {"response": key, "response_time": _to_milliseconds(event.response_time), "response_time_finish": "NA"}
        | {"duration": _to_milliseconds(event.duration), "time_experiment": 170, "time_finish": "NA"}
        | dict.fromkeys(["time_trial_sequence", "time_fixation"], _to_milliseconds(event.onset - FIXATION_SECONDS))
        | {"time_stimulus": _to_milliseconds(event.onset), "time_keyboard_response": _to_milliseconds(event.onset) + 1}
        | {"time_new_logger": _to_milliseconds(event.onset + event.duration)}
        for index, (event, variables, key) in enumerate(_iterate_trials(events, use_custom_names, clock))
    ]
    return write_rows(path, [dict(sorted(row.items())) for row in rows], quoting=csv.QUOTE_ALL)


def write_jspsych(path, events, use_custom_names=False, clock=0.0):
    """Write a row for each screen, with the time at which it ended. `trial_type` names the plugin."""
    rows = [{"success": "true", "trial_type": "preload", "time_elapsed": 11}]
    fixation = {"trial_type": "html-keyboard-response", "rt": "null", "stimulus": "+", "response": "null"}
    for event, variables, key in _iterate_trials(events, use_custom_names, clock, "condition"):
        trial = {
            "rt": _to_milliseconds(event.response_time),
            "stimulus": f'<p class="item">{event.item}</p>',
            "response": key,
            "time_elapsed": _to_milliseconds(event.onset + event.duration),
        }
        rows.append(fixation | {"time_elapsed": _to_milliseconds(event.onset)})
        rows.append(fixation | trial | variables)
    rows = [row | {"trial_index": index} for index, row in enumerate(rows)]
    return write_rows(path, rows, quoting=csv.QUOTE_ALL, lineterminator="\r\n")


LOG_WRITERS = {"bids": write_bids, "psychopy": write_psychopy, "opensesame": write_opensesame, "jspsych": write_jspsych}


# Exports of a track's blendshapes.


def _iterate_frames(track, channels_by_column):
    """Yield each frame's time and its values by column name."""
    values = track.values[:, [track.channels.index(channel) for channel in channels_by_column.values()]]
    for time, row in zip(track.time, values.astype(float).round(4).tolist(), strict=True):
        yield time, dict(zip(channels_by_column, row, strict=True))


def format_timecode(seconds):
    """Return Live Link Face's time of day, whose last part counts sixtieths of a second."""
    total_seconds, frame_thousandths = divmod(round(seconds * 60_000), 60_000)
    total_minutes, second = divmod(total_seconds, 60)
    total_hours, minute = divmod(total_minutes, 60)
    return f"{total_hours % 24:02}:{minute:02}:{second:02}:{frame_thousandths / 1000:06.3f}"


def write_plain(path, track):
    """Write a table with `time` and the track's channels."""
    frames = _iterate_frames(track, {channel: channel for channel in track.channels})
    return write_rows(path, [{"time": f"{time:.4f}"} | values for time, values in frames])


def get_live_link_face_column(channel):
    """Return the column that holds `channel`. Sideways movements of the mouth and jaw have the observer's side."""
    swapped = {"mouthLeft": "MouthRight", "mouthRight": "MouthLeft", "jawLeft": "JawRight", "jawRight": "JawLeft"}
    return swapped.get(channel, channel[0].upper() + channel[1:])


def write_live_link_face(path, track, start=TIMECODE_START_SECONDS):
    """Write Live Link Face's CSV. `start` is the time of day of the first frame, in seconds."""
    frames = _iterate_frames(track, {get_live_link_face_column(channel): channel for channel in track.channels})
    rows = [
        {"Timecode": format_timecode(start + time), "BlendShapeCount": 61} | values | {"HeadYaw": 0.1}
        for time, values in frames
    ]
    return write_rows(path, rows)


def _format_faceshift_time(seconds):
    return f"{FACESHIFT_START_MS + seconds * 1000:.1f}"


def write_faceshift_csv(path, track):
    """Write a table with Faceshift's `timestamp` and channel names."""
    frames = _iterate_frames(track, FACESHIFT_TO_ARKIT)
    return write_rows(path, [{"timestamp": _format_faceshift_time(time)} | values for time, values in frames])


def write_faceshift_text(path, track):
    """Write Faceshift Studio's text export."""
    lines = []
    for time, values in _iterate_frames(track, FACESHIFT_TO_ARKIT):
        coefficients = " ".join(map(str, values.values()))
        lines.append(f"FS 5 I {_format_faceshift_time(time)} 1 P 0 0 0 1 0 0 60 C 51 {coefficients} E 0 0 0 0 M 0")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


EXPORT_WRITERS = {
    "plain": write_plain,
    "live_link_face": write_live_link_face,
    "faceshift_csv": write_faceshift_csv,
    "faceshift_text": write_faceshift_text,
}


def write_authors_file(path, track, events):
    """Write the source paper's one-file format. Between items, a frame belongs to the next question's reading."""
    questions = ["name", "surname", "mother", "country", "month"]
    items = list(events.assign(answer_index=events.groupby("presentation").cumcount() + 1).itertuples())
    item_indices = np.searchsorted(events["onset"] + events["duration"], track.time, "right").clip(max=len(items) - 1)
    rows = []
    for item_index, (time, values) in zip(item_indices, _iterate_frames(track, FACESHIFT_TO_ARKIT), strict=True):
        item = items[item_index]
        is_shown = item.onset <= time < item.onset + item.duration
        item_flag = 3 if item.trial_type == "critical" else 4
        labels = {
            "session": item.session,
            "session_type": 1 if item.session_type == "truth" else 2,
            "question": item.presentation,
            "question_type": questions.index(item.question) + 1,
            "record_flag": item_flag if is_shown else 2,
            "answer_index": item.answer_index if is_shown else -1,
            "timestamp": FACESHIFT_START_MS + _to_milliseconds(time),
        }
        rows.append(labels | values | {"audio_rms": 0.01})
    return write_rows(path, rows)


def extend_export(source, path, seconds, frame_rate, reaction_onsets=(), reaction=None, seed=0):
    """Fill `seconds` with random one-second segments of the real OpenFace 2 or Live Link Face export `source`.

    From 0.3 to 1.3 s after each of `reaction_onsets`, the columns in `reaction` rise by the amounts given there.
    """
    header, *lines = source.read_text(encoding="utf-8").splitlines()
    separator = ", " if ", " in header else ","
    names = header.split(separator)
    source_rows = [line.split(separator) for line in lines]
    times = np.arange(int(seconds * frame_rate)) / frame_rate
    segment_count = len(times) // frame_rate + 1
    segment_starts = np.random.default_rng(seed).integers(len(source_rows) - frame_rate, size=segment_count)
    is_reacting = np.zeros(len(times), bool)
    for onset in reaction_onsets:
        is_reacting |= (times >= onset + 0.3) & (times < onset + 1.3)
    increments = {names.index(name): increment for name, increment in (reaction or {}).items()}
    with path.open("w", encoding="utf-8") as file:
        file.write(header + "\n")
        for frame, time in enumerate(times):
            segment_index, offset = divmod(frame, frame_rate)
            cells = list(source_rows[segment_starts[segment_index] + offset])
            if names[0] == "Timecode":
                cells[0] = format_timecode(TIMECODE_START_SECONDS + time)
            else:
                cells[0] = str(frame + 1)
                cells[names.index("timestamp")] = f"{time:.3f}"
            if is_reacting[frame]:
                for column_index, increment in increments.items():
                    cells[column_index] = f"{float(cells[column_index]) + increment:.4f}"
            file.write(separator.join(cells) + "\n")
    return path


# Shared by the readers' tests.


def build_cit_settings(**overrides):
    """Return the `cit` settings of a config that has only `overrides`."""
    return load_section("cit", CitConfig, overrides).model_dump()


@cache
def simulate_short_interview():
    """Return the track and events of two sessions of two questions asked twice: 24 items in under two minutes."""
    return simulate_subject(3, {}, InterviewDesign(("truth", "lie"), ("name", "month"), repeats=2, break_seconds=2))


def collect_input_errors(read, *arguments):
    """Return the messages of the InputError that `read(*arguments)` must raise."""
    with pytest.raises(InputError) as exception_info:
        read(*arguments)
    return exception_info.value.messages
