"""Peers that pin old libraries, and so run in environments of their own under build/peers/."""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from timing import race

VERSIONS = {"graspologic": "3.4.4", "pyemb": "1.0.0a13"}
HOME = Path(__file__).parents[1] / "build" / "peers"


def python_for(peer: str) -> Path:
    """The peer's own interpreter. The first call installs it, which takes a few minutes."""
    home = HOME / peer
    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (done := home / f"installed-{VERSIONS[peer]}").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = [python, "-m", "pip", "install", "-q", f"{peer}=={VERSIONS[peer]}"]
        subprocess.run(install, check=True)
        done.touch()
    return python


def run(peer: str, A: Any, d: int, options: dict[str, Any]) -> tuple[float, Any]:
    """Have the peer embed A in its own process. Returns its best time, and X and Y."""
    with tempfile.TemporaryDirectory() as folder:
        arrays = (A.data, A.indices, A.indptr, A.shape) if sparse.issparse(A) else (A,)
        np.savez(Path(folder, "matrix"), *arrays)
        subprocess.run(
            [python_for(peer), __file__, peer, folder, json.dumps([d, options])], check=True
        )
        with np.load(Path(folder, "answer.npz")) as answer:
            return float(answer["took"]), (answer["X"], answer["Y"])


def serve(peer: str, folder: str, d: int, options: dict[str, Any]) -> None:
    """The other end of `run`. Loading the peer and the matrix is not timed."""
    *arrays, last = np.load(Path(folder, "matrix.npz")).values()
    A = sparse.csr_matrix(tuple(arrays), tuple(last)) if arrays else last
    warnings.simplefilter("ignore")
    if peer == "graspologic":
        from graspologic.embed import select_svd

        def work() -> Any:
            U, values, Vt = select_svd(A, d, **options)
            return U * np.sqrt(values), Vt.T * np.sqrt(values)
    else:
        from pyemb import embed

        def work() -> Any:
            return embed([A], d, return_right=True)  # a list skips a slow test of connectivity

    took, (X, Y) = race({peer: work}, rounds=1)[peer]
    np.savez(Path(folder, "answer"), took=took, X=X, Y=Y)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], *json.loads(sys.argv[3]))
