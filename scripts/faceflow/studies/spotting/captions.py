"""The caption of each figure, for the report and for `snakemake --report`."""

from faceflow.report.captions import TRAINING_CAPTION

CAPTIONS = {
    "methods": "Each method on people whom it never saw, with its 95% interval.",
    "precision_recall": "Precision against recall as the threshold moves. A marker is the threshold that was used.",
    "training": TRAINING_CAPTION,
    "timeline": "Scores, in multiples of each method's threshold, above the events that were marked.",
}
