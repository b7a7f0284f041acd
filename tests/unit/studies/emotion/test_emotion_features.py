import numpy as np
import pytest

from faceflow.studies.emotion.features.histograms import compute_flow_histogram
from faceflow.studies.emotion.features.summaries import summarize_time_series
from reference import emotion as reference


def test_flow_histogram_matches_reference():
    flow = np.random.default_rng(0).normal(size=(320, 240, 2)).astype(np.float32)
    flow[:40] = 0
    assert np.array_equal(compute_flow_histogram(flow), reference.compute_flow_histogram(flow))


@pytest.mark.parametrize("frame_count", [101, 401])
def test_summaries_do_not_depend_on_the_frame_rate(frame_count):
    time = np.linspace(0, 4, frame_count)
    summaries = summarize_time_series(time, (time / 4)[:, None], ("jaw",))
    expected = {"mean": 0.5, "low": 0.1, "high": 0.9, "spread": 12**-0.5, "speed": 0.25, "rise": 0.5}
    assert summaries == pytest.approx({f"jaw: {name}": value for name, value in expected.items()}, abs=0.01)
