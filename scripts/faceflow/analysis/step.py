"""Define the unit of work that a study declares, and the arguments that its function receives."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from faceflow.analysis.plan import StudyPlan
    from faceflow.analysis.study import Study
    from faceflow.config import ConfigSection

ConfigT = TypeVar("ConfigT", bound="ConfigSection")
Settings = dict[str, Any]  # JSON types only


class Cost(NamedTuple):
    """The expected peak memory of a job, and its expected time on one core, without a safety margin."""

    megabytes: float = 400
    seconds: float = 60


@dataclass(frozen=True)
class Job:
    """The arguments of one execution of a step."""

    study: Study[Any]
    directory: Path  # results/<study>, or results/<study>/new for the recordings to predict
    settings: Settings = field(default_factory=dict)
    inputs: Mapping[str, list[Path]] = field(default_factory=dict)
    outputs: Mapping[str, Path] = field(default_factory=dict)
    wildcards: Mapping[str, str] = field(default_factory=dict)  # of the output patterns, such as `fold`
    thread_count: int = 1
    source_hash: str = ""  # of the step's code; part of the key of a training checkpoint

    def get_input(self, name: str) -> Path:
        """Return the input `name`, which consists of exactly one path."""
        (path,) = self.inputs[name]
        return path


def get_no_settings(plan: StudyPlan[Any]) -> Settings:
    """Return the settings of a step that depends on none."""
    return {}


def get_default_cost(plan: StudyPlan[Any]) -> Cost:
    """Return the cost of a step that declares none."""
    return Cost()


def name_tables(*table_names: str) -> dict[str, str]:
    """Return the `outputs` of a step that writes `<name>.tsv` for each of `table_names`."""
    return {name: f"{name}.tsv" for name in table_names}


@dataclass(frozen=True)
class Step(Generic[ConfigT]):
    """A function from files to files. The workflow instantiates one rule for it, named `<study>_<name>`.

    The callables that take a plan run while the DAG is built, and may raise an InputError to refuse a design before
    any recording is tracked. A step runs again when its inputs, its settings or the source code of `run` change.
    """

    name: str
    run: Callable[[Job], None]
    outputs: Mapping[str, str]  # relative to the study's directory; may contain wildcards such as `{fold}`
    get_inputs: Callable[[StudyPlan[ConfigT]], Mapping[str, Sequence[str]]]  # see `StudyPlan.get_paths`
    get_settings: Callable[[StudyPlan[ConfigT]], Settings] = get_no_settings
    estimate_cost: Callable[[StudyPlan[ConfigT]], Cost] = get_default_cost
    max_threads: int = 1
    uses_torch: bool = False  # selects the `deep` environment, and a GPU where `gpus` is 1
    is_local: bool = False  # runs on a cluster's login node
    runs_on_new_recordings: bool = False  # also runs in results/<study>/new, with the plan of `<study>.predict`
    uses_prediction_plan: bool = False  # writes to results/<study>, but takes the plan of `<study>.predict`

    @property
    def wildcard_names(self) -> list[str]:
        """The wildcards of the output patterns, which all have the same ones."""
        return re.findall(r"\{(\w+)", next(iter(self.outputs.values())))
