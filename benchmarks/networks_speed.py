"""Time a training step of each network on one core, or on the visible GPU. The ConvLSTM's reference is timed too."""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from faceflow.models.training import get_device
from faceflow.studies.ados.methods.micron_bert import NETWORK_SIZES, NetworkSize
from faceflow.studies.ados.methods.micron_bert.network import MicronBert
from faceflow.studies.deepfake.convlstm.network import ConvLstm
from faceflow.studies.spotting.methods.softnet.network import SoftNet
from reference.convlstm import ReferenceConvLstm

CLIP_FRAMES = 40
DEFAULT_SIZE = 32
PUBLISHED_SIZE = 200
SOFTNET_BATCH_SIZE = 12
MICRON_BERT_BATCH_SIZE = 16


def measure_training_step(network: nn.Module, compute_loss: Callable[[], Tensor], repeat_count: int) -> float:
    """Return the minimum seconds of `repeat_count` steps, after one warm-up step."""
    optimizer = torch.optim.Adam(network.to(get_device()).parameters(), 1e-4, fused=True)
    durations = []
    for _ in range(1 + repeat_count):
        start = time.perf_counter()
        optimizer.zero_grad()
        compute_loss().backward()
        optimizer.step()
        next(network.parameters()).sum().item()  # synchronizes with the GPU
        durations.append(time.perf_counter() - start)
    return min(durations[1:])


def measure_convlstm_step(
    network_type: type[ConvLstm], image_size: int, batch_size: int, repeat_count: int = 3
) -> float:
    clips = torch.rand(batch_size, CLIP_FRAMES, image_size, image_size, 2, device=get_device())
    network = network_type(image_size, 512)
    return measure_training_step(network, lambda: network(clips).square().mean(), repeat_count)


def measure_keras_step(python_path: str, image_size: int, batch_size: int) -> float:
    command = [python_path, Path(__file__).with_name("keras_peer.py"), str(image_size), str(batch_size)]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def measure_softnet_step() -> float:
    frames = torch.randint(256, (SOFTNET_BATCH_SIZE, 42, 42, 3), device=get_device())
    network = SoftNet()
    return measure_training_step(network, lambda: network(frames).mean(), repeat_count=20)


def measure_micron_bert_step(size: NetworkSize) -> float:
    pairs = torch.randint(256, (MICRON_BERT_BATCH_SIZE, 2, size.image_pixels, size.image_pixels), device=get_device())
    patch_count = (size.image_pixels // size.patch_pixels) ** 2
    swap_masks = torch.rand(MICRON_BERT_BATCH_SIZE, patch_count, device=get_device()) < 0.5
    network = MicronBert(size)
    return measure_training_step(network, lambda: network.compute_losses(pairs, swap_masks)["loss"], repeat_count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keras", help="the Python of an environment with tensorflow-cpu")
    options = parser.parse_args()
    batch_sizes = {DEFAULT_SIZE: 10, PUBLISHED_SIZE: 10 if get_device().type == "cuda" else 1}
    for image_size, batch_size in batch_sizes.items():
        seconds = measure_convlstm_step(ConvLstm, image_size, batch_size)
        reference_seconds = measure_convlstm_step(ReferenceConvLstm, image_size, batch_size)
        print(
            f"ConvLSTM, {batch_size} clips of {image_size}: {seconds:.3f} s; "
            f"reference {reference_seconds:.3f} s, {reference_seconds / seconds:.2f}x",
            flush=True,
        )
        if options.keras:
            keras_seconds = measure_keras_step(options.keras, image_size, batch_size)
            print(f"  Keras {keras_seconds:.3f} s, {keras_seconds / seconds:.2f}x", flush=True)
    print(f"SOFTNet, {SOFTNET_BATCH_SIZE} frames: {measure_softnet_step():.4f} s")
    for name, size in NETWORK_SIZES.items():
        seconds = measure_micron_bert_step(size)
        print(f"Micron-BERT, {MICRON_BERT_BATCH_SIZE} pairs, {name}: {seconds:.3f} s", flush=True)


if __name__ == "__main__":
    main()
