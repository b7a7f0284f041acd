"""The selection and encoding of the raters' clips, and the page that holds them."""

import base64
import io
import json
import re

import av
import numpy as np
import pandas as pd
import pytest

from faceflow.studies.cit.raters.clips import SAMPLE_RATE, VideoClipSource, encode_clip
from faceflow.studies.cit.raters.page import write_raters_page
from faceflow.studies.cit.raters.selection import describe_ineligibility, read_logged_answers, select_clips
from support.registrations import CIT_CONFIG
from support.videos import encode_video, generate_numbered_frames

FPS = 10
EVENT_SETTINGS = CIT_CONFIG["events"]
RATER_SETTINGS = CIT_CONFIG["raters"]
ITEM_TEXT = "a secret"


def open_clip(clip):
    """Return the container of a base64 `clip`."""
    return av.open(io.BytesIO(base64.b64decode(clip)))


def decode_frame_numbers(clip):
    """Return the number that each frame of `clip` shows, as `generate_numbered_frames` draws it."""
    with open_clip(clip) as container:
        bit_rows = [frame.to_ndarray(format="gray")[48, 8::16] > 128 for frame in container.decode(video=0)]
    return [int(bits @ 2 ** np.arange(8)) for bits in bit_rows]


def write_event_log(path, questions, repeats, control_count=1):
    """Write and return a log with an answer of 0.4 s every 0.5 s."""
    trial_types = ["critical"] + ["control"] * control_count
    rng = np.random.default_rng(0)
    rows = [(question, trial_type) for question in questions * repeats for trial_type in rng.permutation(trial_types)]
    events = pd.DataFrame(rows, columns=["question", "trial_type"]).assign(item=ITEM_TEXT, duration=0.4)
    events.assign(onset=0.95 + 0.5 * events.index).to_csv(path, sep="\t", index=False)
    return pd.read_csv(path, sep="\t")


@pytest.mark.parametrize("control_count", [1, 4])
def test_default_study_has_160_training_clips_and_40_of_a_held_out_question(tmp_path, control_count):
    write_event_log(tmp_path / "a.tsv", list("abcde"), 20, control_count)
    answers = read_logged_answers([{"id": "a", "events": tmp_path / "a.tsv"}], EVENT_SETTINGS)
    training_answers, test_answers = select_clips(answers, RATER_SETTINGS, 0)
    assert (len(training_answers), training_answers["critical"].sum()) == (160, 80)
    assert (len(test_answers), test_answers["critical"].sum()) == (40, 20)
    assert test_answers["question"].nunique() == 1
    assert set(training_answers["question"]) == set("abcde") - set(test_answers["question"])
    assert not test_answers["onset"].is_monotonic_increasing

    _, requested_answers = select_clips(answers, RATER_SETTINGS | {"question": "C"}, 0)
    assert set(requested_answers["question"]) == {"c"}

    other_answers = read_logged_answers([{"id": "b", "events": tmp_path / "a.tsv"}], EVENT_SETTINGS)
    _, other_test_answers = select_clips(other_answers, RATER_SETTINGS, 0)
    assert other_test_answers["critical"].tolist() != test_answers["critical"].tolist()


def test_ineligible_subject_gets_a_reason(tmp_path):
    write_event_log(tmp_path / "a.tsv", ["name"], 5)
    rows = [{"id": "a", "events": tmp_path / "a.tsv"}]
    assert "two questions" in describe_ineligibility(rows, EVENT_SETTINGS, RATER_SETTINGS)
    assert "no video" in describe_ineligibility([], EVENT_SETTINGS, RATER_SETTINGS)


def test_page_shows_each_answers_frames_and_holds_no_test_label(tmp_path):
    events = write_event_log(tmp_path / "a.tsv", list("abc"), 4)
    video_path = encode_video(tmp_path / "a.mp4", generate_numbered_frames(150), FPS)
    row = {"id": "a", "recording": str(video_path), "events": tmp_path / "a.tsv", "offset": 1}
    settings = {"raters": RATER_SETTINGS | {"question": "b"}, "events": EVENT_SETTINGS, "seed": 0}

    def render_page():
        """Return the page's DATA and clips."""
        write_raters_page(tmp_path / "a.html", "", "a", [row], settings, is_demo=False)
        html = (tmp_path / "a.html").read_text(encoding="utf-8")
        assert ITEM_TEXT not in html
        return json.loads(re.search('id="data">(.*?)</script>', html)[1]), re.findall('"clip">(.*?)</script>', html)

    data, clips = render_page()
    clip_frames = [decode_frame_numbers(clip) for clip in clips]
    assert sorted(clip_frames) == [list(range(start, start + 4)) for start in range(20, 140, 5)]
    shown_events = events.loc[[(frame_numbers[0] - 20) // 5 for frame_numbers in clip_frames]]
    assert data["learn"] == shown_events["trial_type"][:16].tolist()
    assert set(shown_events["question"][16:]) == {"b"}

    # With the test labels swapped, the page has the same clip ids, and differs only in their order.
    swapped_types = events["trial_type"].map({"critical": "control", "control": "critical"})
    trial_types = swapped_types.where(events["question"] == "b", events["trial_type"])
    events.assign(trial_type=trial_types).to_csv(row["events"], index=False)
    swapped_data, _ = render_page()
    assert sorted(swapped_data["test"]) == sorted(data["test"])
    assert {key for key in data if swapped_data[key] != data[key]} <= {"test", "id"}


def write_video_with_tone(path, tone_frame_index):
    """Write 4 s of video whose audio is silent, except for a tone during one frame."""
    sample_rate = 16_000
    samples_per_frame = sample_rate // FPS
    with av.open(path, "w") as container:
        video_stream = container.add_stream("ffv1", FPS)
        audio_stream = container.add_stream("pcm_s16le", sample_rate, layout="mono")
        video_stream.codec_context.width = 128
        video_stream.codec_context.height = 96
        for frame_index, pixels in enumerate(generate_numbered_frames(40)):
            amplitude = 20_000 if frame_index == tone_frame_index else 0
            samples = amplitude * np.sin(np.arange(samples_per_frame) / 5)
            audio_frame = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
            audio_frame.sample_rate = sample_rate
            audio_frame.pts = samples_per_frame * frame_index
            container.mux(video_stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(audio_stream.encode(audio_frame))


def test_clip_has_audio_only_on_request_and_it_is_aligned(tmp_path):
    write_video_with_tone(tmp_path / "a.mkv", tone_frame_index=25)
    source = VideoClipSource({"recording": tmp_path / "a.mkv"})
    with open_clip(encode_clip(source, 2, 1, include_audio=False)) as container:
        assert not container.streams.audio
    with open_clip(encode_clip(source, 2, 1, include_audio=True)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    tone_times = np.flatnonzero(np.abs(samples) > 0.3) / SAMPLE_RATE
    assert tone_times[[0, -1]] == pytest.approx([0.5, 0.6], abs=0.02)
