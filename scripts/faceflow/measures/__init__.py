"""Per-frame measures of a tracked face. Each is one module, and one line in `registry`."""
