"""The cues, the detection of repeated frames and the ConvLSTM's input, on generated motion."""

import numpy as np
import pytest

from faceflow.studies.deepfake.crop_layout import CROP_PIXELS, GRID_SIZE
from faceflow.studies.deepfake.cues import compute_cues
from faceflow.studies.deepfake.features.sequences import convert_to_polar
from faceflow.studies.deepfake.repeated_frames import estimate_repeated_fraction


@pytest.mark.parametrize("repeat_count", [1, 2, 3, 6, 10])
@pytest.mark.parametrize("seed", range(5))
def test_repeated_fraction_of_a_swaying_head(seed, repeat_count):
    rng = np.random.default_rng(seed)
    seconds = np.arange(300) // repeat_count * repeat_count / 30
    position = 0.1 * np.sin(rng.uniform(2, 5) * seconds + rng.uniform(0, 6)) + rng.normal(0, 2e-4, 300)
    assert estimate_repeated_fraction(np.abs(np.diff(position))) == pytest.approx(1 - 1 / repeat_count, abs=0.05)


def test_uniform_motion_in_unequal_steps_is_not_jitter():
    rng = np.random.default_rng(0)
    crops = rng.integers(256, size=(40, CROP_PIXELS, CROP_PIXELS), dtype=np.uint8)
    colors = np.zeros((40, GRID_SIZE, GRID_SIZE, 3), np.uint8)
    rois = np.tile([100.0, 100, 150, 0], (40, 1))
    velocity = rng.normal(0, 0.5, (GRID_SIZE, GRID_SIZE, 2))

    def compute_cues_for_steps(step_lengths):
        return compute_cues(crops, colors, rois, step_lengths[:, None, None, None] * velocity, step_lengths)

    unequal_steps = np.resize([2.0, 2, 1], 39)  # 50 fps subsampled to 30
    equal_steps = np.full(39, unequal_steps.mean())
    np.testing.assert_allclose(compute_cues_for_steps(equal_steps), compute_cues_for_steps(unequal_steps), atol=0.01)


def test_angles_are_not_averaged_across_a_full_turn():
    flow = np.float32([[[1, 0.1], [1, -0.1]], [[1, 0.1], [1, -0.05]]])
    assert convert_to_polar(flow, 1).ravel() == pytest.approx([1, 0], abs=0.01)
