"""Classification of short clips by emotion, or by any other label."""
