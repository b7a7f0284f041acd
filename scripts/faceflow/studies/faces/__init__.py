"""The faces study: tracking without an analysis, with a report for checking the tracks."""
