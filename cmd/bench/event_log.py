"""Times selective queries on a wide event log: filters, derived scores, late labels, group keys, nested scores and text."""

import io
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl

import peers
from data import DATA_DIRECTORY
from timing import THRESHER, measure_peak_megabytes, measure_thresher, measure_time, print_heading, print_row

ROW_COUNTS = {"parquet": 30_000_000, "csv": 8_000_000, "jsonl": 4_000_000}
READERS = {"parquet": pl.scan_parquet, "csv": pl.scan_csv, "jsonl": pl.scan_ndjson}
EVENTS_SQL = """
    SELECT id, DATE '2026-10-01' + (id * 60 // {row_count})::INT AS day, round(-40 * ln(random()), 2) AS amount,
        'merchant-' || floor(pow(random(), 3) * 50)::INT AS merchant, ['web', 'app', 'store', 'phone'][1 + (hash(id) % 4)::INT] AS channel,
        label::INT AS label, score {nested}
    FROM (SELECT *, pow(random(), CASE WHEN label THEN 0.7 ELSE 4 END) AS score
          FROM (SELECT id, random() < 0.1 AS label FROM range({row_count}) ids(id)))"""


@dataclass(frozen=True)
class Workload:
    title: str
    condition: str = "true"
    by: tuple[str, ...] = ()
    is_nested: bool = False
    extension: str = "parquet"
    derived_score: str = ""
    has_late_labels: bool = False

    def get_path(self) -> Path:
        path = DATA_DIRECTORY / f"events.{self.extension}"
        if not path.exists():
            DATA_DIRECTORY.mkdir(parents=True, exist_ok=True)
            nested = ", {'version': 3, 'score': score} AS prediction" if self.extension == "parquet" else ""
            duckdb.execute(f"COPY ({EVENTS_SQL.format(row_count=ROW_COUNTS[self.extension], nested=nested)}) TO '{path}'")
        return path

    def get_labels_path(self) -> Path:
        """The labels of a tenth of the rows, in random order."""
        path = DATA_DIRECTORY / "event_labels.parquet"
        if not path.exists():
            rows = f"SELECT id, label AS outcome FROM '{self.get_path()}' WHERE hash(id) % 10 = 0 ORDER BY hash(id + 1)"
            duckdb.execute(f"COPY ({rows}) TO '{path}'")
        return path

    def get_score_column(self) -> str:
        return "prediction.score" if self.is_nested else "score"

    def list_arguments(self) -> list[object]:
        thresholds = "0.5" if self.by else "0:1:0.01"
        arguments = ["sweep", self.get_path(), "--score", self.get_score_column(), "--thresholds", thresholds, "--metrics", "tp"]
        arguments += ["--filter", self.condition] if self.condition != "true" else []
        arguments += ["--derive", f"score = {self.derived_score}"] if self.derived_score else []
        arguments += ["--labels", self.get_labels_path(), "--on", "id", "--label", "outcome"] if self.has_late_labels else []
        return arguments + (["--by", ",".join(self.by)] if self.by else [])

    def run_duckdb(self) -> object:
        keys = "".join(name + ", " for name in self.by)
        score = self.derived_score or self.get_score_column()
        table = f"'{self.get_path()}'"
        if self.has_late_labels:
            table = f"(SELECT p.* REPLACE (outcome AS label) FROM {table} p JOIN '{self.get_labels_path()}' USING (id))"
        bins = f"""SELECT {keys} floor(({score}) * {2 if self.by else 100})::INT AS bin, sum(label) AS positives, count(*)
            FROM {table} WHERE {self.condition} GROUP BY ALL"""
        return peers.run_query(f"SELECT sum(positives * (bin >= {1 if self.by else 50})::INT) FROM ({bins})")[0]

    def run_polars(self) -> object:
        score = pl.col("prediction").struct["score"] if self.is_nested else pl.col("score")
        rows = READERS[self.extension](self.get_path()).filter(pl.sql_expr(self.condition))  # type: ignore[operator]
        if self.has_late_labels:
            rows = rows.join(pl.scan_parquet(self.get_labels_path()), on="id").with_columns(label="outcome")
        if self.derived_score:
            score = pl.sql_expr(self.derived_score)
        bins = rows.group_by(*self.by, bin=(score * (2 if self.by else 100)).cast(pl.Int32)).agg(pl.sum("label"), pl.len())
        return bins.collect(engine="streaming").filter(pl.col("bin") >= (1 if self.by else 50))["label"].sum()


WORKLOADS = [
    Workload("the last week", condition="day >= DATE '2026-11-23'"),
    Workload("a range of amounts", condition="amount BETWEEN 10 AND 100"),
    Workload("two categories", condition="merchant IN ('merchant-1', 'merchant-2') AND channel <> 'phone'"),
    Workload("an expression for DuckDB", condition="id % 7 = 3"),
    Workload("a function of a category", condition="lower(channel) = 'web'"),
    Workload("a function of a category, in DuckDB", condition="merchant LIKE '%-1%'"),
    Workload("two columns compared", condition="score > amount / 1000"),
    Workload("a derived score", derived_score="1 - score"),
    Workload("late labels", has_late_labels=True),
    Workload("late labels, the last week", condition="day >= DATE '2026-11-23'", has_late_labels=True),
    Workload("three group keys", by=("day", "merchant", "channel")),
    Workload("a score in a struct", is_nested=True),
    Workload("CSV", extension="csv"),
    Workload("CSV, filtered", condition="channel = 'web' AND amount > 5", extension="csv"),
    Workload("JSON Lines", extension="jsonl"),
]


def run_log() -> None:
    print_heading(
        "An event log at fixed thresholds, in seconds", ["workload", "Thresher", "Polars", "DuckDB", "ratio", "peak MB"]
    )
    for workload in WORKLOADS:
        timing = measure_thresher(*workload.list_arguments())
        expected = pl.read_csv(io.StringIO(timing.answer)).filter(threshold=0.5)["tp"].sum()
        peer_timings = [measure_time(workload.run_polars), measure_time(workload.run_duckdb)]
        assert all(peer.answer == expected for peer in peer_timings), (workload, expected, peer_timings)
        seconds = [peer.seconds for peer in peer_timings]
        peak = measure_peak_megabytes(THRESHER, *workload.list_arguments())
        print_row(workload.title, timing.seconds, *seconds, f"{min(seconds) / timing.seconds:.1f}×", peak)
