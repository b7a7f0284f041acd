"""The feature extractors of the emotion study."""
