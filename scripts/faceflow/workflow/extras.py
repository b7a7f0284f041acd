"""Check for the optional packages that only some runs need."""

import shlex
import sys
from importlib.util import find_spec

from faceflow.errors import InputError


def require_extra(extra: str, requirement: str, purpose: str, alternative: str = "") -> None:
    """Raise an InputError with the command that installs `requirement`, unless it is installed."""
    module_name = requirement.partition("=")[0].replace("-", "_")
    if find_spec(module_name):
        return
    message = f"{purpose} needs the extra `{extra}`. Run: {shlex.quote(sys.executable)} -m pip install {requirement}"
    if alternative:
        message += f"  (or {alternative})"
    raise InputError(message)
