"""Choose the buffer and the controls that each question of the fixed design shows in every presentation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from faceflow.studies.cit.interview.registrations import MIN_NEUTRAL_ITEMS, Question
from faceflow.studies.cit.interview.spelling import get_match_key, has_accents, split_words


@dataclass(frozen=True)
class FixedItems:
    """The items that accompany a question's critical item."""

    buffer: str
    controls: list[str]


def choose_fixed_items(
    questions: list[Question], control_count: int, rng: np.random.Generator
) -> dict[str, FixedItems]:
    """Return a buffer and up to `control_count` controls for each question, by its name.

    An item of two questions would be shown twice as often as a critical item. Questions that share a list therefore
    draw from it in rounds, and share an item only if one of them would otherwise lack a control or a buffer.
    """
    candidates = {question.name: _rank_candidates(question, rng) for question in questions}
    chosen_items: dict[str, list[str]] = {name: [] for name in candidates}
    use_counts = Counter[str]()
    for round_index in range(control_count + 1):
        for name, items in candidates.items():
            if not items:
                continue
            item = min(items, key=lambda candidate: use_counts[get_match_key(candidate)])
            is_in_use = use_counts[get_match_key(item)] > 0
            if is_in_use and round_index >= MIN_NEUTRAL_ITEMS:
                continue
            items.remove(item)
            chosen_items[name].append(item)
            use_counts[get_match_key(item)] += 1
    return {name: FixedItems(buffer=items[-1], controls=items[:-1]) for name, items in chosen_items.items()}


def _rank_candidates(question: Question, rng: np.random.Generator) -> list[str]:
    """Return the neutral items in random order, with those first that match the critical item in words and accents."""

    def compute_mismatch(item: str) -> tuple[bool, bool]:
        is_accent_mismatch = has_accents(item) != has_accents(question.critical_item)
        is_compound_mismatch = _is_compound(item) != _is_compound(question.critical_item)
        return is_accent_mismatch, is_compound_mismatch

    shuffled_items = [question.neutral_items[index] for index in rng.permutation(len(question.neutral_items))]
    return sorted(shuffled_items, key=compute_mismatch)


def _is_compound(item: str) -> bool:
    return len(split_words(item)) > 1
