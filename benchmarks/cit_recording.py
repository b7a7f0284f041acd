"""Measure the interview page in Chromium: the alignment of its events with its video, and its memory.

By default it runs the paper's complete design with a camera that shows a clock. With --memory it records large,
noisy frames instead.
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Page, sync_playwright

from cit_browser import open_browser, run_interview, save_files
from clock_feed import EVENT_LOGGER_SCRIPT, FPS, HEIGHT, compute_onset_errors_ms, decode_frame_times, run_clock_feed
from harness import run_target

FRAME_MS = 1000 / FPS
RESPONSE_TIME_MS = 600
TIMEOUT_MS = 300_000  # longer than a break
NOISE_FRAME_COUNT = 10


def measure_browser_megabytes() -> float:
    """Return the memory of all of the browser's processes, with shared pages counted once (PSS)."""
    byte_count = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "chrom" in process.name():
                byte_count += process.memory_full_info().pss
    return byte_count / 1e6


def record_interview(directory: Path, feed_path: Path, settings: dict) -> tuple[Path, Path, list[int]]:
    """Run the practice page and print its memory. Return the events path, the video path and each item's Unix time."""
    run_target(directory, {"cit": {"interview": settings | {"practice_questions": 0}}}, "cit_interview")
    start_time = time.monotonic()
    megabytes_by_minute = {}

    def choose_key(page: Page) -> str:
        minute = int((time.monotonic() - start_time) / 60)
        if minute not in megabytes_by_minute:
            megabytes_by_minute[minute] = round(measure_browser_megabytes())
        page.wait_for_timeout(RESPONSE_TIME_MS)
        return "j"

    with sync_playwright() as playwright, open_browser(playwright, directory / "profile", feed_path) as browser:
        page = browser.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.add_init_script(EVENT_LOGGER_SCRIPT)
        page.goto((directory / "results/cit/interview/practice.html").as_uri())
        run_interview(page, choose_key)
        item_times_ms = page.evaluate("eventTimes.items")
        save_start_time = time.monotonic()
        events_path, video_path = save_files(page, directory, erase=False)
        print(f"Saved {video_path.stat().st_size / 1e6:.0f} MB in {time.monotonic() - save_start_time:.1f} s")
        print(f"Browser's MB by minute: {megabytes_by_minute}; after saving: {measure_browser_megabytes():.0f}")
    return events_path, video_path, item_times_ms


def measure_alignment(directory: Path, settings: dict) -> None:
    """Print the onset errors at the start of an interview, late in it, and overall."""
    with run_clock_feed(directory / "clock.y4m") as feed_path:
        settings = settings | {"picture_height": HEIGHT}
        events_path, video_path, item_times_ms = record_interview(directory, feed_path, settings)
    onsets = pd.read_csv(events_path, sep="\t")["onset"].to_numpy()
    all_errors = compute_onset_errors_ms(video_path, onsets, item_times_ms)
    frame_times, _ = decode_frame_times(video_path)
    seconds = frame_times[-1]
    print(
        f"{seconds / 60:.1f} minutes at {len(frame_times) / seconds:.2f} frames a second; a frame is {FRAME_MS:.1f} ms"
    )
    item_masks = {"First 2 minutes": onsets < 120, "After 30 minutes": onsets > 1800, "All": onsets > 0}
    for label, item_mask in item_masks.items():
        if not item_mask.any():
            continue
        errors = all_errors[item_mask]
        print(
            f"{label}: {(np.abs(errors) < FRAME_MS).sum()} of {len(errors)} items within a frame; "
            f"median error {np.median(errors):.1f} ms, from {errors.min():.1f} to {errors.max():.1f}"
        )


def write_noise_feed(path: Path, height: int) -> Path:
    """Write a Y4M file of 16:9 noise, which compresses poorly, and return `path`."""
    width = height * 16 // 9
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F{FPS}:1 Ip A1:1 C420jpeg\n".encode())
        for _ in range(NOISE_FRAME_COUNT):
            file.write(b"FRAME\n" + rng.integers(120, 136, width * height * 3 // 2, np.uint8).tobytes())
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", type=int, metavar="HEIGHT", help="the frame height in pixels")
    parser.add_argument("--sessions", type=int, default=4, help="each takes about seven minutes")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    sessions = (["truth", "lie"] * 10)[: arguments.sessions]
    settings = {"design": "paper", "sessions": sessions, "repeats": arguments.repeats}
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if arguments.memory:
            record_interview(directory, write_noise_feed(directory / "noise.y4m", arguments.memory), settings)
        else:
            measure_alignment(directory, settings)


if __name__ == "__main__":
    main()
