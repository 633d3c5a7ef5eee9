package report

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// objective is a goal for choosing a threshold, with its optimal stop.
type objective struct {
	title       string
	metric      *core.Metric
	isMinimized bool
	subjectTo   string

	search  *core.Search
	stop    stop
	isFound bool
}

func (o *objective) getGoal() core.Goal {
	condition, _ := core.ParseCondition(o.subjectTo, core.PointMetrics) // the conditions are constants
	return core.Goal{Metric: o.metric, Minimize: o.isMinimized, SubjectTo: condition}
}

// aboveChanceCondition beats flagging rows at random, at the rate of the prevalence.
const aboveChanceCondition = "recall > prevalence and fpr < prevalence"

// listObjectives puts first the one that the options ask for.
func (data *reportData) listObjectives() (objectives []*objective) {
	request := data.plan.GetRequest()
	if request.HasCosts() {
		objectives = append(objectives, &objective{title: "The lowest cost", metric: core.Cost, isMinimized: true})
	}
	if request.Has(query.BetaOption) {
		objectives = append(objectives, &objective{title: "The best " + data.getFBetaName() + " for " + data.names.Positive, metric: core.FBeta})
	}
	return append(
		objectives,
		&objective{title: "The best F1 for " + data.names.Positive, metric: core.F1},
		&objective{title: "The best F1 for " + data.names.Negative, metric: core.F1Negative},
		&objective{title: "The best F1 across both classes, weighted by support", metric: core.F1Weighted},
		&objective{
			title:     "Screening: a recall of at least 95%, with the fewest false positives",
			metric:    core.Specificity,
			subjectTo: "recall >= 0.95",
		},
		&objective{title: "Few false positives: a rate of at most 1%, with the highest recall", metric: core.Recall, subjectTo: "fpr <= 0.01"},
	)
}

func (data *reportData) getFBetaName() string { return "F" + formatExact(data.plan.GetOptions().Beta) }

func (data *reportData) describeOutcome(o *objective) (string, error) {
	if !o.isFound {
		return "No threshold satisfies this constraint.", nil
	}
	text := fmt.Sprintf("Of the %s %s that are %s it flags %s and misses %s. Of the %s that are %s it flags %s.",
		formatCount(data.cursor.Positives), data.getUnit(), data.names.Positive, formatCount(o.stop.TP), formatCount(o.stop.FN),
		formatCount(data.cursor.Negatives), data.names.Negative, formatCount(o.stop.FP))
	heldOut, err := data.describeHeldOut(o)
	return text + heldOut, err
}

func (data *reportData) describeHeldOut(o *objective) (string, error) {
	folds, err := data.plan.NewFolds(&data.classes[0])
	if folds == nil || err != nil {
		return "", err
	}
	goal := o.getGoal()
	result, err := data.cursor.CrossValidate(folds, goal)
	if errors.Is(err, core.ErrNoThreshold) {
		return " In cross-validation, a fold has no threshold to try.", nil
	} else if err != nil {
		return "", err
	}
	text := " Held out in cross-validation,"
	for _, m := range (core.Metrics{o.metric}).Union(goal.SubjectTo.ListMetrics()...) {
		text += fmt.Sprintf(" %s is %s,", m.Name, formatMetric(m, result.Point.Value(m)))
	}
	low := data.shorten(data.getPoint(slices.Min(result.Thresholds))).Threshold
	high := data.shorten(data.getPoint(slices.Max(result.Thresholds))).Threshold
	return fmt.Sprintf("%s and the folds choose thresholds from %s to %s.", text, formatExact(low), formatExact(high)), data.err
}
