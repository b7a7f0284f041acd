"""Predict self-reported pain from the motion of facial landmarks."""
