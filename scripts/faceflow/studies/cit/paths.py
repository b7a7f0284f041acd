"""The patterns of the CIT's files, relative to its results directory. `subject` is a subject's safe name."""

COHORT_FILE = "work/cohort.json"
SUBJECT_FILE = "work/people/{subject}.h5"
FIT_FILE = "work/fits/{group}/{subject}.h5"
INFERENCE_FILE = "work/tests/{subject}.h5"
MODEL_FILE = "models/{group}/{subject}.safetensors"
DEMO_DIRECTORY = "demo"
DEMO_SHEET_FILE = f"{DEMO_DIRECTORY}/samples.tsv"
