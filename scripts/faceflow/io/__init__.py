"""Readers of input files: videos, tables, sample sheets, event logs and tracker exports."""
