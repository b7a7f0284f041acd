"""The config section `spotting`. config.yaml holds each key's default and meaning."""

from typing import Literal

from pydantic import Field

from faceflow.config import (
    Boolean,
    ConfigSection,
    FlowMethod,
    FoldCount,
    FrameRate,
    Integer,
    LearningRate,
    NonEmptyString,
    Number,
    TrainingCount,
)


class FlowGapConfig(ConfigSection):
    """`spotting.paper.gap_seconds`."""

    micro: Number = Field(ge=0.02, le=5)
    macro: Number = Field(ge=0.02, le=5)


class SpottingPaperConfig(ConfigSection):
    """`spotting.paper`."""

    flow: FlowMethod
    gap_seconds: FlowGapConfig
    learning_rate: LearningRate
    batch: TrainingCount
    epochs: TrainingCount
    patience: TrainingCount


class SpottingDemoConfig(ConfigSection):
    """`spotting.demo`."""

    people: Integer = Field(ge=1, le=1000)
    seconds: Number = Field(ge=4, le=600)


class SpottingConfig(ConfigSection):
    """`spotting`."""

    samples: NonEmptyString
    layout: Literal["", "casme2-long", "samm-long"] | None
    fps: FrameRate
    folds: FoldCount
    run_paper: Boolean
    model: str | None
    paper: SpottingPaperConfig
    demo: SpottingDemoConfig
