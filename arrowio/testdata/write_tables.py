"""write_tables.py delta|iceberg DIRECTORY writes a table, and prints each version with its library's export of it."""

import datetime
import decimal
import os
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

DIRECTORY = Path(sys.argv[2])


def generate_rows(first, count=60, score_type="float64"):
    ids = range(first, first + count)
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "score": pa.array([i * 37 % 11 / 10 for i in ids], score_type),
            "label": [i % 3 == 0 for i in ids],
            "day": [datetime.date(2027, 1, 1 + i % 2) for i in ids],
            "region name": [["a b/c=%20", "007", None][i % 7 % 3] for i in ids],
            "seen": pa.array([1_800_000_000_000_000 + i * 1_000_001 for i in ids], pa.timestamp("us", "UTC")),
            "amount": pa.array([decimal.Decimal(i % 4) for i in ids], pa.decimal128(8, 2)),
            "detail": [{"tier": i % 2, "p": i / 1000} for i in ids],
        }
    )


def export_version(path, version, rows):
    export = DIRECTORY / f"export-{version}.parquet"
    pq.write_table(rows, export)
    print(Path(path).relative_to(DIRECTORY), version, export.name)


def write_delta():
    from deltalake import DeltaTable, write_deltalake

    path = DIRECTORY / "table"
    write_deltalake(path, generate_rows(0), partition_by=["day", "region name"])
    write_deltalake(path, generate_rows(100), mode="append")
    DeltaTable(path).delete("id % 5 = 0")
    DeltaTable(path).create_checkpoint()
    write_deltalake(path, generate_rows(200), mode="append")
    DeltaTable(path).optimize.compact()
    write_deltalake(path, generate_rows(300), mode="overwrite")
    write_deltalake(path, generate_rows(400).append_column("added", [[1] * 60]), mode="append", schema_mode="merge")
    for version in range(DeltaTable(path).version() + 1):
        export_version(path, version, DeltaTable(path, version).to_pyarrow_table())


def add_position_deletes(table):
    """pyiceberg reads position deletes, but has no call that writes them."""
    from pyiceberg import manifest
    from pyiceberg.table.snapshots import Operation
    from pyiceberg.table.update.snapshot import _FastAppendFiles

    class DeleteWriter(manifest.ManifestWriterV2):
        def content(self):
            return manifest.ManifestContent.DELETES

    def create_writer(spec, schema, output_file, snapshot_id, avro_compression, **_):
        return DeleteWriter(spec, schema, output_file, snapshot_id, avro_compression)

    sys.modules[_FastAppendFiles.__module__].write_manifest = create_writer
    with table.transaction() as transaction, _FastAppendFiles(Operation.APPEND, transaction, table.io) as snapshot:
        for task in table.scan().plan_files():
            path = f"{table.location().removeprefix('file://')}/data/{uuid.uuid4()}.parquet"
            pq.write_table(pa.table({"file_path": [task.file.file_path] * 2, "pos": [0, task.file.record_count - 1]}), path)
            delete_file = manifest.DataFile.from_args(
                content=manifest.DataFileContent.POSITION_DELETES,
                file_path=path,
                file_format=manifest.FileFormat.PARQUET,
                partition=task.file.partition,
                record_count=2,
                file_size_in_bytes=Path(path).stat().st_size,
            )
            delete_file.spec_id = task.file.spec_id
            snapshot.append_data_file(delete_file)


def write_iceberg(format_version):
    from pyiceberg.catalog.sql import SqlCatalog
    from pyiceberg.types import DoubleType, LongType

    catalog = SqlCatalog("catalog", uri="sqlite://", warehouse=DIRECTORY.as_uri())
    catalog.create_namespace("lake")
    first = generate_rows(0, score_type="float32").rename_columns({"score": "old", "id": "score"})
    table = catalog.create_table(f"lake.v{format_version}", first.schema, properties={"format-version": format_version})
    table.append(first)
    with table.update_schema() as update:
        update.rename_column("score", "id").rename_column("detail.tier", "level").update_column("old", DoubleType())
    table.update_schema().rename_column("old", "score").commit()
    table.update_schema().add_column(["detail", "tier"], LongType()).delete_column("detail.level").commit()
    table.update_spec().add_identity("day").add_identity("region name").commit()
    table.append(generate_rows(100))
    table.delete("id > 150")
    table.update_schema().add_column("added", LongType()).commit()
    table.overwrite(generate_rows(200).append_column("added", [[1] * 60]), "id > 20 and id < 120")
    if format_version == 2:
        add_position_deletes(table)
    for snapshot in table.snapshots()[1:]:
        rows = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()
        export_version(table.metadata_location.removeprefix("file://"), snapshot.snapshot_id, rows)


if sys.argv[1] == "delta":
    write_delta()
    sys.stdout.flush()
    os._exit(0)  # the library's threads may abort while the interpreter shuts down
else:
    write_iceberg(1)
    write_iceberg(2)
