"""Write a copy of a recording with its track drawn on it, for visual inspection."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from faceflow import storage
from faceflow.geometry import create_roi
from faceflow.io.recording_reader import Recording, open_recording
from faceflow.records import report_progress

MAX_SIDE_PIXELS = 960
TICKS_PER_SECOND = 90_000
TRACK_COLOR = (86, 200, 255)  # RGB
LABEL_HEIGHT_PIXELS = 24
LARGE_FACE_PIXELS = 150  # on a wider face, landmarks are drawn 2 x 2 pixels


def write_overlay(output_path: Path, recording: Recording, track_path: Path) -> None:
    """Write an MP4 of the analyzed frames of `recording`, upright and at their original times."""
    reader = open_recording(recording)
    timeline = reader.read_timeline()
    with (
        storage.open_hdf5(track_path) as track,
        storage.write_atomically(output_path) as partial_path,
        av.open(partial_path, "w") as container,
    ):
        width, height = track["box"].attrs["picture_size"].tolist()
        frame_roi = create_roi(complex(width, height) / 2, width)
        scale = min(1, MAX_SIDE_PIXELS / max(width, height))
        output_size = (_round_to_even(width * scale), _round_to_even(height * scale))
        stream = container.add_stream("libx264", options={"preset": "veryfast", "threads": "1"})
        stream.codec_context.width, stream.codec_context.height = output_size
        stream.codec_context.time_base = Fraction(1, TICKS_PER_SECOND)

        rows_by_frame_index = {frame_index: row for row, frame_index in enumerate(track["frame"][:].tolist())}
        times = track["time"][:]
        label_prefix = "Simulated data. " if recording["simulated"] else ""
        pts = -1
        for frame_index, frame in enumerate(reader.decode_frames(timeline, 0, len(timeline.times))):
            row = rows_by_frame_index.get(frame_index)
            if row is None:
                continue
            canvas = frame.crop_rgb(frame_roi, output_size)
            label = f"{label_prefix}{times[row]:.2f} s"
            if track["tracked"][row]:
                landmarks = track["landmarks"][row] * scale if "landmarks" in track else None
                _draw_face(canvas, track["box"][row] * scale, landmarks)
            else:
                label += ": not tracked"
            _draw_label(canvas, label)
            pts = max(pts + 1, round(times[row] * TICKS_PER_SECOND))
            output_frame = av.VideoFrame.from_ndarray(canvas, "rgb24")
            output_frame.pts = pts
            container.mux(stream.encode(output_frame))
            report_progress(f"{output_path.name}: {times[row]:.0f} of {times[-1]:.0f} s drawn")
        container.mux(stream.encode(None))


def _round_to_even(pixels: float) -> int:
    """Return the nearest positive even number, which 4:2:0 chroma subsampling requires."""
    return 2 * max(1, round(pixels / 2))


def _draw_label(canvas: np.ndarray, label: str) -> None:
    canvas[:LABEL_HEIGHT_PIXELS] //= 3
    cv2.putText(canvas, label, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)


def _draw_face(canvas: np.ndarray, box: np.ndarray, landmarks: np.ndarray | None) -> None:
    cv2.rectangle(canvas, np.rint(box).astype(int).tolist(), TRACK_COLOR, 1)
    if landmarks is None:
        return
    height, width = canvas.shape[:2]
    x, y = landmarks[:, :2].astype(int).clip(0, (width - 1, height - 1)).T
    canvas[y, x] = TRACK_COLOR
    if box[2] > LARGE_FACE_PIXELS:
        canvas[y - 1, x] = TRACK_COLOR
        canvas[y, x - 1] = TRACK_COLOR
        canvas[y - 1, x - 1] = TRACK_COLOR
