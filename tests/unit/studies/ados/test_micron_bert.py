"""Micron-BERT's network, pre-training and features, on synthetic textures."""

import cv2
import numpy as np
import pandas as pd
import pytest
import torch

from faceflow import storage
from faceflow.models.training import get_device, load_weights
from faceflow.studies.ados.methods.micron_bert import NETWORK_SIZES
from faceflow.studies.ados.methods.micron_bert.network import MicronBert, draw_swap_mask
from faceflow.studies.ados.methods.micron_bert.training import (
    AUGMENTATIONS,
    augment_pairs,
    compute_mean_features,
    pretrain_network,
)

SETTINGS = {"size": "small", "learning_rate": 0.001, "batch": 16, "epochs": 4, "patience": 4, "seed": 0}
SUMMARIES = pd.DataFrame({"subject": list("abcdef")})
TRAINING_SUMMARIES = SUMMARIES[:5]
PAIR_COUNT = 192


def generate_texture_pairs(seed, pair_count):
    """Return pairs in which a block of 2 x 2 patches moves by three pixels, and the mask of those patches."""
    rng = np.random.default_rng(seed)
    pairs = []
    patch_masks = np.zeros((pair_count, 8, 8), bool)
    for patch_mask in patch_masks:
        onset = cv2.normalize(cv2.GaussianBlur(rng.random((64, 64)), (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
        row, column = rng.integers(7, size=2)
        patch_mask[row : row + 2, column : column + 2] = True
        pixel_mask = patch_mask.repeat(8, 0).repeat(8, 1)
        pairs.append([onset, np.where(pixel_mask, np.roll(onset, 3, axis=0), onset)])
    noisy_pairs = np.array(pairs) + rng.normal(0, 2, (pair_count, 2, 64, 64))
    return noisy_pairs.clip(0, 255).astype(np.uint8), patch_masks


def write_pairs(path, pairs):
    """Write `pairs` as events of each subject of SUMMARIES in turn."""
    summary_indices = np.arange(len(pairs)) % len(SUMMARIES)
    storage.save_tree(path, {"pairs": pairs, "row": summary_indices, "is_event": np.ones(len(pairs), bool)})
    return path


def compute_attention(network, pairs):
    onset, apex = network.extract_patches(torch.from_numpy(pairs).to(get_device()))
    return network.compute_attention(apex, onset)


@pytest.fixture(scope="module")
def pairs_path(tmp_path_factory):
    pairs, _ = generate_texture_pairs(0, PAIR_COUNT)
    return write_pairs(tmp_path_factory.mktemp("micron_bert") / "pairs.h5", pairs)


@pytest.fixture(scope="module")
def training(pairs_path):
    return pretrain_network(pairs_path, TRAINING_SUMMARIES, SETTINGS, pairs_path.with_name("checkpoint"), "")


@pytest.fixture
def network(training):
    return load_weights(MicronBert(NETWORK_SIZES["small"]), training.weights)


def test_pretraining_reduces_training_and_validation_loss(training):
    first_epoch, *_, last_epoch = training.history
    assert last_epoch["training_loss"] < 0.7 * first_epoch["training_loss"]
    assert last_epoch["validation_loss"] < first_epoch["validation_loss"]


def test_diagonal_attention_concentrates_on_changed_patches(network):
    pairs, patch_masks = generate_texture_pairs(1, 20)
    weights = compute_attention(network, pairs).diagonal_weights.detach().cpu().numpy()
    assert weights[patch_masks.reshape(20, -1)].sum() / weights.sum() > 0.5  # they are a sixteenth of the patches


@pytest.mark.parametrize(
    ("attention_name", "parameter_name"),
    [("diagonal_weights", "match.weight"), ("interest_weights", "encoder.1.qkv.1.weight")],
)
def test_f_dma_depends_on_both_attentions(network, attention_name, parameter_name):
    """`match` serves only the diagonal attention, and the last block's queries determine the Patch of Interest."""
    pairs, _ = generate_texture_pairs(1, 4)
    output = compute_attention(network, pairs)
    weights = getattr(output, attention_name)
    (weight_gradient,) = torch.autograd.grad(output.f_dma.square().sum(), weights, retain_graph=True)
    (parameter_gradient,) = torch.autograd.grad(weights.square().sum(), network.get_parameter(parameter_name))
    assert weight_gradient.abs().min() > 0
    assert parameter_gradient.abs().max() > 0


def test_pretraining_ignores_held_out_participant(training, tmp_path):
    pairs, _ = generate_texture_pairs(0, PAIR_COUNT)
    pairs[5::6] = 255 - pairs[5::6]
    altered_path = write_pairs(tmp_path / "pairs.h5", pairs)
    settings = SETTINGS | {"epochs": 1}
    altered_training = pretrain_network(altered_path, TRAINING_SUMMARIES, settings, tmp_path / "checkpoint", "")
    assert altered_training.history == training.history[:1]


def test_held_out_participant_is_not_augmented(pairs_path, training):
    features = compute_mean_features(pairs_path, training, np.arange(6) == 5, SETTINGS)
    assert features.any(axis=2).tolist() == [[True] * 4] * 5 + [[True, False, False, False]]


@pytest.mark.parametrize("grid_size", [8, 28])
def test_swap_mask_covers_about_half_of_patches(grid_size):
    rng = np.random.default_rng(0)
    assert all(0.45 <= draw_swap_mask(grid_size, rng).mean() < 0.7 for _ in range(20))


@pytest.mark.parametrize("augmentation", AUGMENTATIONS[1:])
def test_augmentation_changes_both_frames_identically(augmentation):
    pairs, _ = generate_texture_pairs(2, 3)
    static_pairs = pairs[:, [0, 0]]
    augmented_pairs = augment_pairs(static_pairs, augmentation, np.random.default_rng(0))
    assert (augmented_pairs != static_pairs).mean() > 0.5
    assert (augmented_pairs[:, 0] == augmented_pairs[:, 1]).all()


def test_published_size_computes_features():
    network = MicronBert(NETWORK_SIZES["published"])
    with torch.inference_mode():
        assert network.compute_features(torch.randint(256, (1, 2, 224, 224))).shape == (1, 16 * 512)
