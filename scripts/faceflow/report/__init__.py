"""The report page, result tables and figure style that all studies share."""
