"""The emotion study's target and methods."""

from faceflow.analysis.outcome import CLASSIFICATION_METRIC, Outcome, decode_class_scores

OUTCOME = Outcome(
    column="label",
    method_names={
        "faceflow": "faceflow",
        "faceflow_calibrated": "faceflow, calibrated",
        "paper": "paper (SVM)",
        "paper_calibrated": "paper (SVM), calibrated",
        "paper_max": "paper (SVM, maximum)",
        "paper_bayes": "paper (Bayes)",
        "paper_bayes_max": "paper (Bayes, maximum)",
        "clip_length": "clip length alone",
        "majority": "majority class",
    },
    primary_metric=CLASSIFICATION_METRIC,
    constant_method="majority",
    comparison_methods={"faceflow": ("paper", "clip_length", "majority"), "faceflow_calibrated": ("paper_calibrated",)},
    build_prediction_columns=decode_class_scores,
)
