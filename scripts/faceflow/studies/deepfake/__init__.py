"""Detect manipulated face video from its motion."""
