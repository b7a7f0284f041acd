"""Define the plan of a study: its recordings, their batches and their settings. `workflow.plan` builds it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple

from faceflow.analysis.step import ConfigT, Settings
from faceflow.records import Record, get_record_path
from faceflow.storage import hash_values

if TYPE_CHECKING:
    from faceflow.analysis.study import Row, SampleSource, Study
    from faceflow.config import WorkflowConfig

TRACKS_STAGE = "tracks"
FLOW_STAGE = "flow"
DEFAULT_FRAME_COUNT = 600  # assumed for an export, and for a video whose duration was not read


class VideoSize(NamedTuple):
    """The duration and resolution of a recording. The default is for a file that is small or unreadable."""

    seconds: float = 0
    fps: float = 30
    pixel_count: int = 500_000

    @property
    def frame_count(self) -> float:
        """The estimated number of frames."""
        return self.seconds * self.fps or DEFAULT_FRAME_COUNT


class TrackReference(NamedTuple):
    """One video's track, for a study whose own rules read it."""

    manifest_path: str  # the output to wait for
    record_path: str  # the record that names the track's files
    fingerprint: str  # changes when the track does


@dataclass(frozen=True)
class Batch:
    """The recordings that share a job: several short videos, several exports, or one long video."""

    records: list[Record]
    sizes: list[VideoSize]  # one for each record
    is_export: bool = False
    segment_count: int = 1  # above 1 for a long video

    @property
    def frame_count(self) -> float:
        """The estimated number of frames in all recordings."""
        return sum(size.frame_count for size in self.sizes)

    @property
    def weighted_frame_count(self) -> float:
        """`frame_count`, with each frame weighted by 1 + its megapixels, for the cost of decoding."""
        return sum(size.frame_count * (1 + 1e-6 * size.pixel_count) for size in self.sizes)


@dataclass(frozen=True, eq=False)  # hashable by identity, for functools.cache
class StudyPlan(Generic[ConfigT]):
    """Everything that is known about a study, or about its recordings to predict, before any job runs."""

    study: Study[ConfigT]
    config: ConfigT  # the study's section
    workflow_config: WorkflowConfig
    source: SampleSource
    rows: list[Row]  # the listed recordings that exist; empty for a feature table
    fingerprint: str  # changes with any cell of the listing, or with the content of the feature table
    batches: dict[str, Batch]  # by name
    tracking_settings: Settings
    flow_settings: Settings | None

    @property
    def directory(self) -> str:
        """results/<study>, or results/<study>/new."""
        return self.source["directory"]

    @property
    def is_new(self) -> bool:
        """Whether the recordings are those of `<study>.predict`."""
        return self.source["is_new"]

    @property
    def is_demo(self) -> bool:
        """Whether the recordings are simulated by the workflow."""
        return self.source["is_demo"]

    @property
    def has_exports(self) -> bool:
        """Whether features are extracted from any tracker's export, which has no frames."""
        return any(batch.is_export for batch in self.batches.values())

    @cached_property
    def frame_count(self) -> float:
        """The estimated number of frames in all recordings."""
        return sum(batch.frame_count for batch in self.batches.values())

    @cached_property
    def recording_count(self) -> float:
        """The number of recordings. For a feature table it is estimated as one for each kilobyte."""
        table_path = Path(self.source["samples"])
        if self.source["is_table"] and table_path.is_file():
            return table_path.stat().st_size / 1000
        return len(self.rows)

    @cached_property
    def extractor_names(self) -> tuple[str, ...]:
        """The names of the feature extractors that are enabled."""
        if self.source["is_table"]:
            return ()
        return tuple(extractor.name for extractor in self.study.feature_extractors if extractor.is_enabled(self))

    @cached_property
    def settings(self) -> Settings:
        """The study's config section and `seed`, as JSON types."""
        return {"seed": self.workflow_config.seed} | self.config.model_dump()

    @cached_property
    def tracks(self) -> dict[str, TrackReference]:
        """The track of each video, by the sample sheet's id."""
        tracks = {}
        for batch_name, batch in self.batches.items():
            if batch.is_export:
                continue
            manifest_path = self.get_manifest_path(TRACKS_STAGE, batch_name)
            for record in batch.records:
                record_path = get_record_path(Path(manifest_path).parent, record["id"])
                fingerprint = hash_values(record, self.tracking_settings, batch.segment_count)
                tracks[record["name"]] = TrackReference(manifest_path, str(record_path), fingerprint)
        return tracks

    def select_settings(self, *keys: str) -> Settings:
        """Return the entries of `settings` that have one of `keys`."""
        return {key: self.settings[key] for key in keys}

    def get_paths(self, *relative_paths: str) -> list[str]:
        """Return `relative_paths` prefixed with `directory`."""
        return [f"{self.directory}/{path}" for path in relative_paths]

    def get_manifest_path(self, stage: str, batch_name: str) -> str:
        """Return the output of the job that runs `stage` on a batch. A stage is tracks, flow or an extractor's name."""
        return f"{self.directory}/work/{stage}/{batch_name}.json"

    def get_manifest_paths(self, stage: str) -> list[str]:
        """Return the manifests of `stage` for all batches."""
        return [self.get_manifest_path(stage, batch_name) for batch_name in self.batches]
