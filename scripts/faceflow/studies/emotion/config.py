"""The config section `emotion`. config.yaml holds each key's default and meaning."""

from typing import Literal

from pydantic import Field

from faceflow.config import (
    Boolean,
    ConfigSection,
    FlowMethod,
    FoldCount,
    FrameRate,
    Integer,
    NonEmptyString,
    PermutationCount,
    UniqueList,
)


class EmotionDemoConfig(ConfigSection):
    """`emotion.demo`."""

    people: Integer = Field(ge=2, le=1000)
    takes: Integer = Field(ge=1, le=50)


class EmotionConfig(ConfigSection):
    """`emotion`."""

    samples: NonEmptyString
    layout: Literal["", "crema-d", "ravdess"] | None
    features: str | None
    keep_columns: UniqueList[str]
    fps: FrameRate
    folds: FoldCount
    permutations: PermutationCount
    run_paper: Boolean
    paper_flow: FlowMethod
    predict: NonEmptyString
    model: str | None
    demo: EmotionDemoConfig
