"""Inference of the positive group, which sensitivity refers to."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.errors import InputError
from faceflow.studies.ados.groups import order_group_names

CONTROL_NAMES = [
    *("Control group", "CON", "TDC", "Normal", "non-ASD", "nonASD", "healthy controls", "NT", "TD", "HC", "ctrl"),
    *("Typically developing children", "neuro-typical", "HealthyControl", "without autism", "ASD-", "control_group"),
]


def sort_groups(first_name, second_name, positive_group=""):
    return order_group_names(pd.DataFrame({"group": [first_name, second_name]}), positive_group)


@pytest.mark.parametrize("control", CONTROL_NAMES)
def test_control_group_is_never_positive(control):
    for case in ("ASD", "autism", "Autistic children", "ASD+", "Williams syndrome", "ADHD"):
        assert sort_groups(case, control) == [control, case]


@pytest.mark.parametrize("other", ["Kontrollgruppe", "siblings", "DD", "témoins"])
def test_autism_is_positive_against_an_unknown_name(other):
    assert sort_groups("ASD", other) == [other, "ASD"]


@pytest.mark.parametrize(
    "names",
    [
        ("0", "1"),
        ("1", "2"),
        ("A", "B"),
        ("TD", "NT"),
        ("verbal", "nonverbal"),
        ("high risk", "low risk"),
        ("con TEA", "sin TEA"),
        ("ASD normal IQ", "ASD low IQ"),
    ],
)
def test_ambiguous_names_require_positive_group(names):
    with pytest.raises(InputError, match=r"set ados\.positive_group"):
        sort_groups(*names)
    assert sort_groups(*names, positive_group=names[0]) == [names[1], names[0]]


@given(st.lists(st.text("bgjkqxz123", min_size=1, max_size=5), min_size=2, max_size=2, unique=True))
def test_alphabetical_order_does_not_determine_positive_group(names):
    with pytest.raises(InputError, match=r"set ados\.positive_group"):
        sort_groups(*names)


def test_positive_group_may_be_the_number_zero():
    assert sort_groups("0", "1", positive_group=0) == ["1", "0"]
