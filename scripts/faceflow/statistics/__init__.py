"""Confidence intervals and hypothesis tests in which the subject is the sampling unit."""
