"""The pain study's method groups.

Each module's `prepare_methods` returns a `MethodGroup`. Its models predict shape (clip_count, output_count), and the
first output is the VAS score.
"""
