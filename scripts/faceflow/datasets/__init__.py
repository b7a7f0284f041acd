"""One module for each public data set's layout. Each lists the samples of a downloaded directory as records."""
