"""Write directories in the layouts of CAS(ME)2 and SAMM Long Videos, with rendered faces."""

import cv2
import numpy as np
import pandas as pd
from openpyxl import load_workbook

from faceflow.simulation.interview import render_interview_frames

BROW_RAISE = {"onset": 1.0, "duration": 0.4, "pull": "brow raise", "pixels": 5, "sides": [-1, 1]}


def _write_frames(directory, name_template, subject, fps, seconds, movements):
    directory.mkdir(parents=True)
    frames = render_interview_frames(subject, np.random.default_rng(0), seconds, movements, fps=fps)
    for frame_number, frame in enumerate(frames, start=1):
        cv2.imwrite(str(directory / name_template.format(frame_number)), frame[..., ::-1])


def write_casme2_dataset(directory, seconds=2.5):
    """Write two subjects with one expression each, and a video that has none."""
    movements_by_video = {
        "15_0101disgustingteeth": [BROW_RAISE],
        "15_0402beatingpregnantwoman": [],
        "16_0101disgustingteeth": [BROW_RAISE],
    }
    for name, movements in movements_by_video.items():
        subject = int(name[:2])
        _write_frames(directory / "rawpic" / f"s{subject}" / name, "img{:03}.jpg", subject, 30, seconds, movements)
    worksheets = [
        [
            [1, "disgust1_1", 31, 37, 42, "1+2", "negative", "micro-expression", "disgust"],
            [2, "disgust1_2", 31, 41, 0, 4, "others", "macro-expression", "surprise"],
        ],
        [[15, "s15", 1], [16, "s16", 2]],
        [["0101", "disgust1", "disgusting teeth"], ["0402", "anger2", "beating pregnant woman"]],
    ]
    with pd.ExcelWriter(directory / "CAS(ME)^2code_final.xlsx") as workbook:
        for index, rows in enumerate(worksheets):
            pd.DataFrame(rows).to_excel(workbook, sheet_name=f"sheet {index}", header=False, index=False)
    return directory


def write_samm_dataset(directory, seconds=2.0):
    """Write two videos, and a workbook that also annotates a third."""
    for name in ("006_1", "007_3"):
        subject = int(name[:3])
        _write_frames(directory / "SAMM_longvideos" / name, name + "_{:05}.jpg", subject, 200, seconds, [BROW_RAISE])
    title_rows = [["SAMM Long Videos"], *([] for _ in range(8))]
    header = ["Subject", "Filename", "Inducement Code", "Onset", "Apex", "Offset", "Duration", "Type", "Action Units"]
    rows = [
        *title_rows,
        [*header, "Notes"],
        ["006", "006_1_1", 1, 201, 240, 280, 80, "Micro - 1/2", "1+2"],
        ["007", "007_3_1", 3, 0, -1, 60, 61, "Macro", 4, "While blinking"],
        ["007", "007_3_2", 3, 201, -1, 280, 80, "Micro - 1/2", 4],
        ["009", "009_2_1", 2, 5, 9, 20, 16, "Micro - 1/2", 4],
    ]
    worksheet = pd.DataFrame([dict(enumerate(row)) for row in rows])
    worksheet.to_excel(directory / "SAMM_LongVideos_V2_Release.xlsx", header=False, index=False)
    return directory


def append_workbook_rows(directory, *rows):
    """Append `rows` to the first worksheet of the only workbook in `directory`."""
    (path,) = directory.glob("*.xlsx")
    workbook = load_workbook(path)
    for row in rows:
        workbook.worksheets[0].append(row)
    workbook.save(path)
