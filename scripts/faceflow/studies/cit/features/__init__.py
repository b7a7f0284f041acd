"""Per-answer features of the `faceflow` and `paper` methods. None of them uses a label."""
