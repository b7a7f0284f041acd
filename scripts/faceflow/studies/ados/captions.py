"""The caption of each figure, for the report and for `snakemake --report`."""

from faceflow.report.captions import TRAINING_CAPTION

CAPTIONS = {
    "methods": "Each method on participants whom it never saw, with its 95% interval. The dashed line is chance.",
    "scenes": "Each scene alone, with its 95% interval. These intervals are not corrected for the number of scenes.",
    "effects": "The groups' differences over all scenes. The intervals hold together with 95% confidence.",
    "participants": "Each dot is a participant, and each line a group's mean.",
    "training": TRAINING_CAPTION,
}
