"""Feature extractors of the deepfake study."""
