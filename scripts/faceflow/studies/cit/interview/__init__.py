"""Build an interview from a registration, and read its saved files for the analysis."""
