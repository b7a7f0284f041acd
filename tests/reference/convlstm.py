"""Implement the ConvLSTM's equations directly. faceflow's network is tested and timed against this one."""

import torch
from torch.nn import functional

from faceflow.studies.deepfake.convlstm.network import MIN_NORM_MOMENTUM, ConvLstm


class ReferenceConvLstm(ConvLstm):
    """The parameters of `ConvLstm`, with a separate activation for each gate and the default memory format."""

    def forward(self, clips):
        clip_count = len(clips)
        frames = clips.permute(1, 0, 4, 2, 3)
        for convolution, norm in zip(self.gates, self.norms, strict=True):
            cell = frames.new_zeros(clip_count, convolution.out_channels // 4, *frames.shape[3:])
            state = cell
            states = []
            for frame in frames:
                gates = convolution(torch.cat([frame, state], dim=1))
                input_gate, forget_gate, output_gate, candidate = gates.chunk(4, dim=1)
                cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
                state = output_gate.sigmoid() * cell.tanh()
                states.append(state)
            if convolution is self.gates[-1]:
                states = states[-1:]
            norm.momentum = max(MIN_NORM_MOMENTUM, 1 / (1 + int(norm.num_batches_tracked)))
            frames = functional.max_pool2d(norm(torch.cat(states)), 2).unflatten(0, (-1, clip_count))
        return self.head(frames[0].flatten(1))[:, 0]
