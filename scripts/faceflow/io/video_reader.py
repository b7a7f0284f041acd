"""Read video files with FFmpeg's libraries."""

import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import av.format
import av.logging
import numpy as np

from faceflow.errors import InputError
from faceflow.io.frame import BT601, BT709, BT2020, Frame
from faceflow.io.timeline import Timeline, check_recording_limits, repair_timestamps, separate_duplicate_times

MAX_MISSING_SECONDS = 0.3  # a file whose packets end earlier than this before its declared duration is truncated
_PLANAR_FORMATS = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
_LUMA_COEFFICIENTS = {1: BT709, 9: BT2020}  # by FFmpeg's AVColorSpace
_FULL_COLOR_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG
_MP4_BOX_TYPES = (b"ftyp", b"wide", b"mdat")
# FFmpeg reports these two conditions only in its log.
_FFMPEG_MISSING_INDEX = "moov atom not found"
_FFMPEG_PREMATURE_END = "ended prematurely"

_FfmpegLog = list[tuple[int, str, str]]  # level, component and message


@dataclass(frozen=True)
class _PacketScan:
    """The metadata of a video stream's packets, in file order."""

    presentation_times: np.ndarray  # (packet_count,) seconds; NaN where a packet has no timestamp
    decoding_times: np.ndarray  # (packet_count,) likewise
    is_displayed: np.ndarray  # (packet_count,)
    keyframes: np.ndarray  # as in `Timeline`
    stream_hash: str
    end_time: float  # seconds, over all streams of the container
    has_demuxing_error: bool


@dataclass
class VideoReader:
    """A video file. Its methods raise an InputError that gives the reason without the path."""

    path: Path
    corrupt_frame_count: int = 0  # frames so far that the decoder rejected or concealed errors in

    def read_extent(self) -> tuple[float, float, int]:
        """Return the duration in seconds, the frame rate and the pixels per frame, from the header if it has them."""
        with self._open_container() as (container, stream, _):
            declared_seconds = _get_declared_seconds(container)
            fps = float(stream.average_rate or 30)
            pixel_count = stream.codec_context.width * stream.codec_context.height
        return declared_seconds or float(self.read_timeline().times[-1]), fps, pixel_count

    def read_encoding(self) -> tuple[str, int]:
        """Return the codec's name and the file's size in bytes."""
        with self._open_container() as (_, stream, _):
            return stream.codec_context.name, self.path.stat().st_size

    def read_timeline(self) -> Timeline:
        """Read the time of every frame without decoding any."""
        with self._open_container() as (container, stream, log):
            _check_frame_rate(container, stream)
            nominal_interval = 1 / float(stream.guessed_rate or 25)
            scan = _scan_packets(container, stream)
            truncation = _describe_truncation(container, stream, scan, log)
            has_b_frames = stream.codec_context.has_b_frames
        warnings = [truncation] if truncation else []
        if not scan.is_displayed.any():
            raise InputError(": ".join(["it holds no frames", *warnings]))

        decoding_times = repair_timestamps(scan.decoding_times, nominal_interval)
        presentation_delays = np.nan_to_num(scan.presentation_times - scan.decoding_times)
        displayed_packets = np.flatnonzero(scan.is_displayed)
        packet_times = (decoding_times + presentation_delays)[displayed_packets]
        if has_b_frames:
            displayed_packets = displayed_packets[np.argsort(packet_times, kind="stable")]
        packet_frame_indices = np.full(len(scan.is_displayed), -1)
        packet_frame_indices[displayed_packets] = np.arange(len(displayed_packets))

        sorted_times = np.sort(packet_times) - packet_times.min()
        times = separate_duplicate_times(sorted_times, nominal_interval)
        check_recording_limits(seconds=times[-1])
        if (np.abs(decoding_times - scan.decoding_times) > 1e-4).any() or (times != sorted_times).any():
            warnings.append("timestamps that repeat or run backwards were evened out")
        return Timeline(
            times, packet_frame_indices, scan.keyframes, warnings, scan.stream_hash, is_truncated=truncation is not None
        )

    def decode_frames(self, timeline: Timeline, start_index: int, stop_index: int) -> Iterator[Frame]:
        """Yield the frames from `start_index` up to but excluding `stop_index`, as `timeline` indexes them."""
        # AVI timestamps are in decoding order, so there the decoder's output order decides.
        is_in_file_order = bool((np.diff(timeline.packet_frame_indices) > 0).all())
        earlier_keyframes = timeline.keyframes[timeline.keyframe_indices <= start_index]
        start_keyframe = earlier_keyframes[-1] if start_index and len(earlier_keyframes) else None
        frame_index = -1
        for av_frame, pixel_aspect_ratio in self._decode_from_keyframe(start_keyframe):
            timeline_index = frame_index + 1 if av_frame.pts is None else timeline.packet_frame_indices[av_frame.pts]
            if timeline_index < 0:
                continue
            if is_in_file_order and frame_index >= 0 and not av_frame.key_frame:
                frame_index += 1
            else:
                frame_index = max(frame_index + 1, timeline_index)
            if frame_index >= stop_index:
                return
            if frame_index >= start_index:
                if av_frame.is_corrupt:
                    self.corrupt_frame_count += 1
                yield _convert_frame(av_frame, timeline.times[frame_index], pixel_aspect_ratio)

    def _decode_from_keyframe(self, keyframe: np.ndarray | None) -> Iterator[tuple[Any, float]]:
        """Yield `_decode_packets` from `keyframe` on, or from the start of the file for None."""
        start_packet_index = 0
        if keyframe is not None:
            start_packet_index = int(keyframe[0])
            with self._open_container() as (container, stream, _):
                packets = _seek_keyframe(container, stream, keyframe)
                if packets is not None:
                    yield from self._decode_packets(stream, packets, start_packet_index)
                    return
        with self._open_container() as (container, stream, _):
            packets = islice(_demux_packets(container, stream), start_packet_index, None)
            yield from self._decode_packets(stream, packets, start_packet_index)

    def _decode_packets(self, stream: Any, packets: Iterator[Any], start_index: int) -> Iterator[tuple[Any, float]]:
        """Yield each decoded frame, with its packet's index as `pts`, and the stream's pixel aspect ratio."""
        pixel_aspect_ratio = float(stream.sample_aspect_ratio or 1)
        decoder = stream.codec_context
        decoder.thread_count = 1
        for packet_index, packet in enumerate(chain(packets, [None]), start_index):  # None flushes the decoder
            if packet is not None:
                packet.pts = packet_index
                packet.dts = None
            try:
                av_frames = decoder.decode(packet)
            except av.FFmpegError:
                self.corrupt_frame_count += 1
                continue
            for av_frame in av_frames:
                yield av_frame, pixel_aspect_ratio

    @contextmanager
    def _open_container(self) -> Iterator[tuple[Any, Any, _FfmpegLog]]:
        """Yield the container, its video stream and FFmpeg's error log."""
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        with av.logging.Capture() as log:
            try:
                if not self.path.stat().st_size:
                    raise InputError("the file is empty")
                with av.open(self.path, container_options={"protocol_whitelist": "file"}) as container:
                    stream: Any = container.streams.best("video")
                    if stream is None or stream.codec_context is None:
                        raise InputError("it holds no video that can be decoded")
                    decoder = stream.codec_context
                    check_recording_limits(decoder.width, decoder.height, _get_declared_seconds(container))
                    yield container, stream, log
            except (av.FFmpegError, OSError) as error:
                ffmpeg_message = log[-1][2].strip() if log else error.strerror
                raise InputError(self._describe_read_error(ffmpeg_message)) from error

    def _describe_read_error(self, ffmpeg_message: str | None) -> str:
        if ffmpeg_message != _FFMPEG_MISSING_INDEX:
            return f"it cannot be read as a video ({ffmpeg_message})"
        # FFmpeg logs the same message for any file that merely has an MP4 suffix.
        with self.path.open("rb") as file:
            first_box_type = file.read(8)[4:]
        if first_box_type in _MP4_BOX_TYPES:
            return "its index is missing, as when a recording or a copy is cut off"
        return "it is not a video"


def _get_declared_seconds(container: Any) -> float:
    """Return the duration in the container's header, or 0 if it has none."""
    return (container.duration or 0) / av.time_base


def _check_frame_rate(container: Any, stream: Any) -> None:
    """Raise an InputError for a raw stream or concatenated images, for which FFmpeg would assume 25 fps."""
    is_raw = container.format.flags & av.format.Flags.no_timestamps.value
    if container.format.name.endswith("_pipe") or (is_raw and not stream.codec_context.framerate):
        raise InputError("it is a raw stream that states no frame rate; save it in a container, with its rate")


def _scan_packets(container: Any, stream: Any) -> _PacketScan:
    """Read the metadata of every packet of `stream`, as far as the file can be demuxed."""
    # Typed arrays keep a million packets within a few tens of megabytes.
    presentation_times = array("d")
    decoding_times = array("d")
    is_displayed = array("b")
    keyframes = array("q")
    time_base = float(stream.time_base)
    end_time = 0.0
    stream_crc = 0
    stream_bytes = 0
    has_demuxing_error = False
    try:
        for packet in container.demux():
            if not packet.size:
                continue
            pts = packet.dts if packet.pts is None else packet.pts
            end_time = max(end_time, ((pts or 0) + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream_index != stream.index:
                continue
            dts = pts if packet.dts is None else packet.dts
            if packet.is_keyframe and dts is not None:
                keyframes.extend([len(is_displayed), packet.pos or 0, packet.size, dts])
            presentation_times.append(np.nan if pts is None else pts * time_base)
            decoding_times.append(np.nan if dts is None else dts * time_base)
            is_displayed.append(not packet.is_discard)
            stream_crc = zlib.crc32(packet, stream_crc)
            stream_bytes += packet.size
            check_recording_limits(frame_count=len(is_displayed))
    except av.InvalidDataError:
        has_demuxing_error = True
    return _PacketScan(
        presentation_times=np.asarray(presentation_times),
        decoding_times=np.asarray(decoding_times),
        is_displayed=np.array(is_displayed, bool),
        keyframes=np.array(keyframes, np.int64).reshape(-1, 4),
        stream_hash=f"{stream_bytes}:{stream_crc:08x}",
        end_time=end_time,
        has_demuxing_error=has_demuxing_error,
    )


def _describe_truncation(container: Any, stream: Any, scan: _PacketScan, log: _FfmpegLog) -> str | None:
    """Return the warning for a truncated file, or None if the file is complete."""
    declared_seconds = _get_declared_seconds(container)
    if container.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit the file
        declared_seconds = float(stream.frames * stream.time_base)
    if scan.end_time < declared_seconds - MAX_MISSING_SECONDS:
        return f"it is cut off after {scan.end_time:.1f} of {declared_seconds:.1f} s"
    if scan.has_demuxing_error or any(_FFMPEG_PREMATURE_END in message for _, _, message in log):
        return "it is cut off"
    return None


def _demux_packets(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the non-empty packets of `stream`, as far as the file can be demuxed."""
    with suppress(av.InvalidDataError):  # `read_timeline` reports it
        yield from (packet for packet in container.demux(stream) if packet.size)


def _seek_keyframe(container: Any, stream: Any, keyframe: np.ndarray) -> Iterator[Any] | None:
    """Return the packets from `keyframe` on, or None if seeking misses it."""
    _, position, size, timestamp = keyframe.tolist()
    ticks_per_second = int(1 / stream.time_base)
    try:
        container.seek(timestamp - ticks_per_second, stream=stream)
    except av.FFmpegError:
        return None
    packets = _demux_packets(container, stream)
    for packet in packets:
        if (packet.pos or 0) >= position:
            is_keyframe_packet = (packet.pos, packet.size) == (position, size)
            return chain([packet], packets) if is_keyframe_packet else None
    return None


def _read_orientation(av_frame: Any) -> tuple[int, int, int, int]:
    """Return the frame's display matrix, rounded to a right-angle rotation or reflection."""
    display_matrix = av_frame.side_data.get("DISPLAYMATRIX")
    if display_matrix is None:
        return (1, 0, 0, 1)
    xx, xy, _, yx, yy = np.frombuffer(display_matrix, np.int32)[:5].tolist()
    if abs(xx) >= abs(xy):
        return (int(np.sign(xx)), 0, 0, int(np.sign(yy)))
    return (0, int(np.sign(xy)), int(np.sign(yx)), 0)


def _convert_frame(av_frame: Any, time: float, pixel_aspect_ratio: float) -> Frame:
    """Wrap a decoded frame's planes, without copying them if they are 8-bit planar YUV."""
    check_recording_limits(av_frame.width, av_frame.height)
    # Non-square pixels are corrected by upsampling one axis, never by downsampling the other.
    width = round(av_frame.width * max(pixel_aspect_ratio, 1))
    height = round(av_frame.height / min(pixel_aspect_ratio, 1))
    orientation = _read_orientation(av_frame)
    is_transposed = orientation[0] == 0
    size = (height, width) if is_transposed else (width, height)
    # The two fields of an interlaced frame have different times, so only one is used.
    row_step = 2 if av_frame.interlaced_frame else 1

    if av_frame.format.name in _PLANAR_FORMATS:
        is_full_range = av_frame.color_range == _FULL_COLOR_RANGE
        luma_coefficients = _LUMA_COEFFICIENTS.get(av_frame.colorspace, BT601)
    else:
        av_frame = av_frame.reformat(format="yuv444p", dst_colorspace="ITU601", dst_color_range="JPEG", threads=1)
        is_full_range = True
        luma_coefficients = BT601

    planes = []
    for plane in av_frame.planes:
        padded_rows = np.frombuffer(plane, np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)
        planes.append(padded_rows[::row_step, : plane.width])
    return Frame(time, tuple(planes), size, orientation, is_full_range, luma_coefficients)
