"""Feed a clock to the fake camera, and measure the error of an events file against the recorded clock.

Chromium rereads its fake camera's file for every frame. Another process keeps writing the Unix time into that file,
so each frame shows its capture time on a clock that is independent of the page.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

BIT_COUNT = 24
CLOCK_PERIOD_MS = 2**BIT_COUNT
BAR_WIDTH = 8  # pixels for each bit
WIDTH = BIT_COUNT * BAR_WIDTH
HEIGHT = 120
FPS = 30
BLACK = 16  # luma
WHITE = 235
UPDATE_INTERVAL_SECONDS = 0.002
Y4M_HEADER = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1 Ip A1:1 C420jpeg\nFRAME\n".encode()
# Records in `eventTimes` the Unix time at which each item appears, and at which each response key is pressed.
EVENT_LOGGER_SCRIPT = """window.eventTimes = {items: [], keys: []};
new MutationObserver((mutations) => {
  const hasNewItem = mutations.some(({target, addedNodes}) => target.id === "item" && addedNodes.length);
  if (hasNewItem) eventTimes.items.push(Date.now());
}).observe(document, {childList: true, subtree: true});
addEventListener("keydown", (event) => {
  if ("fj".includes(event.key)) eventTimes.keys.push(Date.now());
});"""


def render_clock() -> bytes:
    """Return a luma plane that shows the current milliseconds as bars.

    The bars are a Gray code, so a frame that is read while it is being written is at most one tick off.
    """
    milliseconds = int(time.time() * 1000) % CLOCK_PERIOD_MS
    gray_code = milliseconds ^ (milliseconds >> 1)
    bar_levels = [WHITE if (gray_code >> bit_index) & 1 else BLACK for bit_index in range(BIT_COUNT)]
    pixel_row = b"".join(bytes([level]) * BAR_WIDTH for level in bar_levels)
    return pixel_row * HEIGHT


@contextmanager
def run_clock_feed(path: Path) -> Iterator[Path]:
    """Keep the Y4M file `path` showing the current time, from a subprocess."""
    neutral_chroma = b"\x80" * (WIDTH * HEIGHT // 2)
    path.write_bytes(Y4M_HEADER + render_clock() + neutral_chroma)
    with subprocess.Popen([sys.executable, __file__, path]) as writer:
        try:
            yield path
        finally:
            writer.kill()


def decode_frame_times(video_path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's time in seconds, as the analysis reads it, and the milliseconds that its bars show."""
    from faceflow.io.video_reader import VideoReader  # the writer process does not need it

    reader = VideoReader(video_path)
    timeline = reader.read_timeline()
    clock_times = []
    for frame in reader.decode_frames(timeline, 0, len(timeline.times)):
        gray_code_bits = frame.planes[0][HEIGHT // 2, BAR_WIDTH // 2 :: BAR_WIDTH] > 128
        binary_bits = np.bitwise_xor.accumulate(gray_code_bits[::-1])[::-1]
        clock_times.append(binary_bits @ 2 ** np.arange(BIT_COUNT))
    return timeline.times, np.unwrap(clock_times, period=CLOCK_PERIOD_MS)


def compute_onset_errors_ms(video_path: Path, onsets: np.ndarray, item_times_ms: list[int]) -> np.ndarray:
    """Return the Unix time at which each item appeared, minus the time that the video shows at its onset."""
    errors = np.array(item_times_ms) - np.interp(onsets, *decode_frame_times(video_path))
    half_period = CLOCK_PERIOD_MS // 2
    return (errors + half_period) % CLOCK_PERIOD_MS - half_period


def update_feed_until_orphaned(path: str) -> None:
    """Rewrite the clock in `path` until the parent process exits."""
    descriptor = os.open(path, os.O_WRONLY)
    parent_id = os.getppid()
    while os.getppid() == parent_id:
        os.pwrite(descriptor, render_clock(), len(Y4M_HEADER))
        time.sleep(UPDATE_INTERVAL_SECONDS)


if __name__ == "__main__":
    update_feed_until_orphaned(sys.argv[1])
