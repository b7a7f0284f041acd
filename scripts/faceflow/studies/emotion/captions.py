"""The caption of each figure, for the study's report and for `snakemake --report`."""

CAPTIONS = {
    "methods": "Each method on people whom it never saw, with its 95% interval. The dashed line is blind guessing.",
    "confusion": "Clips by their true and predicted label. Darker is a larger share of the row.",
    "recall": "The share of each class's clips that was recognised, with its 95% interval.",
    "accuracy_by_person": "Each person, predicted by a model that learned from others.",
    "drivers": "The features that went most with faceflow's held-out score for each class. Red is more, and blue less.",
}
