"""The settings and the face model with which recordings are tracked."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from faceflow.measures.interface import FrameMeasure
from faceflow.measures.registry import select_measures
from faceflow.tracking.face import FaceModel
from faceflow.tracking.haar import HaarModel


@dataclass(frozen=True)
class TrackingContext:
    """Tracking settings, and the face model, which is loaded once for any number of recordings."""

    # `tracker` (mesh or haar), `fps` (the analysis rate; 0 for every frame), `crops` (None for no crops), and
    # optionally `measures` (their names; all by default).
    settings: dict[str, Any]
    model_paths: list[Path]  # the face model, or none for `haar`

    @property
    def has_landmarks(self) -> bool:
        """Whether the tracker gives landmarks, without which no measure is computed."""
        return self.settings["tracker"] != "haar"

    @property
    def measures(self) -> tuple[FrameMeasure, ...]:
        """The measures that have columns in the table."""
        return select_measures(self.settings.get("measures"))

    @cached_property
    def model(self) -> FaceModel:
        """The tracker's face model."""
        if not self.has_landmarks:
            return HaarModel()
        from faceflow.tracking.mesh import MeshModel  # imports LiteRT, which `haar` does not need

        return MeshModel(self.model_paths[0], self.settings.get("measures"))
