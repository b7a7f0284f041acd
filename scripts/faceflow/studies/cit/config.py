"""The config section `cit`. config.yaml holds each key's default and meaning."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from faceflow.config import (
    Boolean,
    ConfigSection,
    Identifier,
    Integer,
    IntegerGrid,
    NonEmptyString,
    Number,
    UniqueList,
)


def _restore_yes_no(value: Any) -> Any:
    """Convert a bool back to the unquoted `yes` or `no` from which YAML read it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value


def _check_response_key(key: str | int) -> str | int:
    text = str(key)
    if not (len(text) == 1 and text.isascii() and text.isalnum()):
        raise ValueError(f"expected one letter or digit, got {key!r}")
    return key


ColumnNames = str | Annotated[list[str], Field(min_length=1)]
SessionType = Literal["truth", "lie"]
Response = Annotated[Literal["yes", "no", "ignore"], BeforeValidator(_restore_yes_no)]
ResponseKey = Annotated[Identifier, AfterValidator(_check_response_key)]
PcaMode = Literal["global", "grouped"]
ComponentCount = Annotated[Integer, Field(ge=1, le=100)]


class EventColumns(TypedDict, total=False):
    """`cit.events.columns`: the event log's column names for each of faceflow's."""

    onset: ColumnNames
    duration: ColumnNames
    trial_type: ColumnNames
    session: ColumnNames
    session_type: ColumnNames
    question: ColumnNames
    presentation: ColumnNames
    item: ColumnNames
    response: ColumnNames
    response_time: ColumnNames


class EventValues(TypedDict, total=False):
    """`cit.events.values`: by column, faceflow's value for each of the event log's."""

    trial_type: dict[str, Literal["buffer", "critical", "control", "ignore"]]
    session_type: dict[str, SessionType]
    response: dict[str, Response]


class EventsConfig(ConfigSection):
    """`cit.events`."""

    columns: EventColumns
    values: EventValues
    time_unit: Literal["auto", "s", "ms"]


class CitFaceflowConfig(ConfigSection):
    """`cit.faceflow`."""

    window_seconds: Number = Field(ge=0.8, le=10)


class CitPaperConfig(ConfigSection):
    """`cit.paper`. A list of values is searched inside the folds."""

    levels: Integer = Field(ge=2, le=16)
    channels: IntegerGrid
    features: IntegerGrid
    pca: PcaMode | Annotated[UniqueList[PcaMode], Field(min_length=1)]
    components: ComponentCount | Annotated[list[ComponentCount], Field(min_length=1, max_length=12)]
    penalty_draws: Integer = Field(ge=1, le=200)
    penalty_scale: Number = Field(ge=0.0001, le=10000)
    ignore_speech: Boolean


class CitDemoConfig(ConfigSection):
    """`cit.demo`."""

    knowledgeable: Integer = Field(ge=1, le=1000)
    unaware: Integer = Field(ge=0, le=1000)


class InterviewConfig(ConfigSection):
    """`cit.interview`."""

    registrations: str | None
    text: str | None
    questions: UniqueList[str]
    design: Literal["paper", "fixed"]
    controls: Integer = Field(ge=1, le=20)
    sessions: list[SessionType] = Field(min_length=1, max_length=20)
    repeats: Integer = Field(ge=1, le=100)
    practice_questions: Integer = Field(ge=0, le=20)
    question_seconds: Number = Field(ge=0, le=60)
    item_seconds: Number = Field(ge=0.2, le=60)
    item_gap_seconds: Number = Field(ge=0, le=60)
    question_gap_seconds: Number = Field(ge=0, le=60)
    arithmetic_every: list[Annotated[Integer, Field(ge=1, le=1000)]] = Field(max_length=2)
    break_seconds: Number = Field(ge=0, le=1800)
    yes_key: ResponseKey
    no_key: ResponseKey
    picture_height: Integer = Field(ge=120, le=2160)
    fps: Number = Field(ge=5, le=120)
    sound: Boolean


class RatersConfig(ConfigSection):
    """`cit.raters`."""

    ratings: str | None
    question: Identifier | None
    learn_clips: Integer = Field(ge=2, le=1000)
    test_clips: Integer = Field(ge=2, le=1000)
    longest_seconds: Number = Field(ge=0.2, le=10)
    sound: Boolean


class CitConfig(ConfigSection):
    """`cit`."""

    samples: NonEmptyString
    channels: UniqueList[str]
    events: EventsConfig
    alpha: Number = Field(ge=0.0001, le=0.5)
    permutations: Integer = Field(ge=19, le=100000)
    faceflow: CitFaceflowConfig
    paper: CitPaperConfig
    demo: CitDemoConfig
    interview: InterviewConfig
    raters: RatersConfig

    @model_validator(mode="after")
    def check_alpha_is_attainable(self) -> Self:
        """Require the smallest p value, 1 / (permutations + 1), to be at most `alpha`."""
        if self.alpha * (self.permutations + 1) < 1:
            raise ValueError(
                f"cit.permutations ({self.permutations}) is too low for cit.alpha ({self.alpha}): "
                "the smallest p value exceeds alpha, so nobody could be detected"
            )
        return self
