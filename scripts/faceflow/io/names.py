"""Make names safe for use in a file name and in a Snakemake wildcard."""

import hashlib
import re
import unicodedata
from collections import Counter

MAX_NAME_LENGTH = 60
DIGEST_LENGTH = 8


def make_unique_names(names: list[str], discriminators: list[str]) -> list[str]:
    """Return `names` sanitized. Those that collide, in any letter case, end in a digest of their discriminator."""
    safe_names = [sanitize_name(name) for name in names]
    name_counts = Counter(name.casefold() for name in safe_names)
    return [
        f"{name}-{_compute_digest(discriminator)}" if name_counts[name.casefold()] > 1 else name
        for name, discriminator in zip(safe_names, discriminators, strict=True)
    ]


def sanitize_name(name: str) -> str:
    """Return `name` with only ASCII letters, digits, - and _. A changed name ends in a digest, and so stays unique."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    safe_name = re.sub(r"[^A-Za-z0-9_-]+", "_", ascii_name).strip("_-")[:MAX_NAME_LENGTH]
    if safe_name == name:
        return name
    return f"{safe_name or 'x'}-{_compute_digest(name)}"


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:DIGEST_LENGTH]
