"""File locks that the operating system releases when a process is killed, unlike Snakemake's lock."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from faceflow.errors import InputError

LOCK_DIRECTORY = Path(".snakemake/faceflow/locks")

_process_locks = ExitStack()


class LockHeldError(Exception):
    """Another process holds the lock."""


@contextmanager
def hold_lock(name: str, blocking: bool = True) -> Iterator[None]:
    """Hold the project's lock `name`. If `blocking` is false and another process holds it, raise LockHeldError."""
    from filelock import FileLock, Timeout  # slow to import, and most jobs take no lock

    lock = FileLock(LOCK_DIRECTORY / name, fallback_to_soft=False)
    try:
        lock.acquire(blocking=blocking)
    except Timeout as error:
        raise LockHeldError(name) from error
    except (OSError, NotImplementedError):
        pass  # some shared file systems have no locks
    try:
        yield
    finally:
        with suppress(OSError):
            lock.release()


def lock_results(output_paths: Iterable[str]) -> None:
    """Lock each directory under results/ that contains one of `output_paths`, until this process ends."""
    for name in sorted({path.split("/")[1] for path in output_paths}):
        try:
            _process_locks.enter_context(hold_lock(name, blocking=False))
        except LockHeldError as error:
            raise InputError(f"another run is at work in results/{name}; wait for it, or stop it") from error
