"""Run the study in which human raters judge the same answers as the classifiers."""
