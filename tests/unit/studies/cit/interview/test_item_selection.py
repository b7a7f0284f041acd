"""The items of an interview: equally frequent, and displayed so that the subject's answer does not stand out."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.paths import WORKFLOW_DIRECTORY
from faceflow.studies.cit.interview.trial_order import build_interview_data
from support.registrations import CIT_CONFIG, ENGLISH_TEXT, build_registration

WOMEN = ENGLISH_TEXT["lists"]["women"]["items"]


def plan_trials(registration, text=ENGLISH_TEXT, seed=0, **settings):
    """Return the question, trial type and displayed text of each trial."""
    trials = []
    for step in build_interview_data(registration, text, CIT_CONFIG["interview"] | settings, seed)["steps"]:
        for item in step.get("items", []):
            trial_type, _, _, question, *_ = item["cells"].split("\t")
            trials.append((question, trial_type, item["text"]))
    return trials


def get_displayed_texts(answer, list_items=None, language="en", **settings):
    """Return the displayed texts of the country question by trial type, for this answer and list."""
    list_items = list_items or ENGLISH_TEXT["lists"]["countries"]["items"]
    text = ENGLISH_TEXT | {
        "language": language,
        "lists": ENGLISH_TEXT["lists"] | {"countries": {"title": "", "items": list_items}},
    }
    registration = build_registration(country=answer)
    registration["lists"]["countries"]["shown"] = list_items
    texts = {"critical": set(), "control": set(), "buffer": set()}
    for question, trial_type, displayed_text in plan_trials(registration, text, **settings):
        if question == "country":
            texts[trial_type].add(displayed_text)
    return texts


@given(st.integers(0, 2**32 - 1), st.lists(st.sampled_from(WOMEN), unique=True, max_size=26))
def test_default_interview_shows_every_item_equally_often(seed, marked_women):
    trials = plan_trials(build_registration(marked={"women": marked_women}), seed=seed)
    assert set(Counter(text for _, _, text in trials).values()) == {20}


def test_default_interview_has_600_items_and_the_documented_length():
    settings = CIT_CONFIG["interview"]
    trial_types = Counter(trial_type for _, trial_type, _ in plan_trials(build_registration()))
    assert trial_types == {"buffer": 100, "critical": 100, "control": 400}
    item_seconds = 600 * settings["item_seconds"] + 500 * settings["item_gap_seconds"]
    question_seconds = 100 * (settings["question_seconds"] + settings["question_gap_seconds"])
    minutes = (item_seconds + question_seconds + 3 * settings["break_seconds"]) / 60
    assert f"at least {minutes:.0f} minutes" in (WORKFLOW_DIRECTORY / "docs/interview.md").read_text(encoding="utf-8")


def test_critical_item_is_equally_likely_at_each_index_after_the_buffer():
    trial_types = [trial[1] for seed in range(20) for trial in plan_trials(build_registration(), seed=seed)]
    fractions = (np.reshape(trial_types, (-1, 6)) == "critical").mean(axis=0)
    assert fractions == pytest.approx([0, 0.2, 0.2, 0.2, 0.2, 0.2], abs=0.03)


def test_questions_that_share_two_neutral_items_each_get_a_control_and_a_buffer():
    trials = plan_trials(build_registration(marked={"women": WOMEN[2:]}))
    for name in ("name", "mother"):
        trial_types = Counter(trial_type for question, trial_type, _ in trials if question == name)
        assert trial_types == {"buffer": 20, "critical": 20, "control": 20}


@pytest.mark.parametrize("design", ["fixed", "paper"])
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("usa", "USA"),
        ("U.S.A.", "USA"),
        ("van der berg", "VAN DER BERG"),
        ("McKay", "MCKAY"),
        ("  new\N{NO-BREAK SPACE} guinea\N{ZERO WIDTH SPACE}.", "NEW GUINEA"),
        ("guinea \N{EN DASH} bissau", "GUINEA-BISSAU"),
        ("côte d\N{RIGHT SINGLE QUOTATION MARK}ivoire", "COTE D'IVOIRE"),
        ("Tu\N{COMBINING DIAERESIS}rkiye", "TURKIYE"),
        ("Großbritannien", "GROSSBRITANNIEN"),
        ("Føroyar", "FOROYAR"),
        ("\N{FULLWIDTH LATIN SMALL LETTER U}\N{FULLWIDTH LATIN SMALL LETTER K}", "UK"),
        ("perú", "PERU"),
    ],
)
def test_answer_is_displayed_like_its_controls(design, answer, expected):
    texts = get_displayed_texts(answer, design=design)
    assert texts["critical"] == {expected}
    assert all(re.fullmatch("[A-Z ]+", text) and text != expected for text in texts["control"] | texts["buffer"])


@pytest.mark.parametrize(
    ("answer", "list_items", "language", "expected_critical", "expected_others"),
    [
        ("чили", ["Индия", "Китай", "Швеция"], "ru", "ЧИЛИ", {"ИНДИЯ", "КИТАЙ", "ШВЕЦИЯ"}),
        ("ΕΛΛΑΔΑ", ["Ινδία", "Χιλή", "Γαλλία"], "el", "ΕΛΛΑΔΑ", {"ΙΝΔΙΑ", "ΧΙΛΗ", "ΓΑΛΛΙΑ"}),
        ("italya", ["İsveç", "Çin", "İran"], "tr", "İTALYA", {"İSVEÇ", "ÇİN", "İRAN"}),
        ("suède", ["Pérou", "Grèce", "Chili"], "fr", "SUÈDE", {"PÉROU", "GRÈCE", "CHILI"}),
        ("יָוָן", ["צרפת", "ספרד", "פולין"], "he", "יון", {"צרפת", "ספרד", "פולין"}),  # noqa: RUF001
        ("ямайка", ["Индия", "Чили"], "ru", "ЯМАЙКА", {"ИНДИЯ", "ЧИЛИ"}),
        ("perou", ["Pérou", "Grèce", "Chili"], "fr", "PÉROU", {"GRÈCE", "CHILI"}),
        ("7", ["01", "07", "12", "30"], "en", "07", {"01", "12", "30"}),
        ("7", ["01", "12", "30"], "en", "07", {"01", "12", "30"}),
        ("07", ["1", "7", "12", "30"], "en", "7", {"1", "12", "30"}),
        ("007", ["1", "12", "30"], "en", "7", {"1", "12", "30"}),
        ("1.5.1990", ["03.11.1985", "21.04.1992"], "en", "01.05.1990", {"03.11.1985", "21.04.1992"}),
        ("1.12", ["11.2", "3.4"], "en", "1.12", {"11.2", "3.4"}),
        ("\N{ARABIC-INDIC DIGIT SEVEN}", ["1", "12", "30"], "ar", "7", {"1", "12", "30"}),
    ],
)
def test_answer_follows_the_case_accents_and_numbers_of_a_labs_list(
    answer, list_items, language, expected_critical, expected_others
):
    texts = get_displayed_texts(answer, list_items, language)
    assert texts["critical"] == {expected_critical}
    assert texts["control"] | texts["buffer"] == expected_others


def test_controls_match_the_answer_in_word_count():
    assert all(" " in text for text in get_displayed_texts("United Kingdom")["control"])
    assert not any(" " in text for text in get_displayed_texts("Wales")["control"])


@given(st.text(min_size=1, max_size=12).filter(str.strip))
def test_any_answer_is_displayed_in_upper_case(answer):
    registration = build_registration(name=answer)
    settings = CIT_CONFIG["interview"] | {"sessions": ["truth"], "repeats": 1}
    steps = build_interview_data(registration, ENGLISH_TEXT, settings, 0)["steps"]
    texts = [item["text"] for step in steps for item in step.get("items", [])]
    assert all(text and text.upper() == text for text in texts)
