"""Select the answers and channels of a subject that can be analysed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from faceflow.channels import is_upper_face
from faceflow.studies.cit.confounds import is_label_confounded
from faceflow.studies.cit.exclusions import Exclusion, exclude_lower_face, exclude_subject
from faceflow.studies.cit.splits import assign_folds
from faceflow.studies.cit.subject import NO, RESPONSE_CODES, UNKNOWN, YES, Answers, SubjectData, count_showings
from faceflow.track import Track

MIN_ANSWER_FRAMES = 3
MIN_TRACKED_FRACTION = 0.5  # of an answer's frames
MAX_ASSUMED_DURATION_SECONDS = 3.0
# First items are taken as buffers only if a random order would have made at least this many of them critical.
MIN_EXPECTED_CRITICAL_FIRST_ITEMS = 5


def assemble_subject(
    interviews: dict[str, tuple[Track, pd.DataFrame]], exclusions: Sequence[Exclusion] = ()
) -> SubjectData:
    """Join a subject's recordings, exclude what cannot be analysed, and assign the folds.

    `interviews` has each recording's tracked frames and events, by its id. `exclusions` are those known so far.
    """
    exclusions = list(exclusions)
    logs = [_mark_tracked_items(track, fill_missing_durations(log)) for track, log in interviews.values()]
    events = select_scored_items(logs, exclusions)
    events = events.assign(response_code=_infer_response_codes(events))
    untracked_count = int((~events["is_tracked"]).sum())
    if untracked_count:
        reason = f"The face was lost for most of {untracked_count} of {len(events)} answers."
        exclusions.append(Exclusion("Single answers", reason))
        events = events[events["is_tracked"]]
    answers = _build_answers(events)

    channel_sets = [set(track.channels) for track, _ in interviews.values()]
    channels = set.intersection(*channel_sets)
    dropped_channels = set.union(*channel_sets) - channels
    if dropped_channels:
        exclusions.append(Exclusion("Channels", f"Not every recording has {', '.join(sorted(dropped_channels))}."))

    folds, design_exclusions = assign_folds(answers)
    speech_confound = _describe_speech_confound(answers) if folds else ""
    if speech_confound:
        # The response is then no stratum to balance, so the channels that it moves are dropped instead.
        answers = replace(answers, response=np.full(len(answers), UNKNOWN))
        folds, design_exclusions = assign_folds(answers)
        upper_face_channels = set(filter(is_upper_face, channels))
        if upper_face_channels:
            channels = upper_face_channels
            exclusions.append(exclude_lower_face(f"{speech_confound} Only the eyes and brows were analysed."))
        else:
            folds = {}
            reason = f"{speech_confound} No channel is known to be of the eyes or brows."
            design_exclusions = [exclude_subject(reason)]

    channel_names = tuple(sorted(channels))
    recordings = {recording_id: track.select_channels(channel_names) for recording_id, (track, _) in interviews.items()}
    return SubjectData(recordings, answers, folds, exclusions + design_exclusions)


def select_scored_items(logs: list[pd.DataFrame], exclusions: list[Exclusion]) -> pd.DataFrame:
    """Return the critical and control items of a subject's `logs`, each with its `recording` index and its `row`.

    If first items are taken as buffers, that is appended to `exclusions`.
    """
    events = pd.concat(log.assign(recording=index) for index, log in enumerate(logs))
    events = events.rename_axis("row").reset_index()
    _normalize_labels(events)
    _assign_sessions(events)
    _assign_presentations(events)
    events["showing_count"] = count_showings(events["item"].to_numpy(str))
    events = _drop_unmarked_buffers(events[events["trial_type"] != "buffer"], exclusions)
    return events.assign(critical=events["trial_type"] == "critical")


def fill_missing_durations(events: pd.DataFrame) -> pd.DataFrame:
    """Return `events` with each missing duration set to the time until the next item, at most 3 s.

    The log's own durations are kept as `measured_duration`.
    """
    time_to_next_item = -events["onset"].diff(-1)
    assumed_duration = time_to_next_item.fillna(np.inf).clip(upper=MAX_ASSUMED_DURATION_SECONDS)
    return events.assign(measured_duration=events["duration"], duration=events["duration"].fillna(assumed_duration))


def _build_answers(events: pd.DataFrame) -> Answers:
    return Answers(
        recording=events["recording"].to_numpy(),
        row=events["row"].to_numpy(),
        onset=events["onset"].to_numpy(),
        duration=events["duration"].to_numpy(),
        measured_duration=events["measured_duration"].to_numpy(),
        response_time=events["response_time"].to_numpy(),
        critical=events["critical"].to_numpy(),
        response=events["response_code"].to_numpy(),
        question=events["question"].to_numpy(str),
        item=events["item"].to_numpy(str),
        session=events["session"].to_numpy(str),
        session_type=events["session_type"].to_numpy(str),
        presentation=events["presentation"].to_numpy(),
        position=events["position"].to_numpy(),
        showing_count=events["showing_count"].to_numpy(),
    )


def _mark_tracked_items(track: Track, events: pd.DataFrame) -> pd.DataFrame:
    """Return `events` with `is_tracked`: whether `track` has enough frames during the item."""
    onsets = events["onset"].to_numpy()
    durations = events["duration"].to_numpy()
    frame_counts = track.find_frame_indices(onsets + durations) - track.find_frame_indices(onsets)
    expected_counts = durations / track.frame_interval if len(track.time) > 1 else np.inf
    min_counts = np.maximum(MIN_ANSWER_FRAMES, MIN_TRACKED_FRACTION * expected_counts)
    return events.assign(is_tracked=frame_counts >= min_counts)


def _normalize_labels(events: pd.DataFrame) -> None:
    """Convert the labels to text, unify their letter case, and fill those of buffers, in place."""
    label_columns = ["question", "item", "session", "presentation"]
    events[label_columns] = events[label_columns].astype(str)
    for name in ("question", "item"):
        events[name] = events[name].groupby(events[name].str.casefold()).transform("first")
    # A buffer belongs to the items that follow it, whether or not the log says so.
    is_buffer = events["trial_type"] == "buffer"
    for name in ("session", "session_type", "question", "presentation"):
        labels = events[name].mask(is_buffer & (events[name] == ""))
        events[name] = labels.groupby(events["recording"]).bfill().fillna("")


def _assign_sessions(events: pd.DataFrame) -> None:
    """Make `session` unique within the subject, and infer it where the log has none, in place."""
    inferred_sessions = _mark_changes(events, "recording", "session_type").cumsum().astype(str)
    events["session"] = events["session"].mask(events["session"] == "", inferred_sessions)
    has_mixed_types = events.groupby("session")["session_type"].transform("nunique") > 1
    events["session"] = events["session"].mask(has_mixed_types, events["session"] + " " + events["session_type"])


def _assign_presentations(events: pd.DataFrame) -> None:
    """Number the presentations within the subject, inferred where the log has none, and add `position`, in place."""
    is_buffer = events["trial_type"] == "buffer"
    is_first_buffer = is_buffer & ~is_buffer.shift(fill_value=False)
    starts_presentation = _mark_changes(events, "recording", "session", "question") | is_first_buffer
    inferred_presentations = starts_presentation.cumsum().astype(str)
    events["presentation"] = events["presentation"].mask(events["presentation"] == "", inferred_presentations)
    events["presentation"] = events.groupby(["recording", "session", "question", "presentation"], sort=False).ngroup()
    events["position"] = events.groupby("presentation").cumcount()


def _mark_changes(events: pd.DataFrame, *column_names: str) -> pd.Series:
    """Return a mask of the rows that differ from the previous row in any of `column_names`."""
    columns = events[list(column_names)]
    return (columns != columns.shift()).any(axis=1)


def _drop_unmarked_buffers(events: pd.DataFrame, exclusions: list[Exclusion]) -> pd.DataFrame:
    """Drop each presentation's first item if it is never critical, since its novelty would set it apart."""
    is_first = ~events["presentation"].duplicated()
    is_critical = events["trial_type"] == "critical"
    expected_count = is_critical.groupby(events["presentation"]).mean().sum()
    if (
        is_critical[is_first].any()
        or expected_count < MIN_EXPECTED_CRITICAL_FIRST_ITEMS
        or is_critical[~is_first].all()
    ):
        return events
    reason = "The first item of a presentation was never critical, so it was taken as a buffer."
    exclusions.append(Exclusion("First items", reason))
    return events[~is_first]


def _infer_response_codes(events: pd.DataFrame) -> pd.Series:
    """Return the logged responses or, for a log without any in a truth-and-lie design, the instructed ones."""
    codes = events["response"].map(RESPONSE_CODES).fillna(UNKNOWN).astype(int)
    if {"truth", "lie"} <= set(events["session_type"]):
        log_lacks_responses = (codes == UNKNOWN).groupby(events["recording"]).transform("all")
        instructed_codes = np.where(events["critical"] == (events["session_type"] == "truth"), YES, NO)
        codes = codes.mask(log_lacks_responses & (events["session_type"] != ""), instructed_codes)
    return codes


def _describe_speech_confound(answers: Answers) -> str:
    """Return why the spoken response may be mistaken for recognition, or "" if it cannot."""
    if (answers.response == UNKNOWN).all():
        return "The log does not say what was answered, so the answer may give the critical item away."
    if is_label_confounded(answers, answers.response):
        return "The answer itself gives the critical item away."
    return ""
