"""The method groups of the emotion study. A method outputs a score for each class and clip."""
