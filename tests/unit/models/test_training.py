from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from faceflow.errors import InputError
from faceflow.models.training import TrainingTask, load_weights, predict_batches, train_network
from faceflow.models.training_data import iter_batches, select_validation_subjects

X = np.random.default_rng(0).normal(size=(64, 3)).astype(np.float32)
Y = X @ np.float32([[1], [-2], [0.5]])


def build_network():
    return nn.Sequential(nn.Linear(3, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.Linear(16, 1))


def load_batches(rng, target_sign=1):
    return ((X[rows], target_sign * Y[rows]) for rows in iter_batches(np.arange(len(X)), 16, rng))


TASK = TrainingTask(
    build_network=build_network,
    build_optimizer=partial(torch.optim.Adam, lr=0.03),
    compute_losses=lambda network, x, y: {"loss": nn.functional.mse_loss(network(x), y)},
    load_training_batches=load_batches,
    load_validation_batches=load_batches,
    max_epochs=12,
    max_epochs_without_improvement=12,
    seed=1,
)


def predict_targets(weights):
    return predict_batches(load_weights(build_network(), weights), [(X,)])


def test_network_learns_a_linear_function(tmp_path):
    result = train_network(TASK, tmp_path / "checkpoint", "")
    assert np.corrcoef(predict_targets(result.weights)[:, 0], Y[:, 0])[0, 1] > 0.99


def test_interrupted_training_resumes_to_the_same_result(tmp_path):
    started_epoch_count = 0

    def load_batches_until_interrupt(rng):
        nonlocal started_epoch_count
        started_epoch_count += 1
        if started_epoch_count == 5:
            raise KeyboardInterrupt
        return load_batches(rng)

    task = replace(TASK, load_training_batches=load_batches_until_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_network(task, tmp_path / "interrupted", "same")
    resumed = train_network(task, tmp_path / "interrupted", "same")
    expected = train_network(TASK, tmp_path / "uninterrupted", "same")
    assert started_epoch_count == 13
    assert resumed.history == expected.history
    np.testing.assert_equal(resumed.weights, expected.weights)
    assert train_network(replace(TASK, seed=2), tmp_path / "uninterrupted", "other").history != expected.history


def test_early_stopping_keeps_the_epoch_with_the_lowest_validation_loss(tmp_path):
    task = replace(
        TASK, load_validation_batches=partial(load_batches, target_sign=-1), max_epochs_without_improvement=2
    )
    result = train_network(task, tmp_path / "checkpoint", "")
    assert len(result.history) == result.best_epoch + 3 < 12
    loss = np.mean((predict_targets(result.weights) + Y) ** 2)
    assert loss == pytest.approx(min(metrics["validation_loss"] for metrics in result.history), rel=1e-4)


def test_diverging_loss_raises_an_error_that_names_the_learning_rate(tmp_path):
    task = replace(TASK, build_optimizer=partial(torch.optim.SGD, lr=1e6))
    with pytest.raises(InputError, match="lower the learning rate"):
        train_network(task, tmp_path / "checkpoint", "")


@pytest.mark.parametrize(("subject_count", "expected_count"), [(1, 0), (2, 1), (10, 2)])
def test_validation_split_leaves_a_training_subject(subject_count, expected_count):
    assert len(select_validation_subjects(np.arange(subject_count).repeat(3), 0)) == expected_count
