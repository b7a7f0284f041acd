"""SOFTNet's network, labels, training batches and peak detection."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional

from faceflow import storage
from faceflow.studies.spotting.methods.softnet import training
from faceflow.studies.spotting.methods.softnet.network import SoftNet
from faceflow.studies.spotting.methods.softnet.peaks import PeakThreshold, ScoreSeries


class TaskCapturedError(Exception):
    """Carries the training task out of `train_spotter`."""


def raise_task(task, *_):
    raise TaskCapturedError(task)


def test_fused_network_equals_published_architecture():
    torch.manual_seed(0)
    network = SoftNet()
    inputs = torch.randint(256, (5, 42, 42, 3), dtype=torch.uint8)
    stream_outputs = []
    for channel, stream in enumerate(network.streams):
        torch.nn.init.normal_(stream.bias, std=0.1)
        stream_outputs.append(functional.max_pool2d(stream(inputs[:, None, ..., channel] / 255).relu(), 3))
    features = functional.max_pool2d(torch.cat(stream_outputs, dim=1), 2).flatten(1)
    expected_scores = network.score(network.hidden(features).relu())[:, 0]
    torch.testing.assert_close(network(inputs), expected_scores)
    assert sum(parameter.numel() for parameter in network.parameters()) == 314_817


def test_frame_is_positive_if_its_k_frames_overlap_an_annotation(tmp_path):
    input_path = tmp_path / "a.h5"
    storage.save_tree(input_path, {"time": np.arange(60) / 30, "micro": {"k": 6, "valid": np.arange(60) < 54}})
    annotations = pd.DataFrame({"onset": [20 / 30], "duration": [10 / 30]})
    labels = training.compute_pseudo_labels(input_path, "micro", annotations)
    annotated_frames = set(range(20, 30))
    expected_labels = [bool(annotated_frames & set(range(frame, frame + 6))) for frame in range(54)] + [-1] * 6
    assert list(labels) == expected_labels


@pytest.mark.parametrize(("kind", "expected_positive_count"), [("micro", 40), ("macro", 10)])
def test_only_micro_expressions_are_augmented(tmp_path, monkeypatch, kind, expected_positive_count):
    group = {"k": 1, "valid": np.ones(30, bool), "inputs": np.zeros((30, 42, 42, 3), np.uint8)}
    storage.save_tree(tmp_path / "a.h5", {"time": np.arange(30) / 10, kind: group})
    recordings = pd.DataFrame({"id": ["a"], "subject": ["a"], "input_path": [str(tmp_path / "a.h5")]})
    annotations = pd.DataFrame({"id": ["a"], "onset": [1.0], "duration": [1.0], "kind": [kind]})
    settings = {"seed": 0, "learning_rate": 0.1, "batch": 12, "epochs": 1, "patience": 1}
    monkeypatch.setattr(training, "train_network", raise_task)
    with pytest.raises(TaskCapturedError) as captured:
        training.train_spotter(kind, recordings, annotations, settings, tmp_path, "")
    (task,) = captured.value.args
    labels = np.concatenate([batch_labels for _, batch_labels in task.load_training_batches(np.random.default_rng(0))])
    assert (labels == 1).sum() == expected_positive_count
    assert (labels == 0).sum() == 10


def test_smoothing_does_not_shift_peak_and_noise_has_no_peak():
    times = np.arange(300) / 30
    noise = np.random.default_rng(0).normal(0.1, 0.02, 300)
    # A frame's flow spans six frames, so its midpoint is 0.1 s after the frame.
    scores = noise + np.exp(-(((times + 0.1 - 5) / 0.15) ** 2))
    threshold = PeakThreshold(fraction=0.55, floor=0.4)
    (event,) = ScoreSeries.from_frame_scores(times, scores, 6).find_candidates(threshold).itertuples()
    assert (event.apex, event.duration) == pytest.approx((5, 0.4), abs=0.04)
    assert ScoreSeries.from_frame_scores(times, noise, 6).find_candidates(threshold).empty
