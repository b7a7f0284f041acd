"""The interview on a computer that encodes only 2.5 frames a second."""

import re

from cit_browser import press_button, run_interview, save_files, wait_for_prompt
from faceflow.io.video_reader import VideoReader
from support.browser_pages import read_saved_events, wait_until_stored, write_test_interview

# Throttling the CPU slows the page's thread alone, so the encoder is slowed separately.
SLOW_ENCODER_SCRIPT = """window.encodeDelayMs = 400;
window.VideoEncoder = class extends VideoEncoder {
  #queue = Promise.resolve();
  #queueSize = 0;
  get encodeQueueSize() { return this.#queueSize; }
  encode(frame, options) {
    const copy = frame.clone();
    this.#queueSize += 1;
    this.#queue = this.#queue.then(async () => {
      await new Promise((resolve) => setTimeout(resolve, encodeDelayMs));
      if (this.state === "configured") super.encode(copy, options);
      copy.close();
      this.#queueSize -= 1;
    });
  }
  flush() { return this.#queue.then(() => super.flush()); }
};"""


def test_camera_check_fails_below_the_minimum_rate_and_passes_above_it(tmp_path, launch_browser):
    with launch_browser(tmp_path / "profile", enforce_min_fps=True) as page:
        page.add_init_script(SLOW_ENCODER_SCRIPT)
        page.goto(write_test_interview(tmp_path))
        press_button(page, "start")
        button_box = page.locator("[name=good]").bounding_box()
        page.wait_for_selector("#rate:not(:empty)")
        assert page.is_disabled("[name=good]")
        assert "at least 10 frames a second" in page.inner_text("main")
        assert page.locator("[name=good]").bounding_box() == button_box
        page.evaluate("DATA.min_fps = 0.01")
        assert wait_for_prompt(page) == "camera"


def test_queued_frames_are_stored_at_the_end_and_answers_lost_in_a_reload_are_counted(tmp_path, launch_browser):
    with launch_browser(tmp_path / "profile") as page:
        page.add_init_script(SLOW_ENCODER_SCRIPT)
        page.goto(write_test_interview(tmp_path, sessions=["truth"], repeats=2))
        devtools = page.context.new_cdp_session(page)
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 2})
        answer_count = run_interview(page, max_items=5).count("item")
        assert wait_for_prompt(page) == "item"
        page.reload()
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        answer_count += run_interview(page).count("item")
        warning = re.search(r"(\d+) of (\d+) answers were not recorded", page.inner_text("main"))
        video_paths = save_files(page, tmp_path)[1::2]
    events = read_saved_events(tmp_path)
    assert events.query("part == 1")["has_video"].tolist() == [1] * 6

    usable_count = 0
    for answer in events.itertuples():
        frame_times_ms = (1000 * VideoReader(video_paths[answer.part]).read_timeline().times).round()
        assert answer.has_video or 1000 * answer.onset >= frame_times_ms[-1] - 2
        is_in_answer = (frame_times_ms > 1000 * answer.onset) & (
            frame_times_ms < 1000 * (answer.onset + answer.duration)
        )
        if is_in_answer.sum() >= 3:
            usable_count += 1
    reported_lost_count, reported_total_count = map(int, warning.groups())
    assert reported_total_count == answer_count == 11
    # Onsets are rounded to 1 ms in the file, which can move one frame across the edge of an answer.
    assert abs(reported_lost_count - (answer_count - usable_count)) <= 1


def test_rate_that_falls_after_the_camera_check_is_shown_before_the_next_question(tmp_path, launch_browser):
    with launch_browser(tmp_path / "profile") as page:
        page.goto(write_test_interview(tmp_path, sessions=["truth"]))
        run_interview(page, max_items=2)
        assert wait_for_prompt(page) == "item"
        wait_until_stored(page)
        page.evaluate("Object.assign(DATA, { min_fps: 1000, rate_window_seconds: 0.1 })")
        page.keyboard.press("j")
        assert wait_for_prompt(page) == "slow"
        assert "too slow to analyse" in page.inner_text(".notice")
