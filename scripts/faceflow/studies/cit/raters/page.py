"""Write the page on which raters judge one subject's answers."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.records import report_progress
from faceflow.studies.cit.answers import MIN_ANSWER_FRAMES
from faceflow.studies.cit.browser.documents import build_header
from faceflow.studies.cit.browser.rendering import write_page
from faceflow.studies.cit.browser.text import load_text
from faceflow.studies.cit.raters.clips import ClipSource, DrawnClipSource, VideoClipSource, encode_clip, get_frame_range
from faceflow.studies.cit.raters.ratings import RATINGS_KIND
from faceflow.studies.cit.raters.selection import InsufficientAnswersError, read_logged_answers, select_clips


def write_raters_page(
    page_path: Path, text_path: str, safe_name: str, rows: list[dict[str, Any]], settings: dict[str, Any], is_demo: bool
) -> None:
    """Cut clips from the recordings in `rows`, and write the page. `settings` has `raters`, `events` and `seed`."""
    text = load_text(text_path)
    rater_settings = settings["raters"]
    open_source = DrawnClipSource.from_row if is_demo else VideoClipSource
    sources: dict[str, ClipSource] = {row["id"]: open_source(row) for row in rows}
    answers = read_logged_answers(rows, settings["events"])
    answers["duration"] = answers["duration"].clip(upper=rater_settings["longest_seconds"])
    try:
        training_answers, test_answers = select_clips(
            _select_recorded_answers(answers, sources), rater_settings, settings["seed"]
        )
    except InsufficientAnswersError as error:
        reason = "too few of this subject's answers lie within their video; check that it is complete, and the offset"
        raise InputError(format_error(Path(rows[0]["recording"]), reason)) from error
    shown_answers = pd.concat([training_answers, test_answers])

    def iter_clips() -> Iterator[str]:
        for clip_index, answer in enumerate(shown_answers.itertuples()):
            report_progress(f"{page_path.name}: {clip_index} of {len(shown_answers)} clips cut")
            yield encode_clip(sources[answer.recording], answer.onset, answer.duration, rater_settings["sound"])

    data = {
        "file_header": build_header(RATINGS_KIND),
        # The browser stores a rater's progress under this id.
        "id": hashlib.sha256("".join([safe_name, *shown_answers["clip"]]).encode()).hexdigest()[:12],
        "person": safe_name,
        "simulated": is_demo or any(row.get("simulated") for row in rows),
        "sound": rater_settings["sound"],
        "learn": ["critical" if is_critical else "control" for is_critical in training_answers["critical"]],
        "test": list(test_answers["clip"]),
    }
    write_page(page_path, "raters", text, data, iter_clips())


def _select_recorded_answers(answers: pd.DataFrame, sources: dict[str, ClipSource]) -> pd.DataFrame:
    """Return the `answers` that span at least MIN_ANSWER_FRAMES frames of their source."""
    is_recorded = []
    for answer in answers.itertuples():
        start_frame, end_frame = get_frame_range(sources[answer.recording], answer.onset, answer.duration)
        is_recorded.append(end_frame - start_frame >= MIN_ANSWER_FRAMES)
    return answers.loc[is_recorded]
