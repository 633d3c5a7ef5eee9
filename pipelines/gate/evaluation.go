package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// evaluation applies gate checks to one Aggregator's results.
type evaluation struct {
	*Evaluator
	aggregator *query.Aggregator
	groups     []query.GroupKey
	totals     []core.Totals         // by group
	sizeRules  []query.ClassSizeRule // by class
	tables     map[*query.Plan]*query.ResultChunk
}

func (e *evaluation) evaluateCheck(c *check) ([]Verdict, error) {
	if c.isBaselineMissing {
		v := c.newFailure("", "there is no baseline "+c.Against)
		v.Status = cmp.Or(c.IfMissing, v.Status)
		return []Verdict{v}, nil
	}
	verdicts := make([]Verdict, len(e.groups))
	values, err := e.listMetricValues(c)
	if err != nil {
		return nil, err
	}
	for groupIndex := range verdicts {
		verdicts[groupIndex] = e.evaluateGroup(c, groupIndex, values[groupIndex])
	}
	if c.spread != "" {
		verdicts = e.evaluateSpread(c, verdicts)
	}
	if !slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Status != unjudged }) {
		verdicts = append(verdicts, c.newFailure("", "no group could be evaluated"))
	}
	if c.baseline == nil {
		return verdicts, err
	}
	isPresent := map[string]bool{}
	for _, group := range e.groups {
		isPresent[group.Encode()] = true
	}
	for _, group := range c.baseline.groups {
		if !isPresent[group.Encode()] {
			v := c.newFailure(group.Describe(e.listKeys()), "the group is in the baseline "+c.Against+" but not in the input")
			v.Limit = c.computeLimit(c.baseline.values[group.Encode()])
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, err
}

func (c *check) newFailure(group, note string) Verdict {
	return Verdict{Gate: c.title, Group: group, Status: cmp.Or(c.Severity, fail), Value: null, Limit: null, Note: note}
}

func (c *check) computeLimit(baseline float64) float64 {
	if c.isRelative {
		return baseline + math.Abs(baseline)*c.tolerance/100
	}
	return baseline + c.tolerance
}

func (e *evaluation) evaluateGroup(c *check, groupIndex int, getValue func(*core.Metric) float64) Verdict {
	id := e.groups[groupIndex].Encode()
	v := c.newFailure(e.groups[groupIndex].Describe(e.listKeys()), "")

	getOperandValue := func(operand core.Operand) float64 {
		if operand.Metric == nil {
			return operand.Number
		}
		return getValue(operand.Metric)
	}
	v.Value = getOperandValue(c.Left)
	v.Limit = getOperandValue(c.Right)
	isNewGroup := false
	if c.baseline != nil {
		baseline, hasBaseline := c.baseline.values[id]
		isNewGroup = !hasBaseline
		v.Limit = c.computeLimit(baseline)
		v.Note = fmt.Sprintf("the baseline is %.6g", baseline)
	}
	isSatisfied := c.Evaluate(v.Value, v.Limit)
	totals := e.totals[groupIndex]
	sizeRule := e.sizeRules[groupIndex%len(e.sizeRules)]
	switch {
	case sizeRule.FindMissingClass(totals) != "" && !c.isVolumeCheck():
		v.Note = fmt.Sprintf("none of the group's %.10g rows is %s", totals.Positives+totals.Negatives, sizeRule.FindMissingClass(totals))
	case isNewGroup:
		v.Status = unjudged
		v.Note = "the group is not in the baseline " + c.Against
	case sizeRule.IsExempt(totals) && !c.isVolumeCheck():
		v.Status = unjudged
		v.Note = fmt.Sprintf("%.10g positives and %.10g negatives are too few", totals.Positives, totals.Negatives)
	case isSatisfied || c.spread != "" && !math.IsNaN(v.Value):
		v.Status = pass
	case c.thresholds != nil && math.IsNaN(c.getThreshold(id)):
		v.Note = c.ThresholdFrom + " has no threshold for the group"
	case math.IsNaN(v.Value) && c.Left.Metric != nil && c.Left.Metric.UndefinedWhen != "":
		v.Note = c.Left.Metric.Name + " is NULL when " + c.Left.Metric.UndefinedWhen
	case math.IsNaN(v.Value) || math.IsNaN(v.Limit):
		v.Note = "an operand is NULL"
	}
	if isNewGroup {
		v.Limit = null
	}
	if c.Left.Metric == nil {
		v.Value, v.Limit = v.Limit, v.Value
	}
	return v
}

func (c *check) getThreshold(groupID string) float64 {
	if c.threshold != nil {
		return c.threshold.GetGrid().GetThresholds()[0]
	}
	if threshold, found := c.thresholds.values[groupID]; found {
		return threshold
	}
	return null
}

// listMetricValues returns each group's metrics, at the check's threshold if it has one.
func (e *evaluation) listMetricValues(c *check) ([]func(*core.Metric) float64, error) {
	values := make([]func(*core.Metric) float64, len(e.groups))
	if !c.hasThreshold() || c.drift != nil {
		for groupIndex := range values {
			values[groupIndex] = func(metric *core.Metric) float64 {
				plan := cmp.Or(c.drift, e.planByMetric[metric])
				rows := e.tables[plan]
				return rows.Values[slices.Index(plan.ListMetrics(), metric)][groupIndex*rows.Len()/len(e.groups)]
			}
		}
		return values, nil
	}
	return values, e.aggregator.Groups.Visit(e.request.Get(query.ThreadsOption), func(group *query.GroupCounts) error {
		values[group.Index] = func(*core.Metric) float64 { return null }
		threshold := c.getThreshold(e.groups[group.Index].Encode())
		if math.IsNaN(threshold) {
			return nil
		}
		point, err := group.Counts.ComputePointAt(threshold, e.Plans[0].GetOptions())
		metrics := c.listMetrics()
		numbers := query.EvaluateMetrics(metrics, point.Value)
		values[group.Index] = func(metric *core.Metric) float64 { return numbers[slices.Index(metrics, metric)] }
		return err
	})
}

// evaluateSpread replaces the verdicts of the groups that have a value by one for each class. Without group
// columns it compares the classes.
func (e *evaluation) evaluateSpread(c *check, groupVerdicts []Verdict) (verdicts []Verdict) {
	classCount := e.aggregator.GetLayout().GetClassCount()
	if len(e.aggregator.GetLayout().By) == 0 {
		classCount = 1
	}
	classes := make([][]Verdict, classCount)
	for index, v := range groupVerdicts {
		if v.Status == pass {
			classes[index%classCount] = append(classes[index%classCount], v)
		} else {
			verdicts = append(verdicts, v)
		}
	}
	for _, members := range slices.DeleteFunc(classes, func(members []Verdict) bool { return members == nil }) {
		slices.SortStableFunc(members, func(a, b Verdict) int { return cmp.Compare(a.Value, b.Value) })
		lowest := members[0]
		highest := members[len(members)-1]
		v := c.newFailure(lowest.Group+" vs "+highest.Group, fmt.Sprintf("%s is %.6g and %.6g", c.Left, lowest.Value, highest.Value))
		v.Limit = c.Right.Number
		switch {
		case c.spread == "max_gap":
			v.Value = highest.Value - lowest.Value
		case lowest.Value == highest.Value:
			v.Value = 1
		case lowest.Value >= 0:
			v.Value = lowest.Value / highest.Value
		}
		if c.Evaluate(v.Value, v.Limit) {
			v.Status = pass
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}
