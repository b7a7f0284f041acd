"""Encode test videos as cameras and browsers do, and track them as the workflow does."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pandas as pd

from faceflow.geometry import create_roi
from faceflow.simulation.drawn_face import draw_face, paste_face
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.segment_files import write_index, write_indexed_segment
from faceflow.tracking.segment_merge import merge_segments, track_recording

CROP_SETTINGS = {"width": 96, "height": 96, "margin": 1.15}
HAAR_CONTEXT = TrackingContext({"tracker": "haar", "fps": 0, "crops": CROP_SETTINGS}, [])
BAR_COUNT = 8
BAR_WIDTH = 16
BAR_HEIGHT = 96


def encode_video(
    path, frames, fps=30, times=None, codec="libx264", configure_stream=None, muxer_options=None, **codec_options
):
    """Encode the RGB `frames` and return `path`. `times` gives each frame's timestamp in seconds."""
    default_options = {"preset": "ultrafast", "bf": "2"} if codec == "libx264" else {"b": "3M"}
    with av.open(str(path), "w", options=muxer_options or {}) as container:
        stream = container.add_stream(codec, fps, {"g": "12"} | default_options | codec_options)
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        for frame_index, image in enumerate(frames):
            if frame_index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
                if configure_stream:
                    configure_stream(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts = frame_index if times is None else round(1000 * times[frame_index])
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def generate_numbered_frames(frame_count):
    """Yield frames that show their index in binary, as black and white bars."""
    for frame_index in range(frame_count):
        bits = frame_index >> np.arange(BAR_COUNT) & 1
        row = (255 * bits).astype(np.uint8).repeat(BAR_WIDTH)
        yield np.tile(row[:, None], (BAR_HEIGHT, 1, 3))


def read_frame_number(frame):
    """Return the index that a decoded frame of `generate_numbered_frames` shows."""
    image = frame.crop_grayscale(frame.bounding_roi, (BAR_COUNT * BAR_WIDTH, BAR_HEIGHT))
    bits = image[BAR_HEIGHT // 2, BAR_WIDTH // 2 :: BAR_WIDTH] > 128
    return int(bits @ 2 ** np.arange(BAR_COUNT))


def decode_in_segments(reader, segment_count=1):
    """Return all frames of `reader`, decoding each segment separately."""
    timeline = reader.read_timeline()
    frames = []
    for segment_index in range(segment_count):
        frames += reader.decode_frames(timeline, *timeline.get_segment_range(segment_index, segment_count))
    return frames


def write_frame_directory(directory, frame_numbers):
    """Write the same drawn face as one PNG for each of `frame_numbers`, and return `directory`."""
    directory.mkdir()
    bgr_image = draw_scene((0, 120, 120), size=(240, 180))[..., ::-1]
    for frame_number in frame_numbers:
        cv2.imwrite(str(directory / f"take2_{frame_number}.png"), bgr_image)
    return directory


def draw_scene(*faces, size=(480, 270)):
    """Return an RGB frame with drawn `faces`, each given as (appearance_seed, center_x, side) in pixels."""
    width, height = size
    image = np.full((height, width, 3), 150, np.uint8)
    for appearance_seed, center_x, side in faces:
        roi = create_roi(complex(center_x, height / 2), side)
        image = paste_face(image, draw_face(appearance_seed=appearance_seed), roi)
    return image


def create_recording(path, **fields):
    """Return the recording for `path`, with `fields` overriding the defaults."""
    return {"id": path.stem, "path": str(path), "face": "largest", "fps": 0, "simulated": False} | fields


def track_to_table(path, context=HAAR_CONTEXT, output_directory=None, **fields):
    """Track `path` as one segment, and return its table and its record."""
    record = track_recording((output_directory or path.parent) / "out", create_recording(path, **fields), context)
    return read_face_table(record["files"]["table"]), record


def track_in_segments(path, segment_count, context=HAAR_CONTEXT, output_directory=None):
    """Track `path` with the steps for a long recording, and return the output paths by kind."""
    output_directory = (output_directory or path.parent) / "merged"
    recording = create_recording(path)
    index_path = output_directory / "index.h5"
    segment_paths = [output_directory / "segments" / f"{index}.h5" for index in range(segment_count)]
    write_index(index_path, recording, context)
    for segment_index, segment_path in enumerate(segment_paths):
        write_indexed_segment(segment_path, recording, context, index_path, segment_index, segment_count)
    return merge_segments(output_directory, recording, context, index_path, segment_paths)["files"]


def read_face_table(path):
    """Return the table at `path`, with the box's horizontal center as `center_x`."""
    table = pd.read_csv(path)
    return table.assign(center_x=table["x"] + table["width"] / 2)
