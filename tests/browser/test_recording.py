"""The interview page's video: its timestamps, and its recovery after an interruption."""

import re

import av
import numpy as np

from cit_browser import press_button, run_interview, save_files, wait_for_prompt
from clock_feed import EVENT_LOGGER_SCRIPT, compute_onset_errors_ms, run_clock_feed
from faceflow.io.video_reader import VideoReader
from faceflow.studies.cit.browser.rendering import write_page
from faceflow.studies.cit.interview.registrations import build_form_data
from support.browser_pages import read_saved_events, type_into, wait_until_stored, write_test_interview
from support.registrations import ENGLISH_TEXT

FRAME_MS = 33
COLLECT_TRACKS_SCRIPT = """const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
document.tracks = [];
navigator.mediaDevices.getUserMedia = async (constraints) => {
  const stream = await getUserMedia(constraints);
  document.tracks.push(...stream.getVideoTracks());
  return stream;
};"""
DISCONNECT_CAMERA_SCRIPT = "document.tracks.forEach((track) => track.stop())"
# On a full disk, Chromium can neither use a database nor reopen it.
FILL_DISK_SCRIPT = """const originalTransaction = IDBDatabase.prototype.transaction;
const originalOpen = IDBFactory.prototype.open;
const throwQuotaError = () => { throw new DOMException("", "QuotaExceededError"); };
IDBDatabase.prototype.transaction = throwQuotaError;
IDBFactory.prototype.open = throwQuotaError;
document.freeDiskSpace = () => {
  IDBDatabase.prototype.transaction = originalTransaction;
  IDBFactory.prototype.open = originalOpen;
};
undefined"""


def contains_video(profile_directory, video_path):
    """Return whether any file of the browser's profile holds bytes of the video's first frame."""
    with av.open(video_path) as container:
        frame_bytes = bytes(next(container.demux(video=0)))[100:160]
    return any(frame_bytes in path.read_bytes() for path in profile_directory.rglob("*") if path.is_file())


def answer_two_items(page):
    """Answer two items, and wait until they are stored and the third is shown."""
    run_interview(page, max_items=2)
    assert wait_for_prompt(page) == "item"
    wait_until_stored(page)


def test_event_onsets_are_aligned_with_video_timestamps(tmp_path, launch_browser):
    with run_clock_feed(tmp_path / "clock.y4m") as feed_path, launch_browser(tmp_path / "profile", feed_path) as page:
        page.add_init_script(EVENT_LOGGER_SCRIPT)
        page.goto(write_test_interview(tmp_path, sessions=["truth"], picture_height=120))
        press_button(page, "start")
        assert wait_for_prompt(page) == "camera"
        assert re.fullmatch(r"192 by 120 pixels, at \d+\.\d frames a second", page.inner_text("#rate"))
        page.keyboard.press("Escape")
        run_interview(page)
        event_times = page.evaluate("eventTimes")
        _, video_path = save_files(page, tmp_path)
    events = read_saved_events(tmp_path)
    # Load on the machine can only delay the recorded clock, so the smallest error shows the alignment.
    assert np.abs(compute_onset_errors_ms(video_path, events["onset"], event_times["items"])).min() < FRAME_MS
    response_time_errors = np.subtract(event_times["keys"], event_times["items"]) - 1000 * events["response_time"]
    assert np.abs(response_time_errors).min() < FRAME_MS
    assert VideoReader(video_path).read_timeline().warnings == []
    with av.open(video_path) as container:
        audio_seconds = sum(frame.samples / frame.sample_rate for frame in container.decode(audio=0))
        assert 0 < audio_seconds < container.duration / av.time_base + 1


def test_interview_resumes_after_each_interruption_and_keeps_its_recordings(tmp_path, launch_browser):
    url = write_test_interview(tmp_path, sessions=["lie"], repeats=2)
    with launch_browser(tmp_path / "profile") as page:
        page.goto(url)
        answer_two_items(page)
    with launch_browser(tmp_path / "profile") as page:
        page.add_init_script(COLLECT_TRACKS_SCRIPT)
        page.goto(url)
        assert "1 of 4 questions have been asked" in page.inner_text("main:has(button)")
        interruptions = {DISCONNECT_CAMERA_SCRIPT: "The camera stopped", FILL_DISK_SCRIPT: "disk is full"}
        for script, expected_message in interruptions.items():
            answer_two_items(page)
            page.evaluate(script)
            assert expected_message in page.inner_text('[data-screen="start"] .notice')
        page.evaluate("document.freeDiskSpace()")
        saved_paths = save_files(page, tmp_path)
        assert "3 of 4 questions have been asked" in page.inner_text("main")
        run_interview(page)
        saved_paths += save_files(page, tmp_path)
    events = read_saved_events(tmp_path)
    assert events.groupby("presentation").size().tolist() == [2, 2, 2, 3]
    for video_path, last_onset in zip(saved_paths[1::2], events.groupby("part")["onset"].max(), strict=True):
        reader = VideoReader(video_path)
        timeline = reader.read_timeline()
        frame_count = len(timeline.times)
        assert timeline.times[-1] > last_onset
        assert sum(1 for _ in reader.decode_frames(timeline, 0, frame_count)) == frame_count
        assert not reader.corrupt_frame_count


def test_other_subjects_recording_is_reported_and_erasing_removes_it_from_disk(tmp_path, launch_browser):
    profile_directory = tmp_path / "profile"
    with launch_browser(profile_directory) as page:
        page.goto(write_test_interview(tmp_path, "first"))
        run_interview(page, max_items=2)
        second_tab = page.context.new_page()
        second_tab.goto(page.url)
        assert "open in another tab" in second_tab.inner_text(".notice")
        second_tab.close()
        page.keyboard.press("Escape")
        assert "was stopped" in page.inner_text('[data-screen="start"] .notice')
        _, video_path = save_files(page, tmp_path, erase=False)
    assert contains_video(profile_directory, video_path)
    with launch_browser(profile_directory) as page:
        page.goto(write_test_interview(tmp_path, "second"))
        assert "still holds a recording of participant first" in page.inner_text("main:has(button)")
        _, copy_path = save_files(page, tmp_path / "copy", save_button="faceflow")
        assert copy_path.read_bytes() == video_path.read_bytes()
        assert "still holds" not in page.inner_text("main")
        assert not contains_video(profile_directory, video_path)


def test_denied_camera_is_explained_and_translated_form_is_right_to_left(tmp_path, launch_browser):
    hebrew_text = ENGLISH_TEXT | {"language": "he", "direction": "rtl", "consent": "אני מסכים"}
    write_page(tmp_path / "form.html", "registration", hebrew_text, build_form_data(hebrew_text))
    with launch_browser(tmp_path / "profile", allow_camera=False) as page:
        page.goto(write_test_interview(tmp_path))
        press_button(page, "start")
        assert "The camera was refused" in page.inner_text('[data-screen="start"] .notice:not(:empty)')

        page.goto((tmp_path / "form.html").as_uri())
        assert "אני מסכים" in page.inner_text("form")
        month_checkboxes = page.locator("[name='marked.months']")
        assert month_checkboxes.nth(0).bounding_box()["x"] > month_checkboxes.nth(1).bounding_box()["x"]
        for name in ("name", "surname", "mother", "country", "month"):
            type_into(page, f"[name='fact.{name}']", "May")
        page.check("[name='list.name']")
        page.check("[name='changed.surname']")
        page.click("form button")
        assert page.evaluate("document.activeElement.name") == "consent"
        page.keyboard.press("Space")
        page.click("form button")
        assert "there will be no interview" in page.inner_text(".notice")
