"""Define the caption of each figure, for the report and for `snakemake --report`."""

from faceflow.report.captions import TRAINING_CAPTION

CAPTIONS = {
    "methods": "Each method on people whom it never saw, with its 95% interval. The dashed line is chance.",
    "roc": "Fakes found against false alarms, as the threshold moves.",
    "manipulations": "Each manipulation against the real videos, with its 95% interval.",
    "cues": "How well each of faceflow's cues tells all the videos apart by itself. Nothing is fitted here.",
    "flow_fields": "The flow methods on the same two frames of a face crop.",
    "training": TRAINING_CAPTION,
}
