"""Provide what the browser pages share: their text, their HTML template and the files that they save."""
