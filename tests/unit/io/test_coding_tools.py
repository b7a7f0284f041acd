"""BORIS exports and ELAN files as annotations, scenes and event logs."""

import re

import pandas as pd
import pytest

from faceflow.io.elan_writer import is_unedited, write_elan_file
from faceflow.studies.ados.samples import read_scenes
from faceflow.studies.cit.events import read_events
from faceflow.studies.spotting.samples import read_annotations
from support.lab_files import build_cit_settings, collect_input_errors

AGGREGATED_HEADER = (
    "Observation id,Subject,Behavior,Behavioral category,Behavior type,Start (s),Stop (s),Duration (s)\n"
)
CODER_TIER = """<TIER TIER_ID="coder"><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="n1" TIME_SLOT_REF2="n2">
<ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"""
CODER_SLOTS = '<TIME_SLOT TIME_SLOT_ID="n1" TIME_VALUE="20000"/><TIME_SLOT TIME_SLOT_ID="n2" TIME_VALUE="21000"/>'


def write_text(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def write_elan(path, tiers, header="", extra=""):
    """Write `tiers`, each a list of start, end (in milliseconds) and text. Annotation ids are `<tier><index>`."""
    times = set()
    for annotations in tiers.values():
        for start, end, _ in annotations:
            times |= {start, end}
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{time}" TIME_VALUE="{time}"/>' for time in times)
    body = ""
    for tier, annotations in tiers.items():
        body += f'<TIER TIER_ID="{tier}" LINGUISTIC_TYPE_REF="{tier}">'
        for index, (start, end, text) in enumerate(annotations):
            attributes = f'ANNOTATION_ID="{tier}{index}" TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}"'
            body += f"<ANNOTATION><ALIGNABLE_ANNOTATION {attributes}><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
            body += "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        body += "</TIER>"
    content = f"<HEADER>{header}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>{body}{extra}"
    return write_text(path, f"<ANNOTATION_DOCUMENT>{content}</ANNOTATION_DOCUMENT>")


@pytest.fixture
def faceflow_elan_path(tmp_path):
    """Return an ELAN file from faceflow, with two tiers of the `faceflow` method and one of `paper`."""
    events = pd.DataFrame({"method": ["faceflow"] * 3 + ["paper"], "onset": [1.0, 1.2, 5.0, 1.1]})
    events = events.assign(duration=0.4, kind="micro", apex=events["onset"] + 0.2, region="brows", score=2.0)
    write_elan_file(tmp_path / "a.eaf", events, tmp_path, False)
    return tmp_path / "a.eaf"


def test_boris_aggregated_export_gives_movements_and_scenes(tmp_path):
    rows = [
        "o1,ann,story,scene,STATE,0,60,60",
        "o1,ann,smile,face,STATE,1.0,1.4,0.4",
        "o1,No focal subject,clap,,POINT,2,2,NA",
        "o1,ann,frown,macro-expressions,STATE,3,3.3,0.3",
    ]
    path = write_text(tmp_path / "boris.csv", AGGREGATED_HEADER + "\n".join(rows))
    assert read_annotations(path) == [[1.0, 0.4, "micro"], [3.0, 0.3, "macro"]]
    assert read_scenes(path) == [[0, 60, "story"]]


@pytest.mark.parametrize(
    ("preamble", "type_column"), [("", "Behavior type"), ("Observation id\to1\n\nTime offset (s)\t0\n\n", "Status")]
)
def test_boris_tabular_export_pairs_starts_and_stops(tmp_path, preamble, type_column):
    rows = "1\tsmile\tSTART\n1.2\tblink\tSTART\n1.3\tclap\tPOINT\n1.4\tblink\tSTOP\n2\tsmile\tSTOP\n3\tsmile\tSTART\n"
    text = f"{preamble}Time\tBehavior\t{type_column}\n{rows}"
    path = write_text(tmp_path / "boris.tsv", text + "3.5\tsmile\tSTOP\n")
    assert read_annotations(path) == [[1, 1, "macro"], [1.2, 0.2, "micro"], [3, 0.5, "micro"]]
    (error,) = collect_input_errors(read_annotations, write_text(path, text))
    last_row = len(text.splitlines())
    assert error.endswith(f"row {last_row}: the state event needs one START and one STOP")


@pytest.mark.parametrize(
    ("second_row", "expected_message"),
    [("o2,ann", "the observations o1, o2"), ("o1,examiner", "the subjects ann, examiner")],
)
def test_boris_export_of_several_recordings_or_subjects_is_rejected(tmp_path, second_row, expected_message):
    text = f"{AGGREGATED_HEADER}o1,ann,smile,,STATE,1,2,1\n{second_row},smile,,STATE,3,4,1\n"
    (error,) = collect_input_errors(read_annotations, write_text(tmp_path / "boris.csv", text))
    assert expected_message in error


def test_elan_file_gives_movements_and_scenes_on_the_medias_clock(tmp_path):
    tiers = {"Scene": [(0, 9000, "story")], "AU12": [(1000, 1400, "")], "AU06": [(1000, 1400, "macro")]}
    tiers["phases"] = [(1000, 1100, "onset"), (1100, 1400, "apex")]
    subdivision = '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="phases" CONSTRAINTS="Time_Subdivision"/>'
    path = write_elan(tmp_path / "a.EAF", tiers, '<MEDIA_DESCRIPTOR TIME_ORIGIN="500"/>', subdivision)
    assert read_annotations(path) == [[1.5, 0.4, "macro"], [1.5, 0.4, "micro"]]
    assert read_scenes(path) == [[0.5, 9, "story"]]


def test_real_elan_file_gives_every_annotation(shared):
    annotations = read_annotations(shared / "data/exports/elan.eaf")
    assert len(annotations) == 105
    assert [7.65, 0.469, "micro"] in annotations


def test_coding_tools_serve_as_cit_event_logs(tmp_path):
    references = "".join(
        f'<REF_ANNOTATION ANNOTATION_REF="items{index}"><ANNOTATION_VALUE>name</ANNOTATION_VALUE></REF_ANNOTATION>'
        for index in range(2)
    )
    tiers = {"items": [(5000, 7000, "probe"), (8000, 9500, "control")]}
    elan_path = write_elan(tmp_path / "log.eaf", tiers, extra=f'<TIER TIER_ID="Question">{references}</TIER>')
    boris_path = write_text(
        tmp_path / "log.csv", AGGREGATED_HEADER + "o,,probe,name,STATE,5,7,2\no,,control,name,STATE,8,9.5,"
    )
    for path in (elan_path, boris_path):
        events, _ = read_events(
            path, build_cit_settings(events={"columns": {"question": "Behavioral category"}})["events"]
        )
        rows = events[["onset", "duration", "trial_type", "question"]].to_numpy().tolist()
        assert rows == [[5, 2, "critical", "name"], [8, 1.5, "control", "name"]]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, [[1, 0.4, "micro"], [1.2, 0.4, "micro"], [5, 0.4, "micro"]]),
        (
            {'"5000"': '"4900"', "micro, brows, apex 5": "macro, brows, apex 5"},
            [[1, 0.4, "micro"], [1.2, 0.4, "micro"], [4.9, 0.5, "macro"]],
        ),
        ({'(?s)<TIER TIER_ID="faceflow 2".*?</TIER>': ""}, [[1, 0.4, "micro"], [5, 0.4, "micro"]]),
        ({'"1500"': '"1450"'}, [[1.1, 0.35, "micro"]]),
        ({"</TIME_ORDER>": f"{CODER_SLOTS}</TIME_ORDER>{CODER_TIER}"}, [[20, 1, "macro"]]),
        ({'(?s)(<TIER TIER_ID="faceflow[^>]*>).*?</TIER>': r"\1</TIER>"}, []),
    ],
    ids=["unchanged", "event moved", "tier deleted", "paper's tier corrected", "added tier", "all events rejected"],
)
def test_corrected_elan_file_gives_the_coders_events(faceflow_elan_path, edits, expected):
    text = faceflow_elan_path.read_text()
    for pattern, replacement in edits.items():
        text = re.sub(pattern, replacement, text)
    assert read_annotations(write_text(faceflow_elan_path, text)) == expected
    assert is_unedited(faceflow_elan_path) == (not edits)


@pytest.mark.parametrize("pattern", ["brows", "<PROPERTY.*</PROPERTY>"], ids=["both changed", "no digests"])
def test_elan_file_with_two_candidate_methods_is_rejected(faceflow_elan_path, pattern):
    edited_text = re.sub(pattern, "", faceflow_elan_path.read_text())
    (error,) = collect_input_errors(read_annotations, write_text(faceflow_elan_path, edited_text))
    assert "any of the tiers faceflow, paper may hold the coder's events" in error


@pytest.mark.parametrize("text", ["", "onset,duration\n1,2\n", "<html/>", '<?xml version="1.0" encoding="x"?><a/>'])
def test_invalid_elan_file_error_gives_its_path(tmp_path, text):
    (error,) = collect_input_errors(read_annotations, write_text(tmp_path / "a.eaf", text))
    assert "a.eaf: it is not a valid ELAN file" in error


def test_interval_in_unix_time_is_rejected(tmp_path):
    (error,) = collect_input_errors(read_annotations, write_text(tmp_path / "a.csv", "onset,duration\n0,1\n1.7e9,1\n"))
    assert "row 3: the interval ends after 86,400 s" in error
