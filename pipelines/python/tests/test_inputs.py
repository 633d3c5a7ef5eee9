import inspect

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

import thresher


def make_read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype)


def make_unaligned(values):
    return np.frombuffer(b"x" + values.tobytes(), values.dtype, offset=1)


def split_chunks(values):
    return pa.chunked_array([values[:7], values[:0], pa.array(values)[7:70_000], values[70_000:]])


LAYOUTS = [
    list,
    make_read_only,
    make_unaligned,
    split_chunks,
    pd.Series,
    pl.Series,
    pd.Categorical,
    np.ma.array,
    pd.arrays.SparseArray,
    lambda values: np.repeat(values, 2)[::2],
    lambda values: values[::-1].copy()[::-1],
    lambda values: values.astype(values.dtype.newbyteorder(">")),
    lambda values: values.astype(np.float16),
    lambda values: values.astype(np.float32),
    lambda values: values.astype(object),
    lambda values: values[:, None],
    lambda values: pd.Series(values).convert_dtypes(),
    lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    lambda values: pa.array(values).dictionary_encode(),
]


@pytest.mark.parametrize("convert", LAYOUTS)
def test_layouts_agree(rows, convert):
    scores, labels = rows
    expected = pytest.approx(metrics.roc_auc_score(labels, scores), abs=1e-12)
    assert thresher.roc_auc(convert(scores), labels) == expected
    assert thresher.roc_auc(scores, convert(labels)) == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_options_at_their_defaults_change_nothing(rows, dtype):
    scores = rows[0].astype(dtype)
    for name in thresher._functions.__all__:
        function = getattr(thresher, name)
        required = [p.name for p in inspect.signature(function).parameters.values() if p.default is p.empty]
        if required == ["scores", "labels"]:
            assert function(scores, rows[1]) == pytest.approx(function(scores, rows[1], skip_nan=False), rel=1e-12), name
    with pytest.raises(thresher.ThresherError, match="NaN"):
        thresher.roc_auc(np.array([np.nan, 1], dtype), np.array([0, 1]))


def test_label_types(rows):
    scores, labels = rows
    expected = pytest.approx(metrics.average_precision_score(labels, scores))
    names = np.where(labels, "spam", "ham")
    for converted in (labels.astype(bool), labels.astype(np.uint16), (2 * labels - 1).astype(np.int8), 2.0 * labels - 1):
        assert thresher.average_precision(scores, converted) == expected
    for converted in (names, pd.Series(names), pl.Series(names), pl.Series(names, dtype=pl.Categorical)):
        assert thresher.average_precision(scores, converted, positive="spam") == expected


def test_case_sensitive_labels():
    scores = [0.9, 0.8, 0.1]
    labels = ["Aa", "AA", "bb"]
    assert thresher.roc_auc(scores, labels, positive="AA") == 1
    assert thresher.roc_auc(scores, labels, positive="AA", one_vs_rest=True, case_sensitive=True) == 0.5


def test_missing_values():
    scores = [0.9, np.nan, 0.4, 0.1]
    assert thresher.roc_auc(pd.Series(scores), pd.Series([1, 0, 0, None], dtype="Int8")) == 1
    assert thresher.roc_auc(np.ma.masked_invalid(scores), [1, 1, 0, None]) == 1
    assert thresher.roc_auc(scores, [1, 1, 0, 0], skip_nan=True) == 1
    assert np.isnan(thresher.roc_auc([0.2, 0.1], [1, 1]))
    with pytest.raises(thresher.ThresherError, match="row 2.*NaN.*skip_nan=True"):
        thresher.roc_auc(np.array(scores), [1, 1, 0, 0])


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        ([0.1, 0.2], [1], "score has 2 rows, label has 1 rows"),
        ([1, 0, 1], [0.9, 0.2, 0.7], "swapped"),
        (["a", "b", "a"], [0.9, 0.2, 0.7], "swapped"),
        (np.full((3, 2), 0.5), [1, 0, 1], "predict_proba"),
        ([[0.2, 0.8], [0.6, 0.4]], [1, 0], "predict_proba"),
        ([0.9, 0.1], ["a", "b"], "positive="),
        ([], [], "no rows"),
        (np.zeros(0), np.zeros(0), "no rows"),
        (None, [1], "must be an array"),
        (0.5, 1, "must be an array"),
        ([object()], [1], "cannot be read"),
        ([[1], [2, 3]], [1, 0], "is a list"),
        (np.ones(2, complex), [1, 0], "cannot be read"),
        (np.array(["2027-01-01"], "datetime64[D]"), [1], "cannot read type date32 as a number"),
        (pa.DictionaryArray.from_arrays([0, 9], [0.5], safe=False), [1, 0], "out of range"),
    ],
)
def test_invalid_arrays(scores, labels, message):
    for function in (thresher.roc_auc, thresher.threshold_sweep):
        with pytest.raises(thresher.ThresherError, match=message):
            function(scores, labels)


def test_tables_agree_with_groupby(rows, tmp_path):
    scores, labels = rows
    frame = pd.DataFrame({"p": scores, "y": labels, "region": np.arange(len(scores)) % 3})
    expected = [metrics.roc_auc_score(group.y, group.p) for _, group in frame.groupby("region")]
    table = pa.table(frame)
    pq.write_table(table, tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", sep=";", index=False)
    sources = [
        (frame.assign(unused=object()), pd.DataFrame),
        (frame.set_index("region"), pd.DataFrame),
        (pl.from_arrow(table), pl.DataFrame),
        (pl.from_arrow(table).lazy(), pl.DataFrame),
        (pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(999))), pa.Table),
        (duckdb.from_arrow(table), pa.Table),
        (str(tmp_path / "*.parquet"), pa.Table),
        ([tmp_path / "a.csv"], pa.Table),
    ]
    for source, result_type in sources:
        result = thresher.score_summary(source, "p", "y", by=["region"])
        assert type(result) is result_type
        assert np.asarray(result["roc_auc"]) == pytest.approx(expected)
    result = thresher.score_summary(frame.p, frame.y, by=frame.region)
    assert result.select(["region", "roc_auc"]).to_pydict() == {"region": [0, 1, 2], "roc_auc": pytest.approx(expected)}
    assert thresher.score_summary(scores, labels, by=[frame.region, labels]).column_names[:2] == ["region", "group1"]
    assert len(thresher.score_summary(frame, "p", "y", by=[])) == 1
    for source in (frame, pl.from_arrow(table), table, table[:0]):
        with pytest.raises(thresher.ThresherError, match='no column "score".*region'):
            thresher.score_summary(source)


def test_stream_failure_is_an_error():
    batch = pa.record_batch({"score": [0.5], "label": [1]})

    def read_batches():
        yield batch
        raise OSError("the connection was reset")

    with pytest.raises(thresher.ThresherError, match="the connection was reset"):
        thresher.score_summary(pa.RecordBatchReader.from_batches(batch.schema, read_batches()))


def test_array_arguments(rows):
    scores, labels = rows
    weights = np.arange(len(scores)) % 5
    expected = metrics.roc_auc_score(labels, scores, max_fpr=0.2, sample_weight=weights)
    assert thresher.partial_auc_standardized(scores, labels, 0.2, weights) == pytest.approx(expected)
    fpr, tpr, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    assert thresher.recall_at_fpr(scores, labels, 0.1) == pytest.approx(tpr[fpr <= 0.1].max())
    sweep = thresher.threshold_sweep(scores, labels, thresholds=np.array([0.5]), cost_fn=weights, cost_fp=0)
    assert sweep["cost"].to_pylist() == [weights[(labels == 1) & (scores < 0.5)].sum()]
    assert thresher.score_drift([0.1, 0.2], [0.3, 0.4])["ks_drift"].to_pylist() == [1]
    assert thresher.confusion_matrix(["a", "b"], ["a", "a"]).to_pylist()[0] == {"actual": "a", "predicted": "a", "n": 1}
    summary = thresher.score_summary(np.stack([1 - scores, scores], 1), labels, classes=np.array([0, 1]))
    assert summary["roc_auc"].to_pylist() == pytest.approx([metrics.roc_auc_score(labels, scores)] * 2)


def test_duckdb_has_the_same_functions(rows):
    scores, labels = rows
    connection = thresher.connect()
    connection.register("preds", pa.table({"score": scores, "label": labels}))
    for (name,) in connection.sql("SELECT name FROM thresher.functions()").fetchall():
        assert inspect.getdoc(getattr(thresher, name))
    for name in ("threshold_sweep", "roc_curve", "pr_curve", "gains_table"):
        expected = connection.sql(f"FROM {name}('preds', score, label)").to_arrow_table()
        assert getattr(thresher, name)(scores, labels).to_pydict() == expected.to_pydict()
    assert connection.sql("SELECT roc_auc(score, label) FROM preds").fetchall() == [(thresher.roc_auc(scores, labels),)]
    assert connection.sql("SELECT tp FROM threshold_sweep([0.1, 0.9], [0, 1])").fetchall() == [(1,), (1,)]
    with pytest.raises(thresher.ThresherError, match="allow_unsigned_extensions"):
        thresher.load_extension(duckdb.connect())


def test_report(rows, tmp_path):
    report = thresher.report(*rows)
    report.save(tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "&lt;svg" in report._repr_html_()
