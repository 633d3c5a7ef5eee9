package core

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Condition is a list of comparisons that must all hold. An empty one always holds.
type Condition []Comparison

// Comparison compares a metric with a number or another metric.
type Comparison struct {
	Left, Right Operand
	Operator    string // >=, >, <=, <, = or !=
}

// Operand is a metric or, where that is nil, a number.
type Operand struct {
	Metric *Metric
	Number float64
}

var (
	getConjunctionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\s+and\s+`) })
	getComparisonPattern  = sync.OnceValue(func() *regexp.Regexp {
		const operand = `\s*([\w.+-]+(?:\([^()]*\)\w*)?)\s*`
		return regexp.MustCompile(`^` + operand + `(>=|<=|==|!=|<>|>|<|=)` + operand + `$`)
	})
)

// ParseCondition parses text such as "recall >= 0.9 and accuracy > baseline_accuracy". The text may
// name the allowed metrics: use [PointMetrics] for a condition on thresholds.
func ParseCondition(text string, allowed Metrics) (condition Condition, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	for _, part := range SplitConjunction(text) {
		match := getComparisonPattern().FindStringSubmatch(part)
		if match == nil {
			return nil, fmt.Errorf("cannot parse the condition %q: write comparisons joined by \"and\", such as \"recall >= 0.9 and fpr < 0.1\"",
				text)
		}
		c := Comparison{Operator: strings.NewReplacer("==", "=", "<>", "!=").Replace(match[2])}
		c.Left, err = parseOperand(match[1], allowed)
		if err == nil {
			c.Right, err = parseOperand(match[3], allowed)
		}
		if err != nil {
			return nil, fmt.Errorf("in the condition %q: %w", text, err)
		}
		if c.Left.Metric == nil && c.Right.Metric == nil {
			return nil, fmt.Errorf("the condition %q names no metric", strings.TrimSpace(part))
		}
		condition = append(condition, c)
	}
	return condition, nil
}

// SplitConjunction returns the comparisons of a condition.
func SplitConjunction(text string) []string { return getConjunctionPattern().Split(text, -1) }

func parseOperand(token string, allowed Metrics) (Operand, error) {
	if number, err := strconv.ParseFloat(token, 64); err == nil && !math.IsNaN(number) {
		return Operand{Number: number}, nil
	}
	metric, err := allowed.Find(token)
	return Operand{Metric: metric}, err
}

func (o Operand) String() string {
	if o.Metric != nil {
		return o.Metric.Name
	}
	return strconv.FormatFloat(o.Number, 'g', -1, 64)
}

func (c Comparison) String() string { return fmt.Sprint(c.Left, " ", c.Operator, " ", c.Right) }

func (c Condition) String() string {
	parts := make([]string, len(c))
	for i, comparison := range c {
		parts[i] = comparison.String()
	}
	return strings.Join(parts, " and ")
}

// ListMetrics lists the metrics that the condition names.
func (c Condition) ListMetrics() (metrics Metrics) {
	for _, comparison := range c {
		for _, side := range []Operand{comparison.Left, comparison.Right} {
			if side.Metric != nil {
				metrics = metrics.Union(side.Metric)
			}
		}
	}
	return metrics
}

// acceptedOrders records whether an operator accepts less, equal and greater.
type acceptedOrders struct{ less, equal, greater bool }

func (c Comparison) getAcceptedOrders() acceptedOrders {
	if c.Operator == "!=" {
		return acceptedOrders{less: true, equal: false, greater: true}
	}
	return acceptedOrders{less: c.Operator[0] == '<', equal: strings.HasSuffix(c.Operator, "="), greater: c.Operator[0] == '>'}
}

func (o acceptedOrders) acceptValues(left, right float64) bool {
	if isNearlyEqual(left, right) {
		return o.equal
	}
	return left < right && o.less || left > right && o.greater
}

// Evaluate applies the operator. Values within [Tolerance] are equal, and NaN satisfies no comparison.
func (c Comparison) Evaluate(left, right float64) bool {
	return c.getAcceptedOrders().acceptValues(left, right)
}

// MaskFailures sets values to NaN at the curve's points that fail the condition.
func (c Condition) MaskFailures(values []float64, curve *Curve) {
	if len(c) == 0 {
		return
	}
	buffers := blockBufferPool.Get().(*blockBuffers)
	defer blockBufferPool.Put(buffers)
	buffers.scratch = kernel.Resize(buffers.scratch, 2*len(values))
	sides := buffers.scratch
	left := sides[:len(values)]
	right := sides[len(values):]
	for _, comparison := range c {
		comparison.Left.fillValues(left, curve, comparison.Right.Metric)
		comparison.Right.fillValues(right, curve, comparison.Left.Metric)
		outcomes := comparison.getAcceptedOrders()
		for i := range values {
			if !outcomes.acceptValues(left[i], right[i]) {
				values[i] = math.NaN()
			}
		}
	}
}

func (o Operand) fillValues(values []float64, curve *Curve, otherMetric *Metric) {
	switch {
	case o.Metric != nil:
		curve.FillValues(values, o.Metric)
	case otherMetric == Threshold && curve.params != nil:
		fillConstant(values, curve.params.scoreType.Round(o.Number))
	default:
		fillConstant(values, o.Number)
	}
}
