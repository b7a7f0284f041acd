"""The metadata of a saved SOFTNet. This module does not import torch."""

from pathlib import Path
from typing import Any

from faceflow.errors import InputError, format_error
from faceflow.models.serialization import load_metadata

NETWORK_NAME = "SOFTNet"


def load_softnet_metadata(path: Path) -> dict[str, Any]:
    """Return `flow`, `gap_seconds`, `simulated` and each kind's `thresholds` from the model at `path`."""
    metadata = load_metadata(path)
    if metadata.get("network") != NETWORK_NAME:
        reason = "the model is not a SOFTNet; spotting_report saves one as models/softnet_all.safetensors"
        raise InputError(format_error(path, reason))
    return metadata
