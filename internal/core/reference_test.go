package core

import (
	"fmt"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestReferenceIsCurrent(t *testing.T) {
	sections := map[string]string{}
	for name, metrics := range map[string]Metrics{
		"threshold":   ThresholdMetrics,
		"summary":     SummaryMetrics,
		"classes":     ClassMetrics,
		"compare":     ComparisonMetrics.Exclude(N, Skipped),
		"calibration": ReliabilityMetrics,
		"gains":       GainsMetrics.Exclude(Recall, Precision, Lift),
		"drift":       DriftMetrics.Exclude(N, FlaggedRate),
	} {
		sections[name] = "| metric | meaning | formula | better | NULL when | in scikit-learn or R |\n|---|---|---|---|---|---|\n"
		for _, m := range metrics {
			better := map[Direction]string{Higher: "higher", Lower: "lower"}[m.Better]
			signature := m.Name
			if m.NeedsArgument() {
				signature += map[bool]string{true: "(k)", false: "(x)"}[m.Parameter == "k"]
			}
			sections[name] += fmt.Sprintf("| `%s` | %s | %s | %s | %s | %s |\n", signature, m.Description, m.Formula, better, m.UndefinedWhen,
				m.Equivalent)
		}
	}
	testkit.CheckGeneratedSections(t, "metrics.md", sections)
}
