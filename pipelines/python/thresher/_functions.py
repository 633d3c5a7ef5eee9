# Generated from the tables of options, result kinds and metrics by task generate. Do not edit.
"""The table functions, the report and the aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from thresher._calls import Report, compute_aggregate, compute_table, create_report
from thresher._inputs import Array, Column, Columns, Source

__all__ = [
    "threshold_sweep",
    "score_summary",
    "best_threshold",
    "confusion_matrix",
    "compare_scores",
    "calibration_curve",
    "gains_table",
    "score_drift",
    "roc_curve",
    "pr_curve",
    "report",
    "roc_auc",
    "roc_auc_low",
    "roc_auc_high",
    "average_precision",
    "best_f1",
    "best_f1_threshold",
    "pr_auc",
    "ks",
    "log_loss",
    "brier",
    "partial_auc",
    "partial_auc_standardized",
    "gini",
    "d2_brier",
    "d2_log_loss",
    "recall_at_fpr",
    "precision_at_recall",
    "recall_at_precision",
    "precision_at_k",
    "recall_at_k",
]


def threshold_sweep(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    thresholds: Array | str | float | None = None,
    rule: str | None = None,
    metrics: str | Sequence[str] | None = None,
    subject_to: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute the confusion matrix and its metrics at each threshold.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        thresholds: fixed thresholds: a list such as 0.2,0.5,0.8 or a range such as 0:1:0.01 (default: every distinct score).
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        metrics: metrics to compute instead of the default ones; thresher metrics lists them.
        subject_to: constraint on the thresholds, such as 'recall >= 0.9 and fpr < 0.1'.
        beta: weight of recall relative to precision in fbeta (default: 1).
        cost_fp: cost of a false positive: a number or a column (default: 1).
        cost_fn: cost of a false negative: a number or a column (default: 1).
        cost_tp: cost of a true positive: a number or a column; a benefit is negative (default: 0).
        cost_tn: cost of a true negative: a number or a column; a benefit is negative (default: 0).
        confidence: level of confidence intervals (default: 0.95).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("threshold_sweep", ["score", "label"], locals())


def score_summary(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    metrics: str | Sequence[str] | None = None,
    bootstrap: int | None = None,
    seed: int | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    max_fpr: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute ROC AUC, average precision and other metrics over all thresholds.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        metrics: metrics to compute instead of the default ones; thresher metrics lists them.
        bootstrap: number of bootstrap replicates, for the intervals METRIC_low and METRIC_high.
        seed: random seed of the folds and the bootstrap (default: 0).
        confidence: level of confidence intervals (default: 0.95).
        max_fpr: false positive rate up to which partial_auc integrates (default: 0.1).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("score_summary", ["score", "label"], locals())


def best_threshold(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    rival: Column | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    thresholds: Array | str | float | None = None,
    rule: str | None = None,
    metrics: str | Sequence[str] | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    subject_to: str | None = None,
    folds: int | None = None,
    fold_by: Column | None = None,
    bootstrap: int | None = None,
    seed: int | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Find the threshold that optimizes a metric.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        rival: score column of a second model, to compare with; rows that lack it are skipped.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        thresholds: fixed thresholds: a list such as 0.2,0.5,0.8 or a range such as 0:1:0.01 (default: every distinct score).
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        metrics: metrics to compute instead of the default ones; thresher metrics lists them.
        maximize: metric to maximize (default: fbeta if beta is set, otherwise f1).
        minimize: metric to minimize (default: cost if a cost is set).
        subject_to: constraint on the thresholds, such as 'recall >= 0.9 and fpr < 0.1'.
        folds: number of stratified folds for cross-validating the threshold.
        fold_by: column whose values are the cross-validation folds.
        bootstrap: number of bootstrap replicates, for the intervals METRIC_low and METRIC_high.
        seed: random seed of the folds and the bootstrap (default: 0).
        beta: weight of recall relative to precision in fbeta (default: 1).
        cost_fp: cost of a false positive: a number or a column (default: 1).
        cost_fn: cost of a false negative: a number or a column (default: 1).
        cost_tp: cost of a true positive: a number or a column; a benefit is negative (default: 0).
        cost_tn: cost of a true negative: a number or a column; a benefit is negative (default: 0).
        confidence: level of confidence intervals (default: 0.95).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("best_threshold", ["score", "label"], locals())


def confusion_matrix(
    data: Source | Array,
    label: Columns | None = None,
    predicted: Column | None = None,
    *,
    score: Columns | None = None,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    per_class: bool | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    threshold: float | None = None,
    rule: str | None = None,
    metrics: str | Sequence[str] | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute the confusion matrix of a threshold or of predicted classes.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of labels, which the other arrays follow.
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        predicted: column of predicted classes, instead of a score.
        score: score column; a list gives one for each class (default: score).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        per_class: give each class's one-vs-rest metrics, instead of the matrix's cells or metrics.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        threshold: threshold of the confusion matrix, or of the flagged rates.
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        metrics: metrics to compute instead of the default ones; thresher metrics lists them.
        beta: weight of recall relative to precision in fbeta (default: 1).
        cost_fp: cost of a false positive: a number or a column (default: 1).
        cost_fn: cost of a false negative: a number or a column (default: 1).
        cost_tp: cost of a true positive: a number or a column; a benefit is negative (default: 0).
        cost_tn: cost of a true negative: a number or a column; a benefit is negative (default: 0).
        confidence: level of confidence intervals (default: 0.95).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("confusion_matrix", ["label", "predicted"], locals())


def compare_scores(
    data: Source | Array,
    score: Columns | None = None,
    rival: Column | None = None,
    label: Columns | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compare two models' ROC AUCs on the same rows, by DeLong's paired test.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        rival: score column of a second model, to compare with; rows that lack it are skipped.
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        confidence: level of confidence intervals (default: 0.95).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("compare_scores", ["score", "rival", "label"], locals())


def calibration_curve(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    bins: int | None = None,
    binning: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compare predicted probabilities with observed rates.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        bins: number of bins (default: 10).
        binning: calibration bins of equal width or of equal size: "uniform", "quantile" (default: uniform).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("calibration_curve", ["score", "label"], locals())


def gains_table(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    bins: int | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute the gains table: cumulative recall, precision and lift by quantile.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        bins: number of bins (default: 10).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("gains_table", ["score", "label"], locals())


def score_drift(
    data: Source | Array,
    score: Columns | None = None,
    against: Source | Array | None = None,
    *,
    label: Columns | None = None,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    threshold: float | None = None,
    rule: str | None = None,
    bins: int | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Measure how the scores differ from a reference, without labels.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        against: the reference, in any form of data.
        models: score columns of several models, instead of score; each gets its own result.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        threshold: threshold of the confusion matrix, or of the flagged rates.
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        bins: number of bins (default: 10).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("score_drift", ["score"], locals())


def roc_curve(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    view: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute the ROC curve.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        view: class that a curve treats as positive: "positive", "negative" (default: positive).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("roc_curve", ["score", "label"], locals())


def pr_curve(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    rule: str | None = None,
    view: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Any:
    """Compute the precision-recall curve.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        view: class that a curve treats as positive: "positive", "negative" (default: positive).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A pandas or Polars DataFrame if data is one, and otherwise a pyarrow.Table.
    """
    return compute_table("pr_curve", ["score", "label"], locals())


def report(
    data: Source | Array,
    score: Columns | None = None,
    label: Columns | None = None,
    *,
    models: Columns | None = None,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    classes: Array | None = None,
    rival: Column | None = None,
    weight: Column | None = None,
    by: Columns | None = None,
    skip_nan: bool | None = None,
    thresholds: Array | str | float | None = None,
    rule: str | None = None,
    folds: int | None = None,
    fold_by: Column | None = None,
    seed: int | None = None,
    bins: int | None = None,
    binning: str | None = None,
    title: str | None = None,
    beta: float | None = None,
    cost_fp: float | Column | None = None,
    cost_fn: float | Column | None = None,
    cost_tp: float | Column | None = None,
    cost_tn: float | Column | None = None,
    confidence: float | None = None,
    max_fpr: float | None = None,
    time_zone: str | None = None,
    table_version: int | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Report:
    """Write an HTML report for choosing a threshold.

    Args:
        data: a DataFrame, an Arrow stream or paths; or the array of scores, which the other arrays follow.
        score: score column; a list gives one for each class (default: score).
        label: column of true classes; a list gives one for each score column (multi-label) (default: label).
        models: score columns of several models, instead of score; each gets its own result.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        classes: class of each score column, or of each element of a list of scores (default: the columns' names).
        rival: score column of a second model, to compare with; rows that lack it are skipped.
        weight: column of sample weights.
        by: group columns; each group gets its own result.
        skip_nan: skip rows whose score or label is NaN.
        thresholds: fixed thresholds: a list such as 0.2,0.5,0.8 or a range such as 0:1:0.01 (default: every distinct score).
        rule: flag a row if score >= threshold (ge) or score > threshold (gt): "ge", "gt" (default: ge).
        folds: number of stratified folds for cross-validating the threshold.
        fold_by: column whose values are the cross-validation folds.
        seed: random seed of the folds and the bootstrap (default: 0).
        bins: number of bins (default: 10).
        binning: calibration bins of equal width or of equal size: "uniform", "quantile" (default: uniform).
        title: title (default: the input's name, or the chart's).
        beta: weight of recall relative to precision in fbeta (default: 1).
        cost_fp: cost of a false positive: a number or a column (default: 1).
        cost_fn: cost of a false negative: a number or a column (default: 1).
        cost_tp: cost of a true positive: a number or a column; a benefit is negative (default: 0).
        cost_tn: cost of a true negative: a number or a column; a benefit is negative (default: 0).
        confidence: level of confidence intervals (default: 0.95).
        max_fpr: false positive rate up to which partial_auc integrates (default: 0.1).
        time_zone: time zone, such as Europe/Paris, of times without an offset, of date_trunc and of casts to a date (default: UTC).
        table_version: Delta version or Iceberg snapshot id to read (default: the current one).
        delimiter: delimiter of text files (default: detected): ",", ";", "|", "tab", "space".
        quote: whether double quotes enclose cells of text files (default: yes, unless that is ambiguous): "double", "none".
        header: whether text files have a header (default: detected): "yes", "no".
        decimal: decimal mark of text files; the other character separates thousands (default: detected): ".", ",".
        date_order: order of day and month in dates such as 01/02/2027 (default: detected): "dmy", "mdy".
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        A page that a notebook displays, and that save writes to a file.
    """
    return create_report(["score", "label"], locals())


def roc_auc(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The area under the ROC curve.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("roc_auc", locals())


def roc_auc_low(
    scores: Array,
    labels: Array,
    confidence: float | None = None,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The lower bound of DeLong's confidence interval for roc_auc.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        confidence: level of confidence intervals (default: 0.95).
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("roc_auc_low", locals())


def roc_auc_high(
    scores: Array,
    labels: Array,
    confidence: float | None = None,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The upper bound of DeLong's confidence interval for roc_auc.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        confidence: level of confidence intervals (default: 0.95).
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("roc_auc_high", locals())


def average_precision(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The area under the precision-recall curve, in steps.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("average_precision", locals())


def best_f1(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The highest F1 at any threshold.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("best_f1", locals())


def best_f1_threshold(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The highest threshold that gives best_f1.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("best_f1_threshold", locals())


def pr_auc(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The area under the precision-recall curve, in trapezoids from (recall 0, precision 1).

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("pr_auc", locals())


def ks(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The Kolmogorov-Smirnov distance between the classes' scores.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("ks", locals())


def log_loss(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """Mean negative log-likelihood (binary cross-entropy). Scores are clipped at the machine epsilon of their type.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("log_loss", locals())


def brier(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The mean squared error of the scores as probabilities.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("brier", locals())


def partial_auc(
    scores: Array,
    labels: Array,
    max_fpr: float | None = None,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The area under the ROC curve up to the false positive rate max_fpr.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        max_fpr: false positive rate up to which partial_auc integrates (default: 0.1).
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("partial_auc", locals())


def partial_auc_standardized(
    scores: Array,
    labels: Array,
    max_fpr: float | None = None,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The partial AUC rescaled so that chance is 0.5 and the maximum is 1 (McClish).

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        max_fpr: false positive rate up to which partial_auc integrates (default: 0.1).
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("partial_auc_standardized", locals())


def gini(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The Gini coefficient, or Somers' D.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("gini", locals())


def d2_brier(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The Brier skill score: the fraction of the Brier score of predicting the prevalence that the model removes.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("d2_brier", locals())


def d2_log_loss(
    scores: Array,
    labels: Array,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The fraction of the log loss of predicting the prevalence that the model removes (McFadden's R²).

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("d2_log_loss", locals())


def recall_at_fpr(
    scores: Array,
    labels: Array,
    fpr: float,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The highest recall among the thresholds with fpr <= x, or 0.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        fpr: the operating point.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("recall_at_fpr", locals(), "fpr")


def precision_at_recall(
    scores: Array,
    labels: Array,
    recall: float,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The highest precision among the thresholds with recall >= x, or 0.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        recall: the operating point.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("precision_at_recall", locals(), "recall")


def recall_at_precision(
    scores: Array,
    labels: Array,
    precision: float,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The highest recall among the thresholds with precision >= x, or 0.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        precision: the operating point.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("recall_at_precision", locals(), "precision")


def precision_at_k(
    scores: Array,
    labels: Array,
    k: float,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The precision among the k highest labeled scores. A tie across k counts in proportion.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        k: the operating point.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("precision_at_k", locals(), "k")


def recall_at_k(
    scores: Array,
    labels: Array,
    k: float,
    weight: Array | None = None,
    *,
    positive: str | float | None = None,
    one_vs_rest: bool | None = None,
    case_sensitive: bool | None = None,
    skip_nan: bool | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> float:
    """The recall among the k highest labeled scores. A tie across k counts in proportion.

    Args:
        scores: one score for each row.
        labels: one true class for each row.
        k: the operating point.
        weight: sample weights.
        positive: positive class; required unless the labels are true/false, 1/0, 1/-1 or yes/no.
        one_vs_rest: count every other label as negative.
        case_sensitive: treat labels that differ only in letter case as different classes, except true, false, yes and no.
        skip_nan: skip rows whose score or label is NaN.
        threads: number of threads (default: one for each core).
        memory_limit: memory above which counts spill to disk, such as 4GB (default: half of the machine's memory).

    Returns:
        The value, or NaN where it is undefined.
    """
    return compute_aggregate("recall_at_k", locals(), "k")
