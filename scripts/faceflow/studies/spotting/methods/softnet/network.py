"""The shallow three-stream network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

FILTER_COUNTS = (3, 5, 8)  # of the streams for |u|, |v| and strain
KERNEL_PIXELS = 5
POOLING_PIXELS = 6
POOLED_PIXELS = 7  # the side of a feature map after pooling
HIDDEN_UNITS = 400


class SoftNet(nn.Module):
    """Maps inputs of shape (frames, 42, 42, 3), from 0 to 255, to scores of shape (frames,).

    The layers' attribute names are keys in saved models.
    """

    def __init__(self) -> None:
        super().__init__()
        self.streams = nn.ModuleList(nn.Conv2d(1, count, KERNEL_PIXELS, padding=2) for count in FILTER_COUNTS)
        self.hidden = nn.Linear(sum(FILTER_COUNTS) * POOLED_PIXELS**2, HIDDEN_UNITS)
        self.score = nn.Linear(HIDDEN_UNITS, 1)
        # Keras's initialization, for which the published learning rate was chosen.
        for parameter in self.parameters():
            if parameter.ndim == 1:
                nn.init.zeros_(parameter)
            else:
                nn.init.xavier_uniform_(parameter)

    def forward(self, inputs: Tensor) -> Tensor:
        """Score each frame.

        For speed, the streams run as one convolution, and the published poolings of 3 and 2 as one of 6 before the
        ReLU. The result is the same.
        """
        stream_weights = [stream.get_parameter("weight").flatten(1) for stream in self.streams]
        weight = torch.block_diag(*stream_weights).view(-1, len(FILTER_COUNTS), KERNEL_PIXELS, KERNEL_PIXELS)
        bias = torch.cat([stream.get_parameter("bias") for stream in self.streams])
        feature_maps = functional.conv2d(inputs.permute(0, 3, 1, 2) / 255, weight, bias, padding=2)
        features = functional.max_pool2d(feature_maps, POOLING_PIXELS).relu().flatten(1)
        return self.score(self.hidden(features).relu())[:, 0]
