"""The ConvLSTM against its equations, its reference implementation and a stored network."""

from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.signal import correlate
from scipy.special import expit

from faceflow.models.serialization import load_arrays
from faceflow.models.training import get_device, load_weights
from faceflow.studies.deepfake.convlstm.network import ConvLstm, run_convlstm_layer
from reference.convlstm import ReferenceConvLstm

# A network with random weights, four random clips and their log odds, as faceflow 0.1.0's ConvLSTM saved and scored
# them. That was another implementation, so never generate these files again.
STORED_NETWORK_PATH = Path(__file__).with_name("data") / "convlstm_format_1.safetensors"
STORED_SCORES_PATH = Path(__file__).with_name("data") / "convlstm_format_1_scores.npz"
SCORE_TOLERANCE = 1e-4


def score_stored_clips(weights):
    """Return the log odds of the stored clips under `weights`, and the stored log odds."""
    # On the CPU, because a GPU's convolutions may round their inputs to TF32.
    network = load_weights(ConvLstm(image_size=16, hidden_unit_count=8), weights).cpu()
    with np.load(STORED_SCORES_PATH) as stored, torch.inference_mode():
        return network(torch.from_numpy(stored["clips"])).numpy(), stored["log_odds"]


@pytest.mark.parametrize("image_size", [2, 6, 8])
def test_layer_follows_the_convlstm_equations(image_size):
    rng = np.random.default_rng(image_size)
    frames = rng.normal(size=(4, 2, image_size, image_size))
    weight = rng.normal(0, 0.3, (12, 5, 3, 3))
    bias = rng.normal(size=12)
    states = run_convlstm_layer(torch.tensor(frames[:, None]), torch.tensor(weight), torch.tensor(bias))

    cell = np.zeros((3, image_size, image_size))
    expected_state = cell
    for frame, state in zip(frames, states, strict=True):
        inputs = np.pad(np.vstack([frame, expected_state]), ((0, 0), (1, 1), (1, 1)))
        gates = np.vstack([correlate(inputs, kernel, "valid") for kernel in weight]) + bias[:, None, None]
        input_gate, forget_gate, output_gate, candidate = np.split(gates, 4)
        cell = expit(forget_gate) * cell + expit(input_gate) * np.tanh(candidate)
        expected_state = expit(output_gate) * np.tanh(cell)
        np.testing.assert_allclose(state[0], expected_state, atol=1e-10)


@pytest.mark.parametrize("image_size", [8, 24])
def test_outputs_and_gradients_equal_the_reference(image_size):
    def compute_outputs_and_gradients(network_type):
        torch.manual_seed(0)
        network = network_type(image_size, 16).to(get_device()).double()
        clips = torch.randn(3, 5, image_size, image_size, 2).to(get_device()).double()
        training_outputs = network(clips)
        training_outputs.square().sum().backward()
        return [training_outputs, network.eval()(clips), *(parameter.grad for parameter in network.parameters())]

    actual = compute_outputs_and_gradients(ConvLstm)
    torch.testing.assert_close(actual, compute_outputs_and_gradients(ReferenceConvLstm))


def test_published_size_gives_3125_inputs_to_the_dense_layer():
    network = ConvLstm(200, 512).eval()
    with torch.inference_mode():
        assert network(torch.rand(1, 2, 200, 200, 2)).shape == (1,)
    assert network.head[0].weight.shape == (512, 3125)


def test_format_1_network_reproduces_expected_scores():
    log_odds, expected_log_odds = score_stored_clips(load_arrays(STORED_NETWORK_PATH, "network"))
    np.testing.assert_allclose(log_odds, expected_log_odds, atol=SCORE_TOLERANCE)


@pytest.mark.parametrize("layer", range(3))
@pytest.mark.parametrize("axis", range(4), ids=["gates", "inputs", "rows", "columns"])
def test_stored_scores_depend_on_the_layout_of_every_convolution(layer, axis):
    weights = load_arrays(STORED_NETWORK_PATH, "network")
    key = f"gates.{layer}.weight"
    log_odds, expected_log_odds = score_stored_clips(weights | {key: np.flip(weights[key], axis).copy()})
    assert np.abs(log_odds - expected_log_odds).max() > 100 * SCORE_TOLERANCE
