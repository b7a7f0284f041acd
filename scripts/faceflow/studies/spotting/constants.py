"""Constants that the study's declaration shares with its features. This module imports nothing."""

CROP_MARGIN = 1.15  # the width of a crop, in face heights
REGIONS = ("brows", "nose", "cheeks", "mouth", "chin")

# The fold of subjects without annotations. Its spotters are trained on all annotated subjects.
UNANNOTATED_FOLD = 0
UNANNOTATED_FOLD_NAME = "all"  # in file names and in training.tsv
