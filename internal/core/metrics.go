package core

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// Direction says which values of a metric are better.
type Direction int

// The directions.
const (
	Neither Direction = 0
	Higher  Direction = 1
	Lower   Direction = -1
)

// Metric is one entry in the table of metrics. Flags, SQL columns, conditions, gates and the
// reference page all come from that table. An undefined value is NaN.
type Metric struct {
	Name          string
	Description   string
	Formula       string
	UndefinedWhen string // when it is undefined; empty for never
	Equivalent    string // its name in scikit-learn or R
	Better        Direction
	// IsCount marks a number of rows: an integer unless the rows have weights.
	IsCount bool
	// IsCost marks a sum of costs, which grows with the number of rows as a count does.
	IsCost bool
	// IsDefault marks a metric that results have unless others are selected.
	IsDefault bool
	// Parameter names the third argument of the metric's SQL aggregate. It is an option, unless
	// [Metric.NeedsArgument].
	Parameter string
	// Synonyms are other tools' names for the metric. They are not accepted, but errors resolve them.
	Synonyms []string

	computeAtThresholds func(c *Curve, out []float64)
	computeSummary      func(s *Summary) float64
	accumulators        accumulatorSet
	// bind completes a copy of a metric that needs an argument. It returns the valid range if that is outside it.
	bind func(bound *Metric, argument float64) (validRange string)
	// goal is searched for, and topCount is the number of highest scores in which positives are counted.
	goal     *Goal
	topCount float64
	// A bound of an interval has the estimated metric, and -1 or 1.
	estimate  *Metric
	boundSign int
	derived   sync.Map // by name, so that equal names give one pointer
}

// Metrics is an ordered set of metrics.
type Metrics []*Metric

// ListNames lists the metrics' names.
func (metrics Metrics) ListNames() (names []string) {
	for _, m := range metrics {
		names = append(names, m.Name)
	}
	return names
}

// Find returns the metric with a name, in any letter case. Its error lists the valid names.
func (metrics Metrics) Find(name string) (*Metric, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	baseName, argument, hasArgument := strings.Cut(name, "(")
	hasName := func(m *Metric) bool {
		return m.Name == name || m.NeedsArgument() && m.Name == strings.TrimSpace(baseName)
	}
	if i := slices.IndexFunc(metrics, func(m *Metric) bool { return m.Name == name && !m.NeedsArgument() }); i >= 0 {
		return metrics[i], nil
	}
	for suffix, sign := range map[string]int{"_low": -1, "_high": 1} {
		if estimateName, isBound := strings.CutSuffix(name, suffix); isBound {
			if estimate, err := metrics.Find(estimateName); err == nil && estimate.CanBootstrap() && slices.Contains(metrics, ROCAUC) {
				return estimate.GetBound(sign), nil
			}
		}
	}
	if i := slices.IndexFunc(metrics, hasName); i >= 0 {
		argument, isClosed := strings.CutSuffix(argument, ")")
		if !hasArgument || !isClosed {
			return nil, fmt.Errorf("%s needs its %s in parentheses, as in recall_at_fpr(0.01)", metrics[i].Name, metrics[i].Parameter)
		}
		return metrics[i].Bind(argument)
	}
	switch {
	case slices.ContainsFunc(ThresholdMetrics, hasName):
		return nil, fmt.Errorf("%s needs a threshold; the metrics here are %s", name, strings.Join(metrics.ListNames(), ", "))
	case slices.ContainsFunc(SummaryMetrics, hasName):
		return nil, fmt.Errorf("%s is a summary over all thresholds; the metrics here are %s", name, strings.Join(metrics.ListNames(), ", "))
	}
	hint := suggest.FormatHint(name, metrics.ListNames())
	for _, metric := range ThresholdMetrics.Union(SummaryMetrics...) {
		if slices.Contains(metric.Synonyms, name) {
			hint = fmt.Sprintf(" (its name here is %q)", metric.Name)
		}
	}
	return nil, fmt.Errorf("unknown metric %q%s; the metrics are %s", name, hint, strings.Join(metrics.ListNames(), ", "))
}

// ListDefaults returns the metrics that results have by default.
func (metrics Metrics) ListDefaults() Metrics {
	return slices.DeleteFunc(slices.Clone(metrics), func(metric *Metric) bool { return !metric.IsDefault })
}

// Exclude returns the set without some metrics.
func (metrics Metrics) Exclude(excluded ...*Metric) Metrics {
	return slices.DeleteFunc(slices.Clone(metrics), func(metric *Metric) bool { return slices.Contains(excluded, metric) })
}

// NeedsEveryScore reports whether the metric is computed from exact counts, not only from class totals.
func (m *Metric) NeedsEveryScore() bool { return m.accumulators != 0 }

// ReplaceUndefined returns a copy of a threshold metric that has the given value where m is undefined.
func (m *Metric) ReplaceUndefined(replacement float64) *Metric {
	result := m.clone()
	result.computeAtThresholds = func(c *Curve, out []float64) {
		m.computeAtThresholds(c, out)
		for i, value := range out {
			if math.IsNaN(value) {
				out[i] = replacement
			}
		}
	}
	return result
}

func (m *Metric) clone() *Metric {
	return &Metric{Name: m.Name, Description: m.Description, Better: m.Better, UndefinedWhen: m.UndefinedWhen}
}

// NeedsArgument reports whether the metric has a value only after [Metric.Bind].
func (m *Metric) NeedsArgument() bool { return m.bind != nil }

// Bind returns the metric for one argument, with a name such as recall_at_fpr(0.01).
func (m *Metric) Bind(argument string) (*Metric, error) {
	argument = strings.TrimSpace(argument)
	number, err := strconv.ParseFloat(argument, 64)
	if err != nil {
		number = math.NaN()
	}
	bound := m.clone()
	bound.Name += "(" + argument + ")"
	if validRange := m.bind(bound, number); validRange != "" {
		return nil, fmt.Errorf("the %s of %s is %s, but must be %s", m.Parameter, m.Name, suggest.Truncate(argument), validRange)
	}
	return m.intern(bound), nil
}

func (m *Metric) intern(derived *Metric) *Metric {
	stored, _ := m.derived.LoadOrStore(derived.Name, derived)
	return stored.(*Metric)
}

// CanBootstrap reports whether the metric is a summary that has bootstrap bounds.
func (m *Metric) CanBootstrap() bool {
	return m.boundSign == 0 && (m.accumulators != 0 || m.IsDefault && !m.IsCount && m.computeAtThresholds != nil)
}

// GetBound returns the lower bound of the metric's bootstrap interval for a sign of -1, and the upper for 1.
func (m *Metric) GetBound(sign int) *Metric {
	if m == ROCAUC {
		return Metrics{ROCAUCLow, ROCAUCHigh}[(sign+1)/2]
	}
	bound := m.clone()
	bound.Name += []string{"_low", "_high"}[(sign+1)/2]
	bound.estimate = m
	bound.boundSign = sign
	return m.intern(bound)
}

// GetEstimate returns the metric that m bounds, with -1 or 1, and otherwise nil.
func (m *Metric) GetEstimate() (estimate *Metric, sign int) { return m.estimate, m.boundSign }

// Union adds the metrics that the set lacks.
func (metrics Metrics) Union(additional ...*Metric) Metrics {
	metrics = slices.Clone(metrics)
	for _, m := range additional {
		if !slices.Contains(metrics, m) {
			metrics = append(metrics, m)
		}
	}
	return metrics
}
