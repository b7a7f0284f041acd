"""Decoding of video containers: frame order, timestamps, orientation and unreadable files."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from faceflow.errors import InputError
from faceflow.geometry import scale_roi
from faceflow.io.video_reader import VideoReader
from support.videos import (
    decode_in_segments,
    draw_scene,
    encode_video,
    generate_numbered_frames,
    read_frame_number,
    track_to_table,
)

ENCODER_OPTIONS = {
    "a.mp4": {},
    "open_gop.mp4": {"x264-params": "open-gop=1"},
    "a.mov": {"codec": "mpeg4", "bf": "2"},
    "a.mkv": {},
    "h264.avi": {},
    "xvid.avi": {"codec": "mpeg4", "bf": "2"},
    "a.flv": {"codec": "flv"},
    "browser.webm": {"codec": "libvpx", "muxer_options": {"live": "1"}},  # with neither a duration nor an index
    "camcorder.mts": {"flags": "+ildct+ilme", "x264-params": "tff=1"},
    "a.mpg": {"codec": "mpeg2video", "bf": "2"},
}


def to_upright_rgb(frame):
    roi = scale_roi(frame.bounding_roi, frame.size[0] / max(frame.size))
    return frame.crop_rgb(roi, frame.size).astype(float)


def decode_first_image(path):
    return to_upright_rgb(decode_in_segments(VideoReader(path))[0])


@pytest.mark.parametrize("segment_count", [1, 4])
@pytest.mark.parametrize("filename", ENCODER_OPTIONS)
def test_every_frame_is_decoded_once_in_order_with_its_timestamp(tmp_path, filename, segment_count):
    path = encode_video(tmp_path / filename, generate_numbered_frames(100), 25, **ENCODER_OPTIONS[filename])
    reader = VideoReader(path)
    frames = decode_in_segments(reader, segment_count)
    assert [read_frame_number(frame) for frame in frames] == list(range(100))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(100) / 25, abs=1e-3)
    timeline = reader.read_timeline()
    assert timeline.warnings == []
    assert not timeline.is_truncated
    assert reader.corrupt_frame_count == 0
    assert reader.read_extent()[0] == pytest.approx(4, abs=0.5)  # the header's duration is an estimate
    start_index, stop_index = timeline.get_segment_range(1, 4)
    assert 0 < start_index < stop_index < start_index + 50


@pytest.mark.parametrize("filename", ["a.mp4", "browser.webm"])
def test_variable_frame_rate_keeps_its_timestamps(tmp_path, filename):
    intervals = np.random.default_rng(0).choice([0.017, 0.033, 0.1, 0.9], 80, p=[0.3, 0.4, 0.25, 0.05])
    times = 7 + np.cumsum(intervals)
    path = encode_video(tmp_path / filename, generate_numbered_frames(80), times=times, **ENCODER_OPTIONS[filename])
    frames = decode_in_segments(VideoReader(path), 3)
    assert [frame.time for frame in frames] == pytest.approx(times - times[0], abs=1e-3)


@pytest.mark.parametrize("segment_count", [1, 3])
def test_times_continue_after_a_clock_reset(tmp_path, segment_count):
    images = list(generate_numbered_frames(100))
    first_half = encode_video(tmp_path / "first.mts", images[:50], 25).read_bytes()
    second_half = encode_video(tmp_path / "second.mts", images[50:], 25).read_bytes()
    (tmp_path / "concatenated.mts").write_bytes(first_half + second_half)
    frames = decode_in_segments(VideoReader(tmp_path / "concatenated.mts"), segment_count)
    assert [read_frame_number(frame) for frame in frames] == list(range(100))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(100) / 25, abs=1e-3)


def test_duplicate_timestamps_are_separated_and_tracked(tmp_path):
    source_path = encode_video(tmp_path / "source.mkv", [draw_scene((0, 240, 120))] * 30, 25, bf="0")
    with av.open(source_path) as source, av.open(tmp_path / "duplicates.mkv", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.pts = packet.pts // 120 * 120
                packet.dts = packet.pts
                packet.stream = stream
                output.mux(packet)
    table, record = track_to_table(tmp_path / "duplicates.mkv")
    assert list(table["time"]) == pytest.approx(np.arange(30) / 25, abs=1e-3)
    assert table["tracked"].all()
    assert "repeat" in record["notes"][0]
    assert not record["cut_off"]


@pytest.mark.parametrize(("degrees", "is_mirrored"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_display_rotation_is_applied(tmp_path, degrees, is_mirrored):
    displayed_image = draw_scene((0, 150, 120))
    stored_image = np.rot90(displayed_image[:, ::-1] if is_mirrored else displayed_image, -degrees // 90)
    path = encode_video(
        tmp_path / "phone.mp4",
        [stored_image] * 5,
        configure_stream=lambda stream: stream.set_display_rotation(degrees, hflip=is_mirrored),
    )
    assert np.abs(decode_first_image(path) - displayed_image).mean() < 3
    table, _ = track_to_table(path)
    assert table["center_x"].to_numpy() == pytest.approx(150, abs=8)


def test_non_square_pixels_are_resampled(tmp_path):
    def set_aspect_ratio(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    displayed_image = draw_scene((0, 150, 120))
    stored_image = cv2.resize(displayed_image, (360, 270), interpolation=cv2.INTER_AREA)
    path = encode_video(tmp_path / "a.mts", [stored_image] * 3, configure_stream=set_aspect_ratio)
    assert np.abs(decode_first_image(path) - displayed_image).mean() < 3


def test_interlaced_frame_has_no_combing(tmp_path):
    first_field_image = draw_scene((0, 200, 120), size=(480, 272))
    interlaced_image = draw_scene((0, 220, 120), size=(480, 272))
    interlaced_image[::2] = first_field_image[::2]
    path = encode_video(tmp_path / "a.mts", [interlaced_image] * 3, crf="10", **ENCODER_OPTIONS["camcorder.mts"])
    combing_error = np.abs(interlaced_image.astype(float) - first_field_image).mean()
    assert np.abs(decode_first_image(path) - first_field_image).mean() < combing_error / 2


def test_real_clips_match_ffmpeg_in_color_and_frame_count(clips):
    for path in sorted(clips.iterdir()):
        with av.open(path) as container:
            av_frames = container.decode(video=0)
            expected_image = next(av_frames).to_ndarray(format="rgb24")
            expected_count = 1 + sum(1 for _ in av_frames)
        reader = VideoReader(path)
        timeline = reader.read_timeline()
        frames = reader.decode_frames(timeline, 0, len(timeline.times))
        assert np.abs(to_upright_rgb(next(frames)) - expected_image).mean() < 2, path
        assert 1 + sum(1 for _ in frames) == expected_count, path
        assert timeline.warnings == [], path


@pytest.mark.parametrize("filename", ["a.mkv", "h264.avi", "a.flv", "browser.webm", "fast_start.mp4"])
def test_truncated_file_yields_its_frames_and_is_flagged(tmp_path, filename):
    options = ENCODER_OPTIONS.get(filename, {"muxer_options": {"movflags": "faststart"}})
    path = encode_video(tmp_path / filename, generate_numbered_frames(250), **options)
    path.write_bytes(path.read_bytes()[: int(0.6 * path.stat().st_size)])
    reader = VideoReader(path)
    frame_numbers = [read_frame_number(frame) for frame in decode_in_segments(reader)]
    assert frame_numbers[:20] == list(range(20))
    timeline = reader.read_timeline()
    assert "cut off" in timeline.warnings[0]
    assert timeline.is_truncated


def test_each_unreadable_file_has_a_specific_error(tmp_path):
    content = encode_video(tmp_path / "complete.mp4", generate_numbered_frames(50)).read_bytes()
    messages_by_content = {
        b"": "is empty",
        content[: len(content) // 2]: "index is missing",
        b"some notes" * 50: "not a video",
    }
    for invalid_content, expected_message in messages_by_content.items():
        (tmp_path / "a.mp4").write_bytes(invalid_content)
        with pytest.raises(InputError, match=expected_message):
            track_to_table(tmp_path / "a.mp4")
    with pytest.raises(InputError, match="No such file"):
        track_to_table(tmp_path / "absent.mp4")
    _, record = track_to_table(tmp_path / "complete.mp4")
    assert record["notes"] == ["no face was found in it"]


def test_raw_stream_without_a_frame_rate_is_rejected(tmp_path):
    _, jpeg = cv2.imencode(".jpg", draw_scene())
    (tmp_path / "camera.avi").write_bytes(jpeg.tobytes() * 10)
    with pytest.raises(InputError, match="states no frame rate"):
        track_to_table(tmp_path / "camera.avi")


def test_size_and_duration_limits_are_checked_before_decoding(tmp_path):
    large_path = encode_video(tmp_path / "large.mp4", [np.zeros((2400, 4400, 3), np.uint8)])
    with pytest.raises(InputError, match="4400 x 2400 are over the limit"):
        VideoReader(large_path).read_timeline()
    long_path = encode_video(tmp_path / "long.mkv", generate_numbered_frames(6), times=np.arange(6) * 3600)
    with pytest.raises(InputError, match="longer than the limit of 4 hours"):
        VideoReader(long_path).read_timeline()
