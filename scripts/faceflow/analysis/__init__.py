"""The `Study` declaration, and the steps shared by studies that predict one label or score for each recording."""
