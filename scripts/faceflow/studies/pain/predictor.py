"""Declare the model that is fitted on all sequences and saved, and the new recordings that it accepts."""

from faceflow.analysis.input_limits import FRAME_RATE, InputLimit
from faceflow.analysis.prediction import Predictor
from faceflow.studies.pain.methods.faceflow import Model, compute_features, fit_model

# The landmarks are averaged over 0.4 s, which needs two frames. benchmarks/predict_stability.py measures these values.
INPUT_LIMITS = (InputLimit(FRAME_RATE, "frame rate", "frames a second", tolerance=1.3, saturation=5),)
PREDICTOR = Predictor("pain", compute_features, fit_model, Model, INPUT_LIMITS)
