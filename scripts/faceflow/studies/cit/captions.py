"""The caption of each figure, for the report and for `snakemake --report`."""

CAPTIONS = {
    "methods": "Each method's mean over people, with its 95% interval. The dashed line is chance.",
    "decisions": "Each person's permutation test and effect size.",
    "accuracy_by_person": "Each person, over all questions. The dashed line is chance.",
    "accuracy_by_question": "Each person on each question, after training on the other questions. One cell rests on "
    "few answers, so expect some far from 50 by chance.",
    "roc": "ROC curves with the question held out. Thin lines are people, and the thick one is their mean.",
    "halves_by_person": "Each person in each half. The dashed line is chance.",
    "halves_by_question": "Each half, by person and question.",
    "reactions": "The channels that differed most between critical and control items, averaged over people. Level is "
    "measured from the second before the item. A dot, if there is one, marks a difference that people share, after "
    "correcting for all channels and times; the rest may be noise, or one person's.",
    "searching": "Where the critical item ranked among its question's items.",
}
