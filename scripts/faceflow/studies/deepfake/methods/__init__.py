"""The detectors that need no neural network. Each predicts the log odds that a video is fake."""
