"""The config's models, defaults and error messages."""

import pytest
import yaml
from pydantic import Field, ValidationError

from faceflow.config import ConfigSection, Integer, load_config, load_section, read_default_config
from faceflow.errors import InputError
from faceflow.studies.registry import STUDIES

SECTION_MODELS = {study.name: study.config_model for study in STUDIES}


class BlinkConfig(ConfigSection):
    """The section of a study that config.yaml lacks."""

    samples: str = "demo"
    min_frames: Integer = Field(2, ge=1)


def load_values(overrides):
    return load_config(SECTION_MODELS, overrides).to_dict()


def list_errors(overrides):
    with pytest.raises(InputError) as error_info:
        load_values(overrides)
    return error_info.value.messages


def build_overrides(dotted_key, value):
    for key in reversed(dotted_key.split(".")):
        value = {key: value}
    return value


def test_defaults_and_models_have_the_same_keys_and_types():
    # The text tells 3 from 3.0, which compare equal.
    assert yaml.safe_dump(load_values({})) == yaml.safe_dump(read_default_config())


def test_only_the_overridden_keys_differ():
    expected = read_default_config()
    expected["cit"]["paper"]["levels"] = 3
    assert load_values({"cit": {"paper": {"levels": "3"}, "demo": None}}) == expected


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("faces.fps", "30.0", 30),
        ("faces.fps", "12.5", 12.5),
        ("faces.overlay", "True", True),
        ("cit.interview.yes_key", "5", 5),
        ("cit.paper.components", ["2", 3.0], [2, 3]),
        ("ados.scenes", ["5", "play"], [5, "play"]),
        ("deepfake.paper.learning_rate", "1e-3", 0.001),
    ],
)
def test_text_from_the_command_line_is_converted(key, value, expected):
    actual = load_values(build_overrides(key, value))
    for part in key.split("."):
        actual = actual[part]
    assert repr(actual) == repr(expected)


@pytest.mark.parametrize(
    ("key", "value", "expected_message"),
    [
        ("seed", True, "seed: input should be a valid integer, got True"),
        ("faces.overlay", 1, "faces.overlay: input should be a valid boolean, got 1"),
        ("faces.crops", 96, "faces.crops: expected a section of keys, got 96"),
        ("faces.segment_seconds", "inf", "faces.segment_seconds: input should be a valid number, got 'inf'"),
        ("cit.paper.components", 101, "cit.paper.components: input should be less than or equal to 100, got 101"),
        ("cit.paper.components", [2, 0], "cit.paper.components.1: input should be greater than or equal to 1, got 0"),
        ("cit.channels", ["a", "a"], "cit.channels: 'a' is listed more than once"),
        ("cit.interview.no_key", "Esc", "cit.interview.no_key: expected one letter or digit, got 'Esc'"),
        ("cit", {"alpha": 0.01, "permutations": 19}, "cit.permutations (19) is too low for cit.alpha (0.01)"),
        ("pain.fit_by_bic", True, "pain.n_kernels_GMM must be a list with pain.fit_by_bic"),
        ("pain.threshold_neutral", [0.1], "pain.threshold_neutral must be one number"),
    ],
)
def test_invalid_value_gives_one_message_with_its_key(key, value, expected_message):
    (message,) = list_errors(build_overrides(key, value))
    assert message.startswith(f"config: {expected_message}")


@pytest.mark.parametrize(
    ("overrides", "expected_key"),
    [
        ({"cit": {"sample": "a"}}, "cit.samples"),
        ({"alpha": 0.1}, "cit.alpha"),
        ({"CIT": {}}, "cit"),
        ({"cit": {"events": {"columns": {"onsets": "a"}}}}, "cit.events.columns.onset"),
    ],
)
def test_unknown_key_suggests_the_nearest(overrides, expected_key):
    assert list_errors(overrides)[0].endswith(f"did you mean {expected_key}?")


def test_all_errors_are_reported_together():
    messages = list_errors({"seed": -1, "cit": {"alpha": float("nan"), "paper": {"pca": "local"}}})
    assert sorted(message.split(": ")[1] for message in messages) == ["cit.alpha", "cit.paper.pca", "seed"]


def test_yes_and_no_need_no_quotes():
    overrides = yaml.safe_load("cit: {events: {values: {response: {left: yes, 2: no}}}}")
    assert load_values(overrides)["cit"]["events"]["values"] == {"response": {"left": "yes", "2": "no"}}


def test_section_without_defaults_in_config_yaml_uses_those_of_its_model():
    assert load_section("blinks", BlinkConfig, {"min_frames": "3"}).model_dump() == {"samples": "demo", "min_frames": 3}


def test_section_is_immutable():
    with pytest.raises(ValidationError, match="frozen"):
        load_section("blinks", BlinkConfig).min_frames = 3
