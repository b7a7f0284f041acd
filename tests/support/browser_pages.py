"""Helpers of the browser tests. Without Chromium, importing this module skips those tests, or fails them in CI."""

import os

import av
import pandas as pd
import pytest

from cit_browser import CHROMIUM_PATH, focus_with_tab
from faceflow.studies.cit.browser.rendering import write_page
from faceflow.studies.cit.interview.registrations import select_questions
from faceflow.studies.cit.interview.trial_order import build_interview_data
from support.registrations import CIT_CONFIG, ENGLISH_TEXT, build_registration

if not CHROMIUM_PATH:
    reason = "the browser tests need Chromium or Chrome, and there is none: apt-get install chromium"
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)

FAST_SETTINGS = {
    "sessions": ["truth", "lie"],
    "repeats": 1,
    "controls": 1,
    "practice_questions": 0,
    "question_seconds": 0.05,
    "item_seconds": 0.3,
    "item_gap_seconds": 0.05,
    "question_gap_seconds": 0.1,
    "break_seconds": 0,
    "picture_height": 180,
}
WAIT_UNTIL_STORED_SCRIPT = """async () => {
  const storeName = (await navigator.locks.query()).held[0].name;
  const { answerCount } = JSON.parse(localStorage.getItem(storeName));
  const store = await InterviewStore.open(storeName);
  while (true) {
    const recordings = await store.readRecordings();
    const answers = [...recordings.values()].flatMap(getAnswers);
    if (answers.length >= answerCount && answers.at(-1).hasVideo) return;
    await waitSeconds(0.2);
  }
}"""


def write_test_interview(directory, code="p1", **settings):
    """Write an interview of two questions, with `settings` over FAST_SETTINGS, and return its URL."""
    text = select_questions(ENGLISH_TEXT, ["name", "month"])
    data = build_interview_data(build_registration(code), text, CIT_CONFIG["interview"] | FAST_SETTINGS | settings, 0)
    page_path = directory / f"sub-{code}.html"
    write_page(page_path, "interview", text, data)
    return page_path.as_uri()


def type_into(page, selector, keys):
    """Tab to the element `selector`, and type `keys`."""
    focus_with_tab(page, selector)
    page.keyboard.type(keys)


def wait_until_stored(page):
    """Wait until the browser's database holds every answer so far, with its video, however slow the machine is."""
    page.evaluate(WAIT_UNTIL_STORED_SCRIPT)


def read_saved_events(directory):
    """Return the rows of all events files in `directory`, with each file's index as `part`."""
    paths = sorted(directory.glob("*_events.tsv"))
    tables = [pd.read_csv(path, sep="\t").assign(part=index) for index, path in enumerate(paths)]
    return pd.concat(tables, ignore_index=True)


def write_camera_feed(path, frames):
    """Write RGB `frames` as a Y4M file for the fake camera, and return `path`."""
    with av.open(path, "w") as container:
        stream = container.add_stream("rawvideo", 30)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
    return path
