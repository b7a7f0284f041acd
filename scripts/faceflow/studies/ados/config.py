"""The config section `ados`. config.yaml holds each key's default and meaning."""

from typing import Literal

from pydantic import Field

from faceflow.config import (
    Boolean,
    ConfigSection,
    FoldCount,
    FrameRate,
    Identifier,
    Integer,
    LearningRate,
    NonEmptyString,
    Number,
    PermutationCount,
    TrainingCount,
    UniqueList,
)


class AdosPaperConfig(ConfigSection):
    """`ados.paper`."""

    size: Literal["small", "published"]
    learning_rate: LearningRate
    batch: TrainingCount
    epochs: TrainingCount
    patience: TrainingCount


class AdosDemoConfig(ConfigSection):
    """`ados.demo`."""

    people: Integer = Field(ge=4, le=1000)
    seconds: Number = Field(ge=2, le=300)


class AdosConfig(ConfigSection):
    """`ados`."""

    samples: NonEmptyString
    scenes: UniqueList[Identifier]
    positive_group: Identifier | None
    fps: FrameRate
    folds: FoldCount
    permutations: PermutationCount
    run_paper: Boolean
    model: str | None
    paper: AdosPaperConfig
    demo: AdosDemoConfig
