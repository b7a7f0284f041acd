"""Find the jobs' logs that name a recording or a subject."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from faceflow.pruning.pooled_files import FOLD_PATTERN
from faceflow.pruning.scope import PruneScope
from faceflow.workflow.batching import LONG_BATCH_PREFIX

# The logs directly in logs/<study>/, besides those of the study's steps. Some are written only by release 0.1.0.
SHARED_LOG_NAMES = (
    "bundle",
    "check",
    "elan",
    "figures",
    "folds",
    "gather",
    "inputs",
    "pairs",
    "predict",
    "report",
    "score",
    "summarise",
)
# The paths below logs/<study>/ of the jobs that process one recording or one subject.
SINGLE_JOB_LOG_PATTERN = re.compile(
    rf"\w+/{LONG_BATCH_PREFIX}(?P<recording>[\w-]+)(?:/\d+)?\.log"
    r"|(?:read/|decide/|fit/\w+/|raters/sub-|interview/sub-)(?P<subject>[\w-]+)\.log"
)
# In a path, a name may follow one of these.
NAME_PREFIXES = (LONG_BATCH_PREFIX, "sub-")


def list_log_files(scope: PruneScope, names: Set[str]) -> Iterator[Path]:
    """Yield the logs of the jobs for one of `names`, and the logs of shared jobs that contain one of them.

    `names` are safe names of recordings or subjects. A file at a path that no job writes is a user's, and is kept.
    """
    if not names:
        return
    shared_log_pattern = _compile_shared_log_pattern(scope)
    for path in scope.log_directory.rglob("*.log"):
        relative_path = path.relative_to(scope.log_directory).as_posix()
        single_job_match = SINGLE_JOB_LOG_PATTERN.fullmatch(relative_path)
        if single_job_match:
            if (single_job_match["recording"] or single_job_match["subject"]) in names:
                yield path
        elif shared_log_pattern.fullmatch(relative_path) and contains_any_name(
            path.read_text("utf-8", "replace"), names
        ):
            yield path


def contains_any_name(text: str, names: Set[str]) -> bool:
    """Return whether one of `names` is a whole word of `text`, alone or after one of NAME_PREFIXES."""
    words = set(re.findall(r"[\w-]+", text))
    unprefixed_words = {word.removeprefix(prefix) for word in words for prefix in NAME_PREFIXES}
    return not names.isdisjoint(words | unprefixed_words)


def _compile_shared_log_pattern(scope: PruneScope) -> re.Pattern[str]:
    """Return the pattern of the paths below `scope.log_directory` of the jobs that process many recordings."""
    stem_patterns = [r"\w+/(?:batch|exports)-\d+-of-\d+", "(?:raters|interview)/participants", *SHARED_LOG_NAMES]
    stem_patterns += [f"{step.name}(?:/{FOLD_PATTERN})*" for step in scope.study.steps]
    return re.compile(rf"(?:{'|'.join(stem_patterns)})\.log")
