"""The spotters: `faceflow` (pulses, tuning), `paper` (softnet) and the baseline `clock`."""
