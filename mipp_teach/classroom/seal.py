"""Telling a lesson as we published it from one that a student has worked in.

A published notebook holds a checksum of its own cells, which any change to them breaks.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

KEY = "mipp_teach_checksum"


def seal(path: Path) -> None:
    """Mark the notebook at `path` as published."""
    notebook = json.loads(path.read_bytes())
    notebook["metadata"][KEY] = _checksum(notebook)
    path.write_bytes(notebook_bytes(notebook))


def is_sealed(content: bytes) -> bool:
    """Whether `content` is a published notebook, with every cell and output unchanged."""
    try:
        notebook = json.loads(content)
        return notebook["metadata"][KEY] == _checksum(notebook)
    except (ValueError, KeyError, TypeError):
        return False


def notebook_bytes(notebook: dict[str, Any]) -> bytes:
    """A notebook's JSON, laid out as Jupyter saves it."""
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def _checksum(notebook: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(notebook["cells"], sort_keys=True).encode()).hexdigest()
