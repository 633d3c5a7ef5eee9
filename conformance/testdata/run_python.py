"""Runs the calls of a JSON file through the Python package, on each kind of input in turn, and writes the results."""

import json
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa

import thresher

connection = duckdb.connect(config={"autoinstall_known_extensions": False})
readers = [
    lambda path: connection.read_parquet(path).to_arrow_table(),
    connection.read_parquet,
    pl.read_parquet,
    lambda path: pd.read_parquet(path, dtype_backend="pyarrow"),
]

for index, call in enumerate(json.loads(Path(sys.argv[1]).read_text())):
    data = call["input"] if call["reads_files"] else readers[index % len(readers)](call["input"])
    try:
        result = getattr(thresher, call["function"])(data, **call["options"])
    except thresher.ThresherError as error:
        raise RuntimeError(call) from error
    if isinstance(result, thresher.Report):
        result.save(call["output"])
    else:
        pl.DataFrame(pa.table(result)).write_csv(call["output"])
