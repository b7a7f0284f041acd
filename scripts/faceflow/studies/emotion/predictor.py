"""The model that the emotion study saves for new recordings."""

from faceflow.analysis.input_limits import FRAME_RATE, InputLimit
from faceflow.analysis.prediction import Predictor
from faceflow.studies.emotion.methods.faceflow import EmotionModel, fit_model

# benchmarks/predict_stability.py measures these values. The summaries compute speeds over tenths of a second.
INPUT_LIMITS = (InputLimit(FRAME_RATE, "frame rate", "frames a second", tolerance=1.4, saturation=10),)

PREDICTOR = Predictor(
    study_name="emotion",
    build_features=lambda summaries: summaries,
    fit=fit_model,
    model_type=EmotionModel,
    input_limits=INPUT_LIMITS,
)
