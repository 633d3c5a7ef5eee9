"""write_iceberg.py writes a table in the working directory, exports it to expected.parquet, and prints its metadata file."""

import datetime
import decimal
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import types
from pyiceberg.catalog.sql import SqlCatalog

DEFAULTS = {
    "default_long": (types.LongType(), 2**53 + 1),
    "default_string": (types.StringType(), "north"),
    "default_date": (types.DateType(), "1969-12-31"),
    "default_instant": (types.TimestamptzType(), "2027-01-02T03:04:05.000006+00:00"),
    "default_decimal": (types.DecimalType(9, 2), "-14.20"),
    "default_binary": (types.BinaryType(), b"\x00\xff"),
    ("detail", "default_member"): (types.LongType(), 7),
}
DETAIL_TYPE = pa.struct({"tier": pa.int64(), "p": pa.float64()})
PARTITIONS = ["clock", "digest", "payload", "amount", "day", "seen", "detail.tier"]


def generate_rows(ids: range) -> pa.Table:
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "key": pa.array([uuid.UUID(int=i << 124 | i).bytes for i in ids], pa.uuid()),
            "clock": pa.array([datetime.time(i, 2, 3, 4) for i in ids], pa.time64("us")),
            "digest": pa.array([bytes([i, 255, 0]) for i in ids], pa.binary(3)),
            "payload": pa.array([bytes([255, i]) if i % 4 else None for i in ids], pa.binary()),
            "amount": pa.array([decimal.Decimal(f"{i - 4}12345678901234567890.25") for i in ids], pa.decimal128(30, 2)),
            "day": [datetime.date(1966 + i, 1, 1) for i in ids],
            "seen": pa.array([(i - 4) * 1_000_001 for i in ids], pa.timestamp("us", "UTC")),
            "detail": pa.array([{"tier": i, "p": i / 8} if i % 5 else None for i in ids], DETAIL_TYPE),
            "tags": pa.array([[("a", {"weight": i})] for i in ids], pa.map_(pa.string(), pa.struct({"weight": pa.int64()}))),
        }
    )


catalog = SqlCatalog("catalog", uri="sqlite://", warehouse="./warehouse")
catalog.create_namespace("lake")
table = catalog.create_table("lake.events", generate_rows(range(1)).schema)
table.append(generate_rows(range(2)))
with table.update_spec() as update:
    for name in PARTITIONS:
        update.add_identity(name)
table.append(generate_rows(range(2, 7)))
with table.update_schema() as update:
    update.rename_column("tags.value.weight", "mass")
    update.add_column("added_map", types.MapType(100, types.StringType(), 101, types.UUIDType(), value_required=False))
    for path, (field_type, value) in DEFAULTS.items():
        update.add_column(path, field_type, default_value=value)
pq.write_table(table.scan().to_arrow(), "expected.parquet")
print(table.metadata_location)
