"""Find the files that were derived from recordings and subjects that a study no longer lists."""
