"""Define the published network. Its attribute names are the keys of saved weights."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNEL_COUNTS = (2, 20, 10, 5)  # of the input, and of each layer's hidden state
GATE_COUNT = 4  # input, forget, output and cell candidate, in that order
MIN_NORM_MOMENTUM = 0.3


class ConvLstm(nn.Module):
    """Three ConvLSTM layers, each with batch normalization and 2 x 2 max pooling, and a dense classifier."""

    def __init__(self, image_size: int, hidden_unit_count: int) -> None:
        super().__init__()
        self.gates = nn.ModuleList(
            nn.Conv2d(input_channels + state_channels, GATE_COUNT * state_channels, kernel_size=3, padding=1)
            for input_channels, state_channels in pairwise(CHANNEL_COUNTS)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(state_channels) for state_channels in CHANNEL_COUNTS[1:])
        pooled_size = image_size // 2 ** len(self.gates)
        self.head = nn.Sequential(
            nn.Linear(CHANNEL_COUNTS[-1] * pooled_size**2, hidden_unit_count),
            nn.ReLU(),
            nn.Dropout(0.5),
            nn.Linear(hidden_unit_count, 1),
        )
        for convolution in self.gates:
            _initialize_gate_bias(convolution.get_parameter("bias"))

    def forward(self, clips: Tensor) -> Tensor:
        """Return the log odds that each clip is fake, shape (clip_count,).

        `clips` has shape (clip_count, frame_count, image_size, image_size, 2): the flow's magnitude and angle.
        """
        frames = clips.to(next(self.parameters())).permute(1, 0, 4, 2, 3)
        for convolution, norm in zip(self.gates, self.norms, strict=True):
            states = run_convlstm_layer(frames, convolution.get_parameter("weight"), convolution.get_parameter("bias"))
            if convolution is self.gates[-1]:
                states = states[-1:]
            _set_norm_momentum(norm)
            frames = functional.max_pool2d(norm(torch.cat(states)), 2).unflatten(0, (len(states), len(clips)))
        return self.head(frames[0].flatten(1))[:, 0]


def run_convlstm_layer(frames: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    """Return the hidden state h after each frame x, each of shape (clip_count, state_channels, height, width).

    `frames` has shape (frame_count, clip_count, input_channels, height, width).

        i, f, o, g = conv2d([x, h], weight, bias)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)

    x is convolved together with h. A separate convolution of all frames at once is slower on a CPU, because its
    output does not fit in the cache.
    """
    _, clip_count, _, height, width = frames.shape
    state_channels = len(bias) // GATE_COUNT

    # tanh(g) = 2 * sigmoid(2 * g) - 1. With g's parameters doubled, one sigmoid activates all four gates.
    gate_scales = torch.ones_like(bias)
    gate_scales[-state_channels:] = 2
    weight = (weight * gate_scales.view(-1, 1, 1, 1)).contiguous(memory_format=torch.channels_last)
    bias = bias * gate_scales

    # In channels-last order, the CPU's convolution needs no reordering of its input and output.
    cell = frames.new_zeros(clip_count, height, width, state_channels).permute(0, 3, 1, 2)
    state = cell
    states = []
    for frame in frames:
        inputs = torch.cat([frame.contiguous(memory_format=torch.channels_last), state], dim=1)
        gates = functional.conv2d(inputs, weight, bias, padding=1).sigmoid_()
        input_gate, forget_gate, output_gate, candidate_sigmoid = gates.chunk(GATE_COUNT, dim=1)
        # f * c + i * (2 * sigmoid(2 * g) - 1), expanded so that it takes three operations instead of four.
        cell = torch.addcmul(forget_gate * cell - input_gate, input_gate, candidate_sigmoid, value=2)
        state = output_gate * cell.tanh()
        states.append(state)
    return states


def _initialize_gate_bias(bias: Tensor) -> None:
    """Set the forget gate's bias to 1 and the others to 0, as Keras does."""
    nn.init.zeros_(bias)
    _, forget_bias, _, _ = bias.detach().chunk(GATE_COUNT)
    nn.init.ones_(forget_bias)


def _set_norm_momentum(norm: nn.Module) -> None:
    """Make the running statistics a cumulative average at first: a small data set has too few steps to converge."""
    assert isinstance(norm, nn.BatchNorm2d)
    norm.momentum = max(MIN_NORM_MOMENTUM, 1 / (1 + int(norm.get_buffer("num_batches_tracked"))))
