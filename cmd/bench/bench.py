"""The benchmark: bench.py [PART...]. It stops if any answer differs from Thresher's."""

import io
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import polars as pl
from matplotlib.figure import Figure

import arrays
import event_log
import hosts
import objects
import peers
import production
from data import DATA_DIRECTORY, SHAPES, STANDARD, Shape
from timing import ROOT, THRESHER, measure_peak_megabytes, measure_thresher, measure_time, print_heading, print_row, run_command

JOBS: dict[str, list[Any]] = {
    "grid": ["sweep", "--thresholds", "0:1:0.01"],
    "summary": ["summary", "--metrics", "roc_auc,average_precision,best_f1"],
    "curve": ["sweep", "--metrics", "tp", "-o", peers.CURVE],
    "grouped": ["summary", "--metrics", "roc_auc", "--by", "segment"],
    "csv": ["sweep", "-o", peers.CSV_CURVE],
    "uneven": ["sweep", "--thresholds", ",".join(map(str, peers.UNEVEN))],
}
TITLES = {
    "grid": "101 fixed thresholds",
    "summary": "exact AUC, AP and best F1",
    "curve": "full curve to Parquet",
    "grouped": "exact AUC by group",
    "csv": "full sweep to CSV",
    "uneven": "10,000 uneven thresholds",
}


def list_arguments(job: str, shape: Shape) -> list[Any]:
    return [*JOBS[job], shape.get_path(), *(["--weight", "weight"] if shape.extra else [])]


def compare_peers(job: str, shape: Shape, excluded_peers: tuple[str, ...] = ()) -> dict[str, float]:
    """Returns the seconds of Thresher and of each peer."""
    thresher_run = measure_thresher(*list_arguments(job, shape))
    table = pl.read_csv(io.StringIO(thresher_run.answer or "none"), infer_schema_length=None)
    if job == "curve":
        expected = peers.count_curve_rows()
    elif job == "csv":
        expected = peers.read_csv_totals()
    elif job in ("grid", "uneven"):
        expected = table.filter(threshold=0.5).select("tp", "fp").row(0)
    else:
        expected = table.select(pl.exclude("n", "skipped", "segment")).mean().row(0)
    seconds = {"Thresher": thresher_run.seconds}
    for name, peer in peers.PEERS[job].items():
        if name not in excluded_peers and peers.supports_shape(name, job, shape):
            peer_run = measure_time(lambda peer=peer: peer(shape))  # type: ignore[misc]
            if job == "csv":
                peer_run.answer = peers.read_csv_totals()
            np.testing.assert_allclose(
                np.array(peer_run.answer, float), expected, rtol=1e-9, err_msg=f"{name}: {job} on {shape.name}"
            )
            seconds[name] = peer_run.seconds
    return seconds


def format_ratio(seconds: dict[str, float]) -> str:
    return f"{min(list(seconds.values())[1:]) / seconds['Thresher']:.1f}×"


def print_comparison(shape: Shape, excluded_peers: tuple[str, ...] = ()) -> dict[str, dict[str, float]]:
    names = [name for name in ["Thresher", "NumPy", "Polars", "DuckDB", "scikit-learn"] if name not in excluded_peers]
    print_heading(f"{shape.rows:,} rows, in seconds", ["job", *names, "ratio", "peak MB"])
    results = {job: compare_peers(job, shape, excluded_peers) for job in JOBS}
    for job, seconds in results.items():
        fastest = [min((s for peer, s in seconds.items() if peer.startswith(name)), default="") for name in names]
        print_row(TITLES[job], *fastest, format_ratio(seconds), measure_peak_megabytes(THRESHER, *list_arguments(job, shape)))
    print(
        f"\nReading the file's bytes on one core: {measure_time(lambda: run_command('dd', f'if={shape.get_path()}', 'of=/dev/null', 'bs=1M', 'status=none')).seconds:.3f} s"
    )
    return results


def run_headline() -> None:
    """Also draws the README's chart."""
    results = print_comparison(STANDARD)
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, job in zip(figure.subplots(2, 2).flat, JOBS, strict=False):
        names, seconds = zip(*sorted(results[job].items(), key=lambda item: -item[1]), strict=True)
        axes.bar_label(
            axes.barh(names, seconds, color=["#0072b2" if n == "Thresher" else "#b4bac2" for n in names]), fmt=" %.2g s"
        )
        axes.set(xticks=[], xlim=(0, 1.15 * seconds[0]), frame_on=False)
        axes.set_title(f"{TITLES[job]}: {format_ratio(results[job])} the fastest peer", loc="left", fontsize=11)
    figure.savefig(ROOT / "docs" / "speed.png", dpi=110)


def run_large() -> None:
    print_comparison(replace(STANDARD, rows=100_000_000), excluded_peers=("scikit-learn",))


def run_shapes() -> None:
    jobs = list(JOBS)[:4]
    print_heading(
        "Other shapes: seconds, and the ratio to the fastest peer", ["shape", *map(TITLES.__getitem__, jobs), "peak MB of each"]
    )
    for shape in SHAPES:
        results = [compare_peers(job, shape, excluded_peers=("scikit-learn",)) for job in jobs]
        peaks = ", ".join(str(measure_peak_megabytes(THRESHER, *list_arguments(job, shape))) for job in jobs)
        print_row(shape.name, *[f"{seconds['Thresher']:.2g} s, {format_ratio(seconds)}" for seconds in results], peaks)


def run_features() -> None:
    print_heading("Against Thresher's own simplest job", ["job", "seconds", "against", "seconds", "times as long"])
    standard, paired, huge = (
        STANDARD.get_path(),
        Shape("paired", extra="rival").get_path(),
        replace(STANDARD, rows=100_000_000).get_path(),
    )
    pipeline = DATA_DIRECTORY / "pipeline.yaml"
    pipeline.write_text(f"input: {standard}\nsteps: [{{outputs: {{summary: out.json}}, gates: [roc_auc > 0.5]}}]")
    auc, summary = ["summary", standard, "--metrics", "roc_auc"], ["summary", standard]
    ten_groups = Shape("10 groups", groups=10).get_path()
    sql_sweep = f"threshold_sweep('{standard}', score, label)"
    sweep = ["sweep", standard, "-o", peers.CURVE]
    cases: list[tuple[str, list[Any], str, list[Any]]] = [
        ("default `summary`", summary, "the AUC alone", auc),
        ("`compare`", ["compare", paired, "--score", "score", "--score", "rival"], "the AUC alone", auc),
        ("`best`", ["best", standard], "`summary`", summary),
        ("`best --folds 5`", ["best", standard, "--folds", 5], "`summary`", summary),
        (
            "`best --fold-by`, 1,000 values",
            ["best", standard, "--fold-by", "segment"],
            "10 values",
            ["best", ten_groups, "--fold-by", "segment"],
        ),
        ("SQL's `max(f1)` over every score", ["sql", f"SELECT max(f1) FROM {sql_sweep}"], "`sweep` to Parquet", sweep),
        ("SQL's `LIMIT 5` of every score", ["sql", f"FROM {sql_sweep} LIMIT 5"], "`sweep` to Parquet", sweep),
        ("a pipeline step given paths", ["run", pipeline], "`summary`", summary),
        ("`report`, 100 million rows", ["report", huge, "-o", DATA_DIRECTORY / "report.html"], "`summary`", ["summary", huge]),
    ]
    for name, job, other, base in cases:
        seconds, baseline_seconds = (
            measure_thresher(*job, min_seconds=12).seconds,
            measure_thresher(*base, min_seconds=12).seconds,
        )
        print_row(name, seconds, other, baseline_seconds, f"{seconds / baseline_seconds:.2f}")
    streamed = float(run_command("go", "run", "./cmd/bench/stream", ROOT / "bin" / "thresher-plugin", standard, cwd=ROOT))
    print_row(
        "a step fed by stream",
        streamed,
        "`summary`",
        baseline_seconds := measure_thresher(*summary).seconds,
        f"{streamed / baseline_seconds:.2f}",
    )
    tiny, shell = (
        measure_thresher("summary", Shape("tiny", rows=100).get_path()),
        measure_time(lambda: run_command(hosts.SHELL, "-c", "select 1")),
    )
    print_row("`summary`, 100 rows", tiny.seconds, "`duckdb -c 'select 1'`", shell.seconds, f"{tiny.seconds / shell.seconds:.2f}")
    print(f"\nThat report has {(DATA_DIRECTORY / 'report.html').stat().st_size / 1e6:.2f} MB.\n")
    print(run_command("go", "test", "./internal/core", "-run", "^$", "-bench", ".", "-benchtime", "0.3s", cwd=ROOT))


def run_spill() -> None:
    print_heading(
        "Past the memory limit: `summary` of distinct float64 scores", ["rows", "limit", "seconds", "ns a row", "peak MB"]
    )
    answers = set()
    for rows, limit in [(10_000_000, "8GiB"), (100_000_000, "8GiB"), (500_000_000, "12GiB"), (500_000_000, "1GiB")]:
        job = [
            "summary",
            replace(STANDARD, rows=rows).get_path(),
            "--metrics",
            "roc_auc,best_f1_threshold",
            "--memory-limit",
            limit,
        ]
        timing = measure_thresher(*job, min_seconds=40)
        answers.add((rows, *(round(float(cell), 11) for cell in timing.answer.splitlines()[1].split(","))))
        print_row(f"{rows:,}", limit, timing.seconds, timing.seconds / rows * 1e9, measure_peak_megabytes(THRESHER, *job))
    assert len(answers) == 3, answers


PARTS: list[Callable[[], None]] = [
    run_headline,
    run_large,
    run_shapes,
    event_log.run_log,
    run_features,
    production.run_production,
    hosts.run_sql,
    arrays.run_python,
    arrays.run_bootstrap,
    objects.run_s3,
    run_spill,
    hosts.run_spark,
]

if __name__ == "__main__":
    duckdb.execute("SET enable_progress_bar = false")
    by_name = {part.__name__.removeprefix("run_"): part for part in PARTS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
