"""What the next user of a computer sees on each page, and the effect of an accidental key press or click."""

import json

import numpy as np
import pytest

from cit_browser import press_button, run_interview, save_files, wait_for_prompt
from faceflow.studies.cit.browser.rendering import write_page
from faceflow.studies.cit.interview.registrations import build_form_data, find_registrations
from faceflow.studies.cit.raters.clips import DrawnClipSource, encode_clip
from support.browser_pages import write_test_interview
from support.registrations import ENGLISH_TEXT

FACTS = {"name": "Zelda", "surname": "Quist", "mother": "Yvonne", "country": "Tuvalu"}
FILLED_FIELDS_SCRIPT = """[...new FormData(document.querySelector('form'))]
  .filter(([, value]) => value)
  .map(([name]) => name)"""
BUTTON_BOXES_SCRIPT = (
    "[...document.querySelectorAll('button')].map((button) => button.getBoundingClientRect().toJSON())"
)


@pytest.fixture(scope="module")
def context(tmp_path_factory, launch_browser):
    with launch_browser(tmp_path_factory.mktemp("profile")) as first_page:
        yield first_page.context


@pytest.fixture
def page(context):
    page = context.new_page()
    yield page
    page.close()


def fill_registration(page):
    page.check("[name=consent]")
    page.fill("[name=code]", "first01")
    for name, answer in FACTS.items():
        page.fill(f"[name='fact.{name}']", answer)
    page.select_option("[name='fact.month']", "May")
    page.check("[name='list.name']")
    page.check("[name='marked.men']")


def press_and_download(page, selector, output_path):
    """Press Enter on `selector` twice, and save the download."""
    page.focus(selector)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    download.value.save_as(output_path)


def assert_form_is_empty(page):
    page.wait_for_selector("form")
    assert page.evaluate(FILLED_FIELDS_SCRIPT) == ["code"]
    assert page.input_value("[name=code]") != "first01"


@pytest.fixture
def form_url(tmp_path):
    write_page(tmp_path / "form.html", "registration", ENGLISH_TEXT, build_form_data(ENGLISH_TEXT))
    return (tmp_path / "form.html").as_uri()


def test_registration_can_be_corrected_and_the_next_subject_gets_an_empty_form(tmp_path, page, form_url):
    page.goto(form_url)
    fill_registration(page)
    press_and_download(page, "form button", tmp_path / "saved/first.json")
    page.click("text=Correct my answers")
    assert page.input_value("[name='fact.name']") == "Zelda"
    page.fill("[name='fact.name']", "Zelma")
    press_and_download(page, "form button", tmp_path / "saved/corrected.json")
    assert list(find_registrations([tmp_path / "saved"])) == [tmp_path / "saved/corrected.json"]

    page.click("text=Register another person")
    assert_form_is_empty(page)
    page.focus("[name='fact.name']")
    page.keyboard.press("Control+z")
    assert_form_is_empty(page)


def test_form_is_empty_after_reload_back_navigation_and_timeout(tmp_path, page, form_url):
    dialog_types = []
    page.on("dialog", lambda dialog: dialog_types.append(dialog.type))
    page.clock.install()
    page.goto(form_url)
    fill_registration(page)
    page.reload()
    assert dialog_types == ["beforeunload"]
    assert_form_is_empty(page)

    fill_registration(page)
    page.goto("about:blank")
    page.go_back()
    assert_form_is_empty(page)

    fill_registration(page)
    press_and_download(page, "form button", tmp_path / "saved.json")
    page.clock.fast_forward("02:01")
    assert_form_is_empty(page)


def test_finished_interview_restarts_only_after_a_confirmation(tmp_path, page):
    page.goto(write_test_interview(tmp_path, "finishes", sessions=["truth"]))
    run_interview(page)
    save_files(page, tmp_path)
    for key in ("Enter", "Space", "Enter"):
        page.keyboard.press(key)
    assert page.get_attribute("main", "data-screen") == "finished"

    press_button(page, "again")
    page.dispatch_event("[name=confirm]:enabled", "click", {"detail": 2})  # the second click of a double click
    assert "already seen the items" in page.inner_text("main")
    page.keyboard.press("Enter")
    page.wait_for_selector("[data-screen=finished]")

    press_button(page, "again")
    press_button(page, "confirm")
    assert page.inner_text("[name=start]") == "Start"


def test_withdrawn_recording_is_discarded_without_a_download(tmp_path, page):
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.goto(write_test_interview(tmp_path, "withdraws"))
    run_interview(page, max_items=2)
    assert wait_for_prompt(page) == "item"
    assert page.text_content("#item").isupper()
    page.keyboard.press("Escape")
    press_button(page, "discard")
    page.keyboard.press("Enter")
    assert "holds a recording" in page.inner_text("[data-screen=start]")

    press_button(page, "discard")
    press_button(page, "confirm")
    assert "withdraws was discarded" in page.inner_text("[data-screen=start]")
    assert not [name for name in page.evaluate("navigator.storageBuckets.keys()") if name.endswith("withdraws")]
    assert not downloads


def write_rater_page(directory, training_count, clip=None):
    """Write a page with `training_count` training clips and one test clip, and return its URL."""
    clip = clip or encode_clip(DrawnClipSource(np.arange(3) / 30, np.zeros((3, 4))), 0, 0.1, include_audio=False)
    labels = (["critical", "control"] * training_count)[:training_count]
    data = {"file_header": {}, "id": directory.name, "person": "p1", "simulated": True, "sound": False}
    data |= {"learn": labels, "test": ["clip-a"]}
    write_page(directory / "raters.html", "raters", ENGLISH_TEXT, data, [clip] * (training_count + 1))
    return (directory / "raters.html").as_uri()


def start_rating(page, url):
    page.goto(url)
    page.fill("#rater", "rater7")
    page.keyboard.press("Enter")


@pytest.mark.parametrize(("width", "height"), [(1366, 650), (320, 568)])
def test_rater_buttons_keep_their_position_across_clips(tmp_path, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    start_rating(page, write_rater_page(tmp_path, 4))
    page.wait_for_selector("[name=next]:enabled")
    first_boxes = page.evaluate(BUTTON_BOXES_SCRIPT)
    next_box = first_boxes[-1]
    assert next_box["bottom"] <= height
    for clip_number in (2, 3, 4):
        page.mouse.click(next_box["x"] + next_box["width"] / 2, next_box["y"] + next_box["height"] / 2)
        page.wait_for_selector("[name=next]:enabled")
        assert page.inner_text("h1") == f"Learning: clip {clip_number} of 4"
        assert page.evaluate(BUTTON_BOXES_SCRIPT) == first_boxes


def test_judging_needs_confirmation_and_the_next_rater_gets_an_empty_form(tmp_path, page):
    start_rating(page, write_rater_page(tmp_path, 1))
    press_button(page, "next")
    page.keyboard.press("Enter")
    assert page.get_attribute("main", "data-screen") == "between"
    press_button(page, "start")
    press_button(page, "critical")
    save_box = page.locator("[name=save]").bounding_box()
    press_and_download(page, "[name=save]", tmp_path / "ratings.json")
    assert json.loads((tmp_path / "ratings.json").read_bytes())["judged"] == {"clip-a": "critical"}
    assert page.locator("[name=save]").bounding_box() == save_box
    press_button(page, "another")
    assert page.input_value("#rater") == ""
    assert "rater7" not in page.inner_text("main")


def test_unplayable_clip_cannot_be_skipped(tmp_path, page):
    start_rating(page, write_rater_page(tmp_path, 1, clip="AAAA"))
    page.wait_for_selector("text=cannot play the clip")
    assert page.is_disabled("[name=next]")
