"""Declare the detector that is fitted on all videos and saved."""

from faceflow.analysis.prediction import Predictor
from faceflow.studies.deepfake.input_limits import INPUT_LIMITS
from faceflow.studies.deepfake.methods.faceflow import Model, compute_features, fit_model

PREDICTOR = Predictor("deepfake", compute_features, fit_model, Model, INPUT_LIMITS)
