"""The `faceflow` command."""
