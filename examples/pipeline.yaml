# Run: thresher run examples/pipeline.yaml
input: predictions.csv
verdict: [out/verdict.json, out/junit.xml]
steps:
  - name: quality
    by: [region]
    min_per_class: 20
    outputs:
      sweep: {path: out/sweep.parquet, thresholds: [0.2, 0.5, 0.8]}
      summary: out/summary.json
      best: {path: out/best.json, maximize: precision, subject_to: recall >= 0.8}
      report: out/report.html
    gates:
      - roc_auc >= 0.8
      - {check: recall >= 0.7, threshold: 0.5, severity: warn}
  - name: challenger
    rival: old_score
    gates:
      - roc_auc_diff_low > 0
