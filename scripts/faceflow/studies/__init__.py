"""One package for each study."""
