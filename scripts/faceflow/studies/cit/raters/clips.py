"""Encode one answer as a short video, with no metadata about its source."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol, Self

import av
import numpy as np

from faceflow.errors import InputError, format_error
from faceflow.geometry import create_roi
from faceflow.io.recording_reader import open_recording
from faceflow.io.tracks import read_track
from faceflow.simulation.drawn_face import CANVAS_SIZE, draw_face, paste_face

MAX_FRAME_SIDE = 640  # pixels
SAMPLE_RATE = 48_000
SEEK_MARGIN_SECONDS = 0.5
_NOMINAL_FPS = 30  # each frame has its own timestamp
_VP8_OPTIONS = {"deadline": "realtime", "cpu-used": "-6", "b": "600k", "crf": "10", "threads": "1"}
_DRAWN_CHANNELS = ("eyeBlinkLeft", "browInnerUp", "mouthSmileLeft", "jawOpen")  # in the order of `draw_face`
_DRAWN_FRAME_STEP = 2
_BACKGROUND_GRAY_LEVEL = 160
TimedFrames = Iterator[tuple[float, np.ndarray]]  # each frame's time in seconds, and its RGB pixels


class ClipSource(Protocol):
    """A recording from which clips are cut."""

    times: np.ndarray  # of each frame, in seconds

    def iter_frames(self, start_frame: int, end_frame: int) -> TimedFrames:
        """Yield the frames from `start_frame` up to, and excluding, `end_frame`."""
        ...

    def read_audio(self, start_time: float, seconds: float) -> np.ndarray | None:
        """Return mono samples at SAMPLE_RATE, or None if the recording has no readable audio."""
        ...


class VideoClipSource:
    """The video or the frame directory of a sample sheet's row."""

    def __init__(self, row: dict[str, Any]) -> None:
        self.path = Path(row["recording"])
        self.reader = open_recording({"path": self.path, "fps": row.get("fps")})
        try:
            self.timeline = self.reader.read_timeline()
        except InputError as error:
            raise InputError(format_error(self.path, str(error))) from error
        self.times = self.timeline.times

    def iter_frames(self, start_frame: int, end_frame: int) -> TimedFrames:
        for frame in self.reader.decode_frames(self.timeline, start_frame, end_frame):
            width, height = frame.size
            scale = min(1, MAX_FRAME_SIDE / max(width, height))
            output_size = _round_to_even(width * scale), _round_to_even(height * scale)
            yield frame.time, frame.crop_rgb(create_roi(complex(width, height) / 2, width), output_size)

    def read_audio(self, start_time: float, seconds: float) -> np.ndarray | None:
        try:
            with av.open(self.path, container_options={"protocol_whitelist": "file"}) as container:
                return _decode_audio(container, start_time, seconds) if container.streams.audio else None
        except av.FFmpegError:
            return None


def _round_to_even(length: float) -> int:
    """Return the nearest positive even number, as chroma subsampling requires."""
    return 2 * max(1, round(length / 2))


def _decode_audio(container: Any, start_time: float, seconds: float) -> np.ndarray:
    """Return `seconds` of audio from `start_time`, which counts from the first video frame. Silence fills any gap."""
    video_stream = container.streams.best("video")
    container_start_time = start_time + float((video_stream.start_time or 0) * video_stream.time_base)
    container.seek(max(0, int((container_start_time - SEEK_MARGIN_SECONDS) * av.time_base)))
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    blocks = [np.zeros(0, np.float32)]
    first_block_time = np.inf
    for frame in container.decode(audio=0):
        if frame.time > container_start_time + seconds:
            break
        first_block_time = min(first_block_time, frame.time)
        blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]

    sample_count = round(seconds * SAMPLE_RATE)
    # The offset is negative if the audio starts after the clip does.
    start_offset = round(max(container_start_time - first_block_time, -seconds) * SAMPLE_RATE)
    samples = np.concatenate(blocks)[max(start_offset, 0) :]
    return np.pad(samples, (max(-start_offset, 0), sample_count))[:sample_count]


@dataclass
class DrawnClipSource:
    """A simulated subject, rendered as a drawn face that four of their channels animate."""

    times: np.ndarray
    movements: np.ndarray  # shape (frame_count, 4), from 0 to 1

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        """Read the export of a row of the demo's sample sheet."""
        track = read_track(Path(row["recording"])).drop_untracked()
        movements = track.select_channels(_DRAWN_CHANNELS).values.clip(0, 1)
        return cls(track.time[::_DRAWN_FRAME_STEP], movements[::_DRAWN_FRAME_STEP])

    def iter_frames(self, start_frame: int, end_frame: int) -> TimedFrames:
        background = np.full((CANVAS_SIZE, CANVAS_SIZE, 3), _BACKGROUND_GRAY_LEVEL, np.uint8)
        roi = create_roi(complex(CANVAS_SIZE, CANVAS_SIZE) / 2, CANVAS_SIZE / 2)
        for frame_index in range(start_frame, end_frame):
            face = draw_face(*self.movements[frame_index].tolist())
            yield self.times[frame_index], paste_face(background, face, roi)

    def read_audio(self, start_time: float, seconds: float) -> None:
        return None


def get_frame_range(source: ClipSource, onset: float, seconds: float) -> tuple[int, int]:
    """Return the index of an answer's first frame, and the index after its last."""
    start_frame, end_frame = np.searchsorted(source.times, [onset, onset + seconds]).tolist()
    return start_frame, end_frame


def encode_clip(source: ClipSource, onset: float, seconds: float, include_audio: bool) -> str:
    """Return `seconds` of `source` from `onset` as a base64 WebM file."""
    start_frame, end_frame = get_frame_range(source, onset, seconds)
    start_time = source.times[start_frame]
    samples = source.read_audio(start_time, seconds) if include_audio else None
    webm_bytes = _encode_webm(source.iter_frames(start_frame, end_frame), start_time, samples)
    return base64.b64encode(webm_bytes).decode()


def _encode_webm(frames: TimedFrames, start_time: float, samples: np.ndarray | None) -> bytes:
    """Encode `frames` as VP8, with times that count from `start_time`, and any `samples` as Opus."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", "webm") as container:
        video_stream: Any = container.add_stream("libvpx", _NOMINAL_FPS, _VP8_OPTIONS)
        video_stream.codec_context.time_base = Fraction(1, 1000)
        # Every stream must be added before the first packet is written.
        audio_stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono") if samples is not None else None
        timestamp_ms = -1
        for frame_index, (time, pixels) in enumerate(frames):
            if frame_index == 0:
                video_stream.codec_context.height, video_stream.codec_context.width = pixels.shape[:2]
            timestamp_ms = max(timestamp_ms + 1, round(1000 * (time - start_time)))
            video_frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            video_frame.pts = timestamp_ms
            container.mux(video_stream.encode(video_frame))
        container.mux(video_stream.encode(None))
        if audio_stream is not None and samples is not None:
            audio_frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            audio_frame.sample_rate = SAMPLE_RATE
            audio_frame.pts = 0
            container.mux([*audio_stream.encode(audio_frame), *audio_stream.encode(None)])
    return buffer.getvalue()
