"""The config section `pain`. config.yaml holds each key's default and meaning."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from faceflow.config import Boolean, ConfigSection, Integer, NonEmptyString, Number, PermutationCount, UniqueList

LandmarkIndex = Annotated[Integer, Field(ge=0, le=65)]
KernelCount = Annotated[Integer, Field(ge=1, le=256)]
Fraction = Annotated[Number, Field(ge=0, le=1)]


class PainDemoConfig(ConfigSection):
    """`pain.demo`."""

    people: Integer = Field(ge=2, le=1000)
    sequences: Integer = Field(ge=2, le=100)


class PainConfig(ConfigSection):
    """`pain`."""

    samples: NonEmptyString
    layout: Literal["", "unbc"] | None
    cross_val_protocol: Literal["Leave-One-Subject-Out", "5-fold-cross-validation", "Leave-One-Sequence-Out"]
    permutations: PermutationCount
    run_paper: Boolean
    selected_lndks_idx: UniqueList[LandmarkIndex] = Field(min_length=1)
    fit_by_bic: Boolean
    n_kernels_GMM: KernelCount | Annotated[list[KernelCount], Field(min_length=1, max_length=20)]
    threshold_neutral: Fraction | Annotated[list[Fraction], Field(min_length=1)]
    thresholds_neutral_to_test: UniqueList[Fraction] = Field(max_length=36)
    weighted_samples: Boolean
    save_histo_figures: Boolean
    predict: NonEmptyString
    model: str | None
    demo: PainDemoConfig

    @model_validator(mode="after")
    def check_kernel_search(self) -> Self:
        """Require a list of kernel counts exactly with `fit_by_bic`, and a list of thresholds to match it."""
        kernel_counts = self.n_kernels_GMM
        thresholds = self.threshold_neutral
        if self.fit_by_bic != isinstance(kernel_counts, list):
            raise ValueError(
                f"pain.n_kernels_GMM must be a list with pain.fit_by_bic, and one number without, got {kernel_counts}"
            )
        if not isinstance(thresholds, list):
            return self
        if not isinstance(kernel_counts, list) or len(thresholds) != len(kernel_counts):
            raise ValueError(
                f"pain.threshold_neutral must be one number, or one for each of pain.n_kernels_GMM, got {thresholds}"
            )
        return self
