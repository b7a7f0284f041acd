"""The config section `deepfake`. config.yaml holds each key's default and meaning."""

from typing import Annotated, Literal

from pydantic import Field

from faceflow.config import (
    Boolean,
    ConfigSection,
    FlowMethod,
    FrameRate,
    Integer,
    IntegerGrid,
    LearningRate,
    NonEmptyString,
    PermutationCount,
    TrainingCount,
)

Layout = Literal["", "celeb-df", "faceforensics"]


class DeepfakePaperConfig(ConfigSection):
    """`deepfake.paper`. Every combination of `learning_rate`, `batch` and `hidden` is trained."""

    flow: FlowMethod
    size: Integer = Field(ge=8, le=256, multiple_of=8)
    face_crop: Boolean
    clips: TrainingCount
    learning_rate: LearningRate | Annotated[list[LearningRate], Field(min_length=1)]
    batch: IntegerGrid
    hidden: IntegerGrid
    epochs: TrainingCount
    patience: TrainingCount
    unseen_manipulations: Boolean


class DeepfakeDemoConfig(ConfigSection):
    """`deepfake.demo`."""

    people: Integer = Field(ge=4, le=10000)


class DeepfakeConfig(ConfigSection):
    """`deepfake`."""

    samples: NonEmptyString
    layout: Layout | None
    fps: FrameRate
    folds: Integer = Field(ge=2, le=100)
    permutations: PermutationCount
    run_paper: Boolean
    paper: DeepfakePaperConfig
    predict: NonEmptyString
    predict_layout: Layout | None
    model: str | None
    demo: DeepfakeDemoConfig
