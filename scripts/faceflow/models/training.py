"""The training loop of every network: deterministic, with early stopping, and resumable from a checkpoint."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from faceflow.errors import InputError
from faceflow.models.serialization import load_arrays, load_metadata, save_models
from faceflow.records import report_progress

Batch = tuple[np.ndarray, ...]
BatchLoader = Callable[[np.random.Generator], Iterable[Batch]]
Weights = dict[str, np.ndarray]
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class TrainingTask:
    """A network with its optimizer, loss, data and stopping rule."""

    build_network: Callable[[], nn.Module]
    build_optimizer: Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer]
    # Maps the network and a batch's tensors to the batch means of `loss` and of any other metrics.
    compute_losses: Callable[..., dict[str, Tensor]]
    load_training_batches: BatchLoader  # one epoch, read lazily
    # The same in every epoch. If there are no batches, all epochs run and the last is kept.
    load_validation_batches: BatchLoader
    max_epochs: int
    max_epochs_without_improvement: int  # of the validation loss
    seed: int


@dataclass
class TrainingResult:
    """The weights of the best epoch so far, and each epoch's mean metrics, such as `validation_loss`."""

    weights: Weights = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """Return the index of the epoch with the lowest validation loss, or of the last if there is no validation."""
        if not self.history:
            return 0
        losses = [metrics.get("validation_loss", -epoch) for epoch, metrics in enumerate(self.history)]
        return int(np.argmin(np.nan_to_num(losses, nan=np.inf)))

    def to_rows(self, **labels: Any) -> list[dict[str, Any]]:
        """Return the history as rows of training.tsv, each starting with the columns in `labels`."""
        best_epoch = self.best_epoch
        return [
            labels | {"epoch": epoch + 1, "kept": epoch == best_epoch} | metrics
            for epoch, metrics in enumerate(self.history)
        ]


@cache
def get_device() -> torch.device:
    """Return a GPU if one is visible, and make results independent of the core count and of the run."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(torch.cuda.is_available())
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train_network(task: TrainingTask, checkpoint_path: Path, fingerprint: str) -> TrainingResult:
    """Train until `task` says to stop, writing `checkpoint_path` after each epoch.

    `fingerprint` must change whenever `task` does. Training resumes from a checkpoint with the same fingerprint,
    and then gives the result of an uninterrupted run.
    """
    torch.manual_seed(task.seed)
    network = task.build_network().to(get_device())
    optimizer = task.build_optimizer(network.parameters())
    result = _load_checkpoint(checkpoint_path, fingerprint, network, optimizer)
    for epoch in range(len(result.history), task.max_epochs):
        if epoch > result.best_epoch + task.max_epochs_without_improvement:
            break
        metrics = _run_epoch(task, epoch, network, optimizer)
        if not math.isfinite(metrics["training_loss"]):
            raise InputError(
                f"config: the training loss of {checkpoint_path.stem} is {metrics['training_loss']} in epoch "
                f"{epoch + 1}; lower the learning rate"
            )
        result.history.append(metrics)
        last_weights = _convert_to_arrays(network.state_dict())
        if result.best_epoch == epoch:
            result.weights = last_weights
        _save_checkpoint(checkpoint_path, fingerprint, result, last_weights, optimizer)
        report_progress(f"{checkpoint_path.stem}: epoch {epoch + 1}, loss {metrics['training_loss']:.4g}")
    return result


def load_weights(network: Network, weights: Weights) -> Network:
    """Load `weights` into `network`, and return it on the device in evaluation mode."""
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network.to(get_device()).eval()


def predict_batches(function: Callable[..., Tensor], batches: Iterable[Batch]) -> np.ndarray:
    """Return the concatenated outputs of `function`, usually a network, for all `batches`."""
    with torch.inference_mode():
        outputs = [function(*_convert_to_tensors(batch)).float().cpu().numpy() for batch in batches]
    return np.concatenate(outputs) if outputs else np.zeros(0, np.float32)


def _run_epoch(
    task: TrainingTask, epoch: int, network: nn.Module, optimizer: torch.optim.Optimizer
) -> dict[str, float]:
    """Train and validate once, and return the metrics as `training_<name>` and `validation_<name>`."""
    training_batches = task.load_training_batches(_reset_generators(task.seed, epoch + 1))
    training_metrics = _run_batches(network, task.compute_losses, training_batches, optimizer)
    validation_batches = task.load_validation_batches(_reset_generators(task.seed, 0))
    validation_metrics = _run_batches(network, task.compute_losses, validation_batches, optimizer=None)
    metrics = {f"training_{name}": value for name, value in training_metrics.items()}
    return metrics | {f"validation_{name}": value for name, value in validation_metrics.items()}


def _reset_generators(seed: int, stream: int) -> np.random.Generator:
    """Seed torch and return a NumPy generator. Neither depends on earlier epochs, so a resumed run is identical."""
    rng = np.random.default_rng([seed, stream])
    torch.manual_seed(int(rng.integers(2**62)))
    return rng


def _run_batches(
    network: nn.Module,
    compute_losses: Callable[..., dict[str, Tensor]],
    batches: Iterable[Batch],
    optimizer: torch.optim.Optimizer | None,
) -> dict[str, float]:
    """Return the mean metrics over `batches`, and update `network` after each batch if there is an `optimizer`."""
    network.train(optimizer is not None)
    sums: dict[str, Any] = Counter()
    row_count = 0
    with torch.set_grad_enabled(optimizer is not None):
        for batch in batches:
            means = compute_losses(network, *_convert_to_tensors(batch))
            if optimizer is not None:
                optimizer.zero_grad()
                means["loss"].backward()
                optimizer.step()
            batch_size = len(batch[0])
            row_count += batch_size
            for name, mean in means.items():
                sums[name] += mean.detach() * batch_size  # stays on the device, which avoids a synchronization
    return {name: float(total) / row_count for name, total in sums.items()}


def _save_checkpoint(
    path: Path, fingerprint: str, result: TrainingResult, last_weights: Weights, optimizer: torch.optim.Optimizer
) -> None:
    optimizer_state = {
        str(parameter_index): _convert_to_arrays(state)
        for parameter_index, state in optimizer.state_dict()["state"].items()
    }
    arrays = {"best": result.weights, "last": last_weights, "optimiser": optimizer_state}
    save_models(path, arrays, {"stamp": fingerprint, "curves": result.history})


def _load_checkpoint(
    path: Path, fingerprint: str, network: nn.Module, optimizer: torch.optim.Optimizer
) -> TrainingResult:
    """Restore `network` and `optimizer` from `path` if it has this `fingerprint`, and return the result so far."""
    if not path.exists():
        return TrainingResult()
    metadata = load_metadata(path)
    if metadata.get("stamp") != fingerprint:
        return TrainingResult()
    load_weights(network, load_arrays(path, "last"))
    optimizer_state: dict[int, dict[str, Tensor]] = {}
    for name, array in load_arrays(path, "optimiser").items():
        parameter_index, state_name = name.split("/")
        optimizer_state.setdefault(int(parameter_index), {})[state_name] = torch.from_numpy(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": optimizer_state})
    return TrainingResult(load_arrays(path, "best"), metadata["curves"])


def _convert_to_tensors(batch: Batch) -> list[Tensor]:
    return [torch.from_numpy(array).to(get_device()) for array in batch]


def _convert_to_arrays(tensors: dict[str, Any]) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items() if tensor is not None}
