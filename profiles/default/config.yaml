# Snakemake applies this profile by itself.
rerun-incomplete: true
show-failed-logs: true
# The default scheduler starts a solver for every round, which takes longer than most of these jobs.
scheduler: greedy
# faceflow takes a lock of its own, which a killed run does not leave behind.
nolock: true
# Without `code`, which compares the dates of scripts, so that a reinstall or a new clone would train every network again.
# Each rule has a hash or a version of its code in its params instead.
rerun-triggers: [mtime, params, input, software-env]
