"""Feature extractors of the pain study."""
