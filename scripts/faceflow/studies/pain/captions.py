"""Define the caption of each figure, for the report and for `snakemake --report`."""

_CONFUSION_BY_ROUND = "Each round's confusion matrix for {}, up to the first 36; the figure's table has them all."
CAPTIONS = {
    "methods": "Each method's error, with its 95% interval. Less is better. The dashed line is the median's.",
    "confusion": "Sequences by their reported and predicted VAS, over all rounds. Darker is a larger share of the row.",
    "mae_by_person": "Each person's error.",
    "mae_by_round": "Each round's error. The dashed line is that over all sequences.",
    "confusion_by_round_faceflow": _CONFUSION_BY_ROUND.format("faceflow"),
    "confusion_by_round_paper": _CONFUSION_BY_ROUND.format("the paper's method"),
    "mae_by_threshold": "The paper's method at each neutral threshold. These are test errors, so the lowest of them "
    "flatters it: the result above is at the threshold that was set beforehand.",
    "confusion_by_threshold": "The paper's method at each neutral threshold, with all rounds' counts added up.",
    "histograms": "Each sequence's histogram, under one mixture of all sequences that serves only this figure.",
}
