"""Time and memory to read a user's table, each in a process of its own."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.figures import Figure

_COLUMNS = 20
_CASES = [(".csv", rows) for rows in (10_000, 100_000, 1_000_000)]
_CASES += [(".parquet", 1_000_000), (".xlsx", 1_000), (".xlsx", 10_000)]

# The peak comes from /proc, because getrusage starts a child at its parent's peak.
_READ = """
import sys, time
import pandas
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.data.reading.roles import read_table
began = time.process_time()
read_table(TableSettings(path=sys.argv[1], target="x0")).split()
print(time.process_time() - began, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def measure() -> list[Figure]:
    figures = []
    for suffix, rows in _CASES:
        with TemporaryDirectory() as folder:
            path = _written(Path(folder, f"table{suffix}"), rows)
            printed = subprocess.check_output([sys.executable, "-c", _READ, path], text=True)
            size = path.stat().st_size / 1e6
        work = f"Read and split {rows:,} rows by {_COLUMNS} from {suffix} ({size:.1f} MB)"
        seconds, kilobytes = map(float, printed.split())
        target = "under 2 GB" if rows == 1_000_000 else ""
        figures.append(Figure(work, f"{seconds:.2f} s of CPU, {kilobytes / 1024:.0f} MB", target))
    return figures


def _written(path: Path, rows: int) -> Path:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, _COLUMNS))).add_prefix("x")
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        frame.to_excel(path, index=False)
    return path
