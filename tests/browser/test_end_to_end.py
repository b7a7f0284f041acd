"""From an empty directory to the report, by keyboard only: a registration, an interview with a reload, and a rating."""

import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import cv2
import pandas as pd
import pytest

from cit_browser import press_button, run_interview, save_files, wait_for_prompt
from real_frames import read_rgb_frames
from support.browser_pages import FAST_SETTINGS, read_saved_events, type_into, wait_until_stored, write_camera_feed

FACTS = {"name": "<b>O'Neil</b>", "surname": "=1+1", "mother": 'A "Zoe" </script>', "country": "Peru", "month": "May"}
PRACTICE_ANSWER = "Green"
RATER_CODE = "=2+2"
SETTINGS = FAST_SETTINGS | {
    "practice_questions": 1,
    "item_seconds": 0.4,
    "arithmetic_every": [3, 3],
    "break_seconds": 1,
}


@dataclass
class StudyRun:
    """The files of a completed study, and what its subject and its rater saw and pressed."""

    saved_directory: Path
    results_directory: Path
    prompts: list[str]
    displayed_items: list[str]
    rating_keys: list[str]


def register_subject(page, saved_directory):
    type_into(page, "[name=consent]", " ")
    type_into(page, "[name=code]", "P01")
    type_into(page, "[name='fact.name']", FACTS["name"] + "\n")
    type_into(page, "[name='list.name']", " ")
    for name in ("surname", "mother", "country", "month"):
        type_into(page, f"[name='fact.{name}']", FACTS[name])
    type_into(page, "[name='marked.women']", " ")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    with page.expect_download() as download:
        type_into(page, "form button", "\n")
    download.value.save_as(saved_directory / download.value.suggested_filename)


def run_interview_with_reload(page):
    """Answer as instructed, with a reload in the fourth question. Return the prompts and the displayed items."""
    critical_items = {item.upper() for item in (*FACTS.values(), PRACTICE_ANSWER)}
    displayed_items = []

    def choose_key(page):
        item = page.text_content("#item")
        displayed_items.append(item)
        is_truth_session = page.inner_text(".help") == "Tell the truth"
        return "f" if (item in critical_items) == is_truth_session else "j"

    # The practice, three questions and two items. The reload happens while the third item is unanswered.
    prompts = run_interview(page, choose_key, max_items=14)
    assert wait_for_prompt(page) == "item"
    wait_until_stored(page)
    page.reload()
    prompts += ["reload", *run_interview(page, choose_key)]
    return prompts, displayed_items


def run_rater_session(page, saved_directory):
    """Label every third clip critical, with a reload after the first. Return the keys that were pressed."""
    type_into(page, "#rater", f"{RATER_CODE}\n")
    page.wait_for_selector("[name=next]:enabled")
    page.evaluate("document.querySelector('video').onplay = () => document.body.id = 'replayed'")
    page.keyboard.press("r")
    page.wait_for_selector("#replayed")
    assert page.evaluate("document.querySelector('video').videoWidth") == 320
    for _ in range(2):
        page.wait_for_selector("[name=next]:enabled")
        assert page.inner_text(".verdict") in ("True item", "Irrelevant item")
        page.keyboard.press("n")
    press_button(page, "start")
    keys = []
    while page.wait_for_selector("[name=critical]:enabled, [name=save]").get_attribute("name") != "save":
        keys.append("f" if len(keys) % 3 == 0 else "j")
        page.keyboard.press(keys[-1])
        if len(keys) == 1:
            page.reload()
            type_into(page, "#rater", f"{RATER_CODE}\n")
    with page.expect_download() as download:
        press_button(page, "save")
    download.value.save_as(saved_directory / download.value.suggested_filename)
    return keys


@pytest.fixture(scope="module")
def study_run(tmp_path_factory, launch_browser, run_workflow, clips, face_model):
    directory = tmp_path_factory.mktemp("lab")
    saved_directory = directory / "saved files"
    results_directory = directory / "results/cit"
    cit_config = {
        "samples": saved_directory.name,
        "permutations": 99,
        "interview": SETTINGS,
        "raters": {"learn_clips": 2, "sound": True},
    }

    def run_target(target):
        run = run_workflow(directory, {"cit": cit_config, "faces": {"model": str(face_model)}}, target, "--cores", "1")
        assert run.returncode == 0, run.stderr

    frames = [cv2.resize(frame, (320, 180)) for frame in read_rgb_frames(clips / "single_face.mp4")]
    feed_path = write_camera_feed(directory / "face.y4m", frames + frames[::-1])
    with launch_browser(directory / "profile", feed_path) as page:
        run_target("cit_interview")
        page.goto((results_directory / "interview/registration.html").as_uri())
        register_subject(page, saved_directory)
        run_target("cit_interview")
        page.goto((results_directory / "interview/sub-P01.html").as_uri())
        prompts, displayed_items = run_interview_with_reload(page)
        save_files(page, saved_directory)
        run_target("cit_raters")
        page.goto((results_directory / "raters/sub-P01.html").as_uri())
        rating_keys = run_rater_session(page, saved_directory)
    run_target("cit_bundle")
    return StudyRun(saved_directory, results_directory, prompts, displayed_items, rating_keys)


def check_registration(study_run):
    registration = json.loads((study_run.saved_directory / "sub-P01_registration.json").read_bytes())
    assert {name: fact["answer"] for name, fact in registration["facts"].items()} == FACTS
    assert registration["lists"]["women"]["marked"] == ["Alice", "Amy"]


def check_screen_order(study_run):
    prompts = " ".join(study_run.prompts).replace("item item item", "question")
    assert prompts == (
        "camera instruction question instruction question question question arithmetic item item reload "
        "camera instruction question break "
        "instruction question arithmetic question question question arithmetic question"
    )


def check_events(study_run):
    events = read_saved_events(study_run.saved_directory)
    assert events.groupby("part")["presentation"].agg(["min", "max"]).to_numpy().tolist() == [[1, 4], [5, 10]]
    assert events["item"].replace("'=1+1", "=1+1").str.upper().tolist() == study_run.displayed_items[3:]
    is_critical = events["trial_type"] == "critical"
    critical_events = events[is_critical]
    critical_items = dict(zip(critical_events["question"], critical_events["item"], strict=True))
    assert critical_items == FACTS | {"surname": "'=1+1"}
    is_yes_expected = is_critical == (events["session_type"] == "truth")
    assert ((events["response"] == "yes") == is_yes_expected).all()
    assert events["response_time"].between(0, events["duration"]).all()
    assert events["duration"].min() > 0.39
    previous_ends = (events["onset"] + events["duration"]).groupby(events["part"]).shift()
    gaps = events["onset"] - previous_ends
    assert gaps.min() > SETTINGS["item_gap_seconds"] - 0.005
    assert gaps[events["trial_type"] == "buffer"].min() > SETTINGS["question_gap_seconds"]
    assert gaps[events["session"].diff() == 1].item() > SETTINGS["break_seconds"]


def check_results(study_run):
    def read_result(name):
        return pd.read_csv(study_run.results_directory / f"{name}.tsv", sep="\t")

    predictions = read_result("predictions")
    ratings = read_result("ratings")
    assert predictions["recording"].nunique() == 2
    assert {"'=1+1", "<b>O'Neil</b>"} <= set(read_result("searching")["item"])
    assert ratings["predicted"].tolist() == [key == "f" for key in study_run.rating_keys]
    answers = ratings.merge(
        predictions.query("method == 'faceflow'"), on=["recording", "row"], suffixes=("_human", "_faceflow")
    )
    assert (answers["critical_human"] == answers["critical_faceflow"]).all()
    accuracies = read_result("raters").set_index(["rater", "method"])["accuracy"][f"'{RATER_CODE}"]
    for method in ("human", "faceflow"):
        expected_accuracy = (answers[f"predicted_{method}"] == answers["critical_human"]).mean()
        assert accuracies[method] == pytest.approx(expected_accuracy, abs=1e-5)
    report = (study_run.results_directory / "report.html").read_text(encoding="utf-8")
    assert "human raters" in report
    assert "Neil" not in report


def check_bundle_is_anonymous(bundle_path):
    with ZipFile(bundle_path) as bundle:
        content = b"".join(bundle.read(name) for name in bundle.namelist() if not name.startswith("results/features/"))
    for private_text in ("P01", "Neil", RATER_CODE, "Alice"):
        assert private_text.encode() not in content


def test_study_runs_from_registration_to_reproduced_bundle(study_run, faceflow, tmp_path):
    """This is a single test, so that parallel workers do not each run the interview."""
    check_registration(study_run)
    check_screen_order(study_run)
    check_events(study_run)
    check_results(study_run)
    bundle_path = study_run.results_directory / "bundle.zip"
    check_bundle_is_anonymous(bundle_path)
    assert "The numbers match" in faceflow(tmp_path, "reproduce", bundle_path).stdout
