"""Export of events to ELAN."""

from xml.etree import ElementTree

import pandas as pd

from faceflow.io.elan_writer import write_elan_file

EVENTS = pd.DataFrame({"method": "faceflow", "onset": [1.0, 1.2, 5.0], "duration": 0.4, "kind": "micro"})
EVENTS = EVENTS.assign(apex=EVENTS["onset"] + 0.2, region="brows", score=2.0)


def read_tiers(path):
    """Return each tier's intervals, as [start, end] in milliseconds."""
    document = ElementTree.parse(path).getroot()
    times_ms = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in document.iter("TIME_SLOT")}
    intervals_by_tier = {}
    for tier in document.iter("TIER"):
        intervals_by_tier[tier.get("TIER_ID")] = [
            [times_ms[annotation.get("TIME_SLOT_REF1")], times_ms[annotation.get("TIME_SLOT_REF2")]]
            for annotation in tier.iter("ALIGNABLE_ANNOTATION")
        ]
    return intervals_by_tier


def test_overlapping_events_get_separate_tiers_and_video_is_linked(tmp_path):
    video_path = tmp_path / "a & b.mp4"
    video_path.touch()
    elan_path = tmp_path / "a.eaf"
    write_elan_file(elan_path, EVENTS, video_path, is_simulated=False)
    assert read_tiers(elan_path) == {"faceflow": [[1000, 1400], [5000, 5400]], "faceflow 2": [[1200, 1600]]}
    assert ElementTree.parse(elan_path).find("HEADER/*").get("MEDIA_URL") == video_path.as_uri()


def test_edited_file_is_never_overwritten(tmp_path):
    elan_path = tmp_path / "a.eaf"
    for events in (EVENTS, EVENTS[:2]):
        write_elan_file(elan_path, events, tmp_path, is_simulated=False)
    edited_text = elan_path.read_text().replace("brows", "checked")
    elan_path.write_text(edited_text)

    write_elan_file(elan_path, EVENTS[:2], tmp_path, is_simulated=False)
    assert list(tmp_path.iterdir()) == [elan_path]

    write_elan_file(elan_path, EVENTS[:1], tmp_path, is_simulated=False)
    assert elan_path.read_text() == edited_text
    assert read_tiers(tmp_path / "a.2.eaf") == {"faceflow": [[1000, 1400]]}
