"""Count 100 million events from Parquet, on two Dask workers held to 2 GB each.

    python benchmarks/large_log.py [millions of events]

It writes about 1 GB to a temporary folder, and deletes it at the end. The counts are checked
against totals that were taken as the events were made. Peak memory is read on Linux or macOS.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster

import mipp_teach as mt

N, L, DAYS, ROWS_PER_FILE = 2_000, 4, 28, 1_000_000
NODES = pd.Index([f"user{i:04}" for i in range(N)])
LAYERS = pd.Index(["call", "mail", "post", "text"])


def write_log(folder: Path, files: int) -> tuple[np.ndarray, np.ndarray]:
    """Senders of unequal size, each with 40 contacts. Return the row and column totals."""
    rng = np.random.default_rng(0)
    sizes, contacts = rng.lognormal(size=N), rng.integers(N, size=(N, 40))
    rows, columns = np.zeros(DAYS * N, int), np.zeros(L * N, int)
    for k in range(files):
        source = rng.permutation(
            np.arange(N).repeat(rng.multinomial(ROWS_PER_FILE, sizes / sizes.sum()))
        )
        target = contacts[source, rng.integers(40, size=ROWS_PER_FILE)]
        layer = rng.integers(L, size=ROWS_PER_FILE)
        second = rng.integers(DAYS * 86_400, size=ROWS_PER_FILE)
        rows += np.bincount(second // 86_400 * N + source, minlength=len(rows))
        columns += np.bincount(layer * N + target, minlength=len(columns))
        table = {
            "source": NODES.take(source),
            "target": NODES.take(target),
            "layer": LAYERS.take(layer),
            "time": np.datetime64("2024-01-01", "s") + second,
        }
        pd.DataFrame(table).to_parquet(folder / f"part{k:04}.parquet")
    return rows, columns


def peak_gb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e6)


def main(millions: int) -> None:
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "2GB"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        rows, columns = write_log(Path(folder), millions)
        on_disk = sum(file.stat().st_size for file in Path(folder).iterdir())
        workers = set(client.nthreads())
        start = time.perf_counter()
        hist = mt.histogram(dd.read_parquet(folder), width="1D")
        took = time.perf_counter() - start
        assert (hist.counts.sum(axis=1) == rows).all()
        assert (hist.counts.sum(axis=0) == columns).all()
        assert set(client.nthreads()) == workers, "a worker was restarted"
        peak = max(client.run(peak_gb).values())
    counts = hist.counts
    size = counts.data.nbytes + counts.indices.nbytes + counts.indptr.nbytes
    print(f"{hist.total:,} events, {on_disk / 1e9:.2f} GB of Parquet, counted in {took:.0f} s")
    print(f"{counts.nnz:,} filled cells in {size / 1e6:.0f} MB; a worker's peak was {peak:.2f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
