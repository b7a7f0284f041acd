"""Estimators, their serialization, and the training loop for networks. Only `training` imports torch."""
