"""Writes one table into a directory in the ways that real tools do, and prints how to read each file.

Each line is a file's name and a request in JSON. clean.csv comes first.
"""

import datetime
import decimal
import gzip
import json
import os
import sys
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather as feather
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
duckdb.sql("SET autoinstall_known_extensions = false")
random = np.random.default_rng(1)
n = 40_000
score = random.integers(0, 1025, n) / 1024  # exact in every float type
label = random.random(n) < score
table = pa.table(
    {
        "score": pa.array(score, mask=random.random(n) < 0.02),
        "label": pa.array(label, mask=random.random(n) < 0.02),
        "g": random.choice(["007", "NA", "é,x"], n),
    }
)
frame = table.to_pandas()


def list_file(name, **request):
    print(name, json.dumps(request | {"by": "g"}))
    return name


def replace_columns(**columns):
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


def write_text(name, content, encoding="utf-8"):
    with (gzip.open if name.endswith(".gz") else open)(list_file(name), "wb") as out:
        out.write(content.encode(encoding))


frame.to_csv(list_file("clean.csv"), index=False)
for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
    for version in ["1.0", "2.0"]:
        for coded in [True, False]:
            options = {"compression": codec, "data_page_version": version, "use_dictionary": coded, "data_page_size": 9000}
            pq.write_table(table, list_file(f"{codec}-{version}-{coded}.parquet"), row_group_size=25_000, **options)
pq.write_table(table, list_file("outgrown-dictionary.parquet"), dictionary_pagesize_limit=2000, write_batch_size=100)
for i, (number, word) in enumerate([("BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"), ("PLAIN", "DELTA_LENGTH_BYTE_ARRAY")]):
    encodings = {"score": number, "g": word, "label": "DELTA_BINARY_PACKED"}
    numbered = replace_columns(label=table["label"].cast("int64"))
    pq.write_table(numbered, list_file(f"encoded-{i}.parquet"), use_dictionary=False, column_encoding=encodings)

values = table["score"].to_pylist()
exact = [None if x is None else decimal.Decimal(x) for x in values]
words = pa.array([None if x is None else [" No", "YES"][x] for x in table["label"].to_pylist()])
for name, changed in {
    "float32": replace_columns(score=table["score"].cast("float32")),
    "float16": replace_columns(score=table["score"].cast("float16")),
    "decimal": replace_columns(score=pa.array(exact, pa.decimal128(12, 10))),
    "wide-decimal": replace_columns(score=pa.array(exact, pa.decimal256(50, 30))),
    "int8-labels": replace_columns(label=table["label"].cast("int8")),
    "float-labels": replace_columns(label=table["label"].cast("float64")),
    "text-labels": replace_columns(label=words.cast("large_string")),
    "coded": replace_columns(label=words.dictionary_encode(), g=table["g"].dictionary_encode()),
}.items():
    pq.write_table(changed, list_file(f"{name}.parquet"))
    feather.write_feather(changed, list_file(f"{name}.feather"), compression="zstd", chunksize=7001)
flags = pa.ExtensionArray.from_storage(pa.bool8(), table["label"].combine_chunks().cast("int8"))
feather.write_feather(replace_columns(label=flags, g=pc.run_end_encode(table["g"])), list_file("bool8-run-ends.feather"))
pq.write_table(replace_columns(label=flags), list_file("bool8.parquet"))
pq.write_table(table, list_file("page-index.parquet"), write_page_index=True, data_page_size=2000)
feather.write_feather(table, list_file("plain.arrow"), compression="uncompressed")
feather.write_feather(replace_columns(g=table["g"].cast(pa.string_view())), list_file("lz4.feather"), compression="lz4")
with pa.ipc.new_stream(list_file("recoded.arrows"), replace_columns(label=words.dictionary_encode()).schema) as stream:
    for start in range(0, n, 999):  # each batch numbers its labels anew
        stream.write_table(
            replace_columns(label=words).slice(start, 999).set_column(1, "label", words[start : start + 999].dictionary_encode())
        )

pairs = pa.array([None if x is None else [1 - x, x] for x in values])
vectors = pa.array([None if x is None else {"type": 1, "size": None, "indices": None, "values": [1 - x, x]} for x in values])
vector = pa.struct({"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())})
nested = table.drop_columns("score").append_column("probs", pairs).append_column("probability", vectors.cast(vector))
nested = nested.append_column("prediction", pa.array([{"id": 1, "score": x} for x in values]))
for path in ["prediction.score", "probs[1]", "probability"]:
    pq.write_table(nested, list_file(f"nested-{path[:5]}.parquet", score=path))
sparse = [None if x is None else {"type": 0, "size": 2, "indices": [1][: x > 0], "values": [x][: x > 0]} for x in values]
pq.write_table(replace_columns(score=pa.array(sparse, vector)), list_file("sparse-vectors.parquet"))
feather.write_feather(nested, list_file("nested.feather", score="probability"))
frame.assign(score=["" if x is None else f"[{1 - x} {x}]" for x in values]).to_csv(list_file("arrays.csv", score="score[1]"))
nested.select(["label", "g", "prediction"]).to_pandas().to_json(
    list_file("nested.jsonl", score="prediction.score"), orient="records", lines=True
)

pq.write_to_dataset(table, list_file("hive"), partition_cols=["g"])
open("hive/_SUCCESS", "w").close()
os.mkdir(list_file("mixed"))
pq.write_table(table.slice(0, 1000).select(["g", "label", "score"]), "mixed/a.parquet")
pq.write_table(
    replace_columns(score=table["score"].cast("float32"), label=table["label"].cast("int32")).slice(1000, 1000), "mixed/b.parquet"
)
frame[2000:].to_csv("mixed/c.csv", index=False)

frame.to_json(list_file("pandas-table.json"), orient="table", double_precision=15)
frame.to_parquet(list_file("pandas.parquet"))
frame.to_csv(list_file("index.csv"))
frame.to_json(list_file("pandas.jsonl.gz"), orient="records", lines=True, double_precision=15)
polars = pl.from_arrow(table)
wide = polars.with_columns(unused=pl.lit(1, pl.Int128))
wide.write_parquet(list_file("polars.parquet"))
wide.write_ipc(list_file("polars.arrow"))
with open(list_file("wrapped.json"), "w") as out:
    json.dump({"model": "a", "predictions": table.to_pylist(), "count": n}, out, indent=2)
polars.write_json(list_file("polars.json"))
duckdb.sql(f"COPY (FROM polars) TO '{list_file('duckdb.csv.zst')}'")
polars.write_csv(list_file("quoted.csv"), quote_style="non_numeric")
polars.write_ndjson(list_file("polars.jsonl"))
for version in ["v1", "v2"]:
    duckdb.sql(f"COPY (FROM polars) TO '{list_file(f'duckdb-{version}.parquet')}' (PARQUET_VERSION {version})")

clean = frame.assign(label=pd.to_numeric(frame.label).astype(float)).to_csv(index=False, na_rep="NA")
write_text("decimal-labels.csv.gz", clean)
write_text(
    "windows.csv", "\ufeffModel results\r\n\r\n" + clean.replace("score,label", " Score , LABEL").replace("\n", "\r\n\r\n")
)
write_text("german.csv", frame.to_csv(index=False, sep=";", decimal=","))
write_text("excel.txt", frame.to_csv(index=False, sep="\t"), "utf-16")

keys = {
    "day": [datetime.date(2027, 1, 2), None],
    "at": pa.array([10**15, 0], pa.timestamp("us", "UTC")),
    "small": pa.array([2, 10], pa.uint8()),
    "price": [decimal.Decimal("1.50"), decimal.Decimal("-2.25")],
    "flag": [True, False],
    "wait": pa.array([90, 5], pa.duration("s")),
    "uuid": pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()),
}
pq.write_table(pa.table(keys | {"score": pa.array([3, 1], pa.uint16()), "label": [1, -1]}), "keys.parquet")

last_time = datetime.datetime(9999, 12, 31)
last_day = pa.table({"int96": [last_time], "nested": [{"times": [last_time]}], "score": [0.5], "label": [1]})
pq.write_table(last_day, "int96.parquet", use_deprecated_int96_timestamps=True)

for name, scores in {
    "list": pairs,
    "struct": pa.array([{"value": x} for x in values]),
    "decimal": pa.array(exact, pa.decimal128(12, 10)),
    "split": table["score"],
}.items():
    options = {"use_dictionary": False, "compression": "none", "use_byte_stream_split": ["score"] * (name == "split")}
    pq.write_table(replace_columns(score=scores), f"checksum-{name}.parquet", write_page_checksum=True, **options)

# With no NULL, few scores and long pages, dictionary codes are counted as they are.
rounded = table.drop_null().to_pandas().eval("score = (score * 32) // 1 / 32")
rounded.to_csv("rounded.csv", index=False)
rounded.sort_values("g").astype({"score": "float32"}).to_parquet("rounded.parquet", row_group_size=9000)
