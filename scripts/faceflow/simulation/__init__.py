"""Simulate cohorts, for the demos and for validating the methods."""
