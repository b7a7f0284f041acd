"""Plan the studies' jobs, cache each recording's outputs, and connect both to Snakemake."""
