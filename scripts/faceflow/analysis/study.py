"""Define `Study`, the declaration from which rules, targets, `--help`, `init`, resources and bundles derive.

Planning imports every declaration, and so does each job. A declaration therefore imports no numpy, pandas, torch,
scikit-learn or matplotlib at module level: its functions import what they call, inside their bodies.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypedDict

from faceflow.analysis.step import ConfigT, Cost, Job, Settings, Step, get_default_cost, get_no_settings

if TYPE_CHECKING:
    from faceflow.analysis.bundle_policy import BundlePolicy
    from faceflow.analysis.listing import Listing, StaleSubjects
    from faceflow.analysis.plan import StudyPlan
    from faceflow.config import WorkflowConfig
    from faceflow.report.page import ReportPage

# One listed recording: `id`, `recording` (its path) and, where known, `subject`, `target` (the label or score), `face`,
# `fps`, `events` and the sheet's other columns. An entry that a data set lists and lacks has a `problem` instead.
Row = dict[str, Any]


class SampleSource(TypedDict):
    """The settings that determine which recordings a study lists."""

    directory: str  # results/<study>, or results/<study>/new
    setting: str  # the config key that `samples` came from, such as `emotion.predict`
    samples: str  # the path of a sheet, directory, video or feature table, or "demo"
    layout: str  # of a public data set, or ""
    demo: Settings
    keep_columns: list[str]  # of a feature table
    is_demo: bool
    is_new: bool  # the recordings are to be predicted
    is_table: bool  # `samples` is a feature table, so there are no recordings


@dataclass(frozen=True)
class SampleSchema:
    """A study's sample sheet and data set layouts."""

    example_row: Mapping[str, str]  # the sheet's columns, each with an example value, for `faceflow init`
    list_recordings: Callable[[SampleSource], list[Row]]  # not called for a demo or a feature table
    target_column: str = ""  # the label or score, in a sheet and in a feature table


@dataclass(frozen=True)
class Demo:
    """A study's simulated cohort."""

    # Each row's `source` is the output that contains its recording, `<directory>/demo/<name>`. Its `plan`, if any,
    # may give the duration in `seconds`.
    list_recordings: Callable[[SampleSource], list[Row]]
    # Writes one `source` from its rows and the seed. None if the study has rules of its own for that.
    simulate: Callable[[Path, list[Row], int], None] | None
    writes_directory: bool = True  # whether a `source` is a directory or a file


@dataclass(frozen=True)
class TrackingRequirements:
    """What a study needs of each video."""

    measures: tuple[str, ...] = ()  # such as blendshapes or landmarks; the `haar` tracker gives none
    crops: Settings | None = None  # as `faces.crops`
    flow: Settings | None = None  # as `faces.flow`
    uses_faces_settings: bool = False  # take `crops` and `flow` from the config section `faces`
    is_video: Callable[[str], bool] | None = None  # whether a path is tracked; by default videos and frame directories


@dataclass(frozen=True)
class FeatureExtractor(Generic[ConfigT]):
    """A computation on one recording, whose result is cached."""

    name: str
    # Takes the output path, the recording's record and the settings. Returns the fields to add to the record, with
    # the written paths by kind under `files`. An InputError excludes that recording alone.
    extract: Callable[[Path, dict[str, Any], Settings], dict[str, Any]]
    get_settings: Callable[[StudyPlan[ConfigT]], Settings] = get_no_settings
    is_enabled: Callable[[StudyPlan[ConfigT]], bool] = lambda plan: True
    output_pattern: str = "work/{name}/values/{id}.h5"  # relative to the study's directory
    uses_flow: bool = True  # whether it reads the study's stored flow, if the study has any
    # For an extractor that computes flow itself, with the method `settings["flow"]`: its work for each frame, in
    # units of one flow field of 128 x 128 pixels.
    estimate_flow_load: Callable[[Settings], float] = lambda settings: 0
    seconds_per_frame: float = 0.001  # without that flow


@dataclass(frozen=True)
class Analysis(Generic[ConfigT]):
    """The steps from extracted features to result tables, and the files that they produce."""

    steps: tuple[Step[ConfigT], ...]
    tables: tuple[str, ...]  # the names of the result tables that the figures and the report read
    get_fit_paths: Callable[[StudyPlan[ConfigT]], list[str]] = (
        lambda plan: []
    )  # the input `fits` of reports and bundles
    # The other files that `<study>_report` produces, relative to the study's directory.
    list_other_results: Callable[[StudyPlan[ConfigT]], Sequence[str]] = lambda plan: ("features.h5", "folds.tsv")
    cohort_file: str = "features.h5"  # is rewritten whenever any input of the study changes
    supports_prediction: bool = False  # a step writes new_predictions.tsv, for the target `<study>_predict`


@dataclass(frozen=True)
class ReportSpec(Generic[ConfigT]):
    """A study's figures and page.

    Both functions read the tables in `job.directory` and `job.inputs["fits"]`, and nothing else that depends on a
    plan, so that they also run on an unpacked bundle.
    """

    build_page: Callable[[Job], ReportPage]
    draw_figures: Callable[[Job], None] | None = None  # into the directory `job.outputs["figures"]`
    captions: Mapping[str, str] = field(default_factory=dict)  # by the figure's name
    get_page_settings: Callable[[StudyPlan[ConfigT]], Settings] = get_no_settings
    get_figure_settings: Callable[[StudyPlan[ConfigT]], Settings] = get_no_settings
    estimate_cost: Callable[[StudyPlan[ConfigT]], Cost] = get_default_cost  # of the figures; the page needs no more
    # For a study without an analysis: the page's inputs, and the tables that `build_page` writes beside it.
    get_inputs: Callable[[StudyPlan[ConfigT]], Mapping[str, Sequence[str]]] = lambda plan: {}
    tables: tuple[str, ...] = ()
    # Removes from the study's config section what the report must not record, such as a lab's own words.
    redact_settings: Callable[[Settings], Settings] = lambda settings: settings


@dataclass(frozen=True)
class Target(Generic[ConfigT]):
    """A name that users pass to `snakemake`, `faceflow` or `make`."""

    name: str
    description: str
    # Takes a function that returns the plan, so that a target which needs no recordings reads no sample sheet.
    list_files: Callable[[Callable[[], StudyPlan[ConfigT]], WorkflowConfig], Sequence[str]]
    uses_torch: bool = False


@dataclass(frozen=True)
class Study(Generic[ConfigT]):
    """One study. `name` is its config section, its directory under results/ and the prefix of its targets."""

    name: str
    description: str  # one line for `faceflow --help`
    config_model: type[ConfigT]
    sample_schema: SampleSchema
    tracking: TrackingRequirements
    feature_extractors: tuple[FeatureExtractor[ConfigT], ...]
    analysis: Analysis[ConfigT] | None
    report: ReportSpec[ConfigT]
    bundle_policy: BundlePolicy[ConfigT] | None = None
    demo: Demo | None = None
    example_setting: str = ""  # a line of YAML for `faceflow init`: the setting that is most often changed
    extra_targets: tuple[Target[ConfigT], ...] = ()
    # By their kind in inputs.tsv, the files that the study reads and no sample sheet lists.
    list_extra_inputs: Callable[[StudyPlan[ConfigT]], Mapping[str, Sequence[str]]] = lambda plan: {}
    # For `faceflow prune`, in a study with per-subject files. Takes the listing, and whether the cohort file is stale.
    find_stale_subjects: Callable[[Listing, bool], StaleSubjects] | None = None

    @property
    def steps(self) -> tuple[Step[ConfigT], ...]:
        """The steps of the analysis, if there is one."""
        return self.analysis.steps if self.analysis else ()

    @property
    def supports_prediction(self) -> bool:
        """Whether the study has the target `<study>_predict`."""
        return self.analysis is not None and self.analysis.supports_prediction

    @property
    def targets(self) -> tuple[Target[ConfigT], ...]:
        """The report, the extra targets, and where they apply the predictions and the bundle."""
        uses_torch = any(step.uses_torch for step in self.steps)
        report_target = Target[ConfigT](
            f"{self.name}_report", self.description, lambda get_plan, _: self.list_results(get_plan()), uses_torch
        )
        targets = [report_target, *self.extra_targets]
        if self.supports_prediction:
            description = f"The {self.name} model, on new recordings"
            targets.append(self._build_file_target("predict", description, "new_predictions.tsv", uses_torch=False))
        if self.bundle_policy:
            targets.append(self._build_file_target("bundle", "An archive for reviewers", "bundle.zip", uses_torch))
        return tuple(targets)

    def list_recordings(self, source: SampleSource) -> list[Row]:
        """Return the rows of `source`, or raise an InputError with every error in its sheet."""
        if source["is_table"]:
            return []
        if source["is_demo"] and self.demo:
            return [row | {"simulated": True} for row in self.demo.list_recordings(source)]
        return self.sample_schema.list_recordings(source)

    def list_results(self, plan: StudyPlan[ConfigT]) -> list[str]:
        """Return the files of `<study>_report`. Snakemake restores a deleted file only if a target names it."""
        paths = plan.get_paths("report.html")
        if self.report.draw_figures:
            paths += plan.get_paths("figures/.published")
        if self.analysis:
            paths += plan.get_paths(*(f"{name}.tsv" for name in self.analysis.tables))
            paths += plan.get_paths(*self.analysis.list_other_results(plan))
        else:
            for name in plan.extractor_names:
                paths += plan.get_manifest_paths(name)
        return paths

    def get_extractor(self, name: str) -> FeatureExtractor[ConfigT]:
        """Return the feature extractor called `name`."""
        return {extractor.name: extractor for extractor in self.feature_extractors}[name]

    def get_step(self, name: str) -> Step[ConfigT]:
        """Return the step called `name`."""
        return {step.name: step for step in self.steps}[name]

    def _build_file_target(self, suffix: str, description: str, file_name: str, uses_torch: bool) -> Target[ConfigT]:
        path = f"results/{self.name}/{file_name}"
        return Target(f"{self.name}_{suffix}", description, lambda get_plan, config: [path], uses_torch)
