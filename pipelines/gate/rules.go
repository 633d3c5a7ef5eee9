// Package gate evaluates a step's quality gates.
package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// Rules are the settings of a step that decide whether it passes.
type Rules struct {
	Gates []Gate `json:"gates,omitempty"`
	// MaxSkipped is a count or a percentage. For a step with gates the default is 0.
	MaxSkipped string `json:"max_skipped,omitempty"`
	// MinPerClass is the number of rows of each class below which a small group is exempt.
	MinPerClass float64 `json:"min_per_class,omitempty"`
}

// Gate is a check that must hold for every group. JSON and YAML may give the check alone.
type Gate struct {
	// Check is a condition, or has the form "roc_auc falls by at most 0.01".
	Check     string `json:"check"`
	Threshold string `json:"threshold,omitempty"`
	// ThresholdFrom is a stored result of best, which has each group's threshold.
	ThresholdFrom string `json:"threshold_from,omitempty"`
	// Against is the stored baseline result of a regression check.
	Against string `json:"against,omitempty"`
	// IfMissing is the status if there is no baseline: fail, the default, or warn.
	IfMissing string `json:"if_missing,omitempty"`
	// Severity is fail, the default, or warn.
	Severity string `json:"severity,omitempty"`
}

type gateFields Gate

// UnmarshalYAML takes a check or a map.
func (g *Gate) UnmarshalYAML(decode func(any) error) error {
	if decode(&g.Check) == nil {
		return nil
	}
	return decode((*gateFields)(g))
}

// UnmarshalJSON takes a check or an object.
func (g *Gate) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &g.Check) == nil {
		return nil
	}
	return query.DecodeJSON(data, (*gateFields)(g))
}

// check is one comparison of a gate.
type check struct {
	Gate
	core.Comparison
	title string
	// threshold is set for a gate with a fixed one.
	threshold *query.Plan
	// drift is set for a check of drift metrics, and has its threshold.
	drift *query.Plan
	// spread is max_gap or min_ratio for a check across groups.
	spread            string
	isBaselineMissing bool
	// tolerance is the signed limit on the metric's change from the baseline.
	tolerance  float64
	isRelative bool

	thresholds, baseline *storedColumn
}

// isVolumeCheck reports whether a check only concerns row counts. Such checks apply to small groups
// too.
func (c *check) isVolumeCheck() bool {
	volume := core.Metrics{core.N, core.Skipped, core.Positives, core.Negatives, core.Prevalence, core.Flagged, core.FlaggedRate}
	return c.drift != nil || len(c.listMetrics().Exclude(volume...)) == 0
}

func (c *check) listMetrics() core.Metrics { return core.Condition{c.Comparison}.ListMetrics() }

var driftPattern = regexp.MustCompile(`(?i)\b(psi|ks_drift|reference_n|reference_flagged_rate)\b`)

// IsDrift reports whether the gate compares the input with a reference.
func (g Gate) IsDrift() bool { return driftPattern.MatchString(g.Check) }

func (c *check) hasThreshold() bool { return c.Threshold != "" || c.ThresholdFrom != "" }

var (
	summaryLevelMetrics = core.SummaryMetrics.Union(core.ClassMetrics...).Union(core.ComparisonMetrics...).Union(core.ECE)
	regressionPattern   = regexp.MustCompile(`(?i)^\s*([\w().+-]+)\s+(falls|rises)\s+by\s+at\s+most\s+(\S+?)\s*(%?)\s*$`)
	spreadPattern       = regexp.MustCompile(`(?i)^\s*(max_gap|min_ratio)\s*\((.+)\)(\s*[<>=!].*)$`)
)

func (g Gate) parseChecks(request query.Request) ([]*check, error) {
	base := check{Gate: g}
	allowed := summaryLevelMetrics
	other := core.PointMetrics // the metrics that are valid only with, or only without, a threshold
	titleSuffix := ""
	if base.hasThreshold() {
		allowed, other = other, allowed
		titleSuffix = " at " + cmp.Or(g.Threshold, "the threshold in "+g.ThresholdFrom)
	}
	if g.IsDrift() {
		allowed = core.DriftMetrics
	}
	text := g.Check
	regression := regressionPattern.FindStringSubmatch(g.Check)
	switch {
	case strings.TrimSpace(text) == "":
		return nil, errors.New("the check is empty: write one such as roc_auc >= 0.8")
	case g.Severity != "" && g.Severity != "fail" && g.Severity != "warn":
		return nil, fmt.Errorf("the severity is %q, but must be fail or warn", g.Severity)
	case g.IfMissing != "" && (g.Against == "" || g.IfMissing != "fail" && g.IfMissing != "warn"):
		return nil, errors.New("if_missing must be fail or warn, and needs a baseline in against")
	case g.IsDrift() && g.ThresholdFrom != "":
		return nil, errors.New("a gate on drift takes threshold, not threshold_from")
	case g.Threshold != "" && g.ThresholdFrom != "":
		return nil, errors.New("give threshold or threshold_from, not both")
	case (regression != nil) != (g.Against != ""):
		return nil, errors.New(`to compare with an earlier run, write {check: roc_auc falls by at most 0.01, against: earlier/summary.json}`)
	case regression != nil:
		tolerance, err := strconv.ParseFloat(regression[3], 64)
		if err != nil || !(tolerance >= 0) {
			return nil, fmt.Errorf("%q is not a number of 0 or more", regression[3])
		}
		text = regression[1] + " <= 0"
		base.tolerance = tolerance
		base.isRelative = regression[4] != ""
		if strings.EqualFold(regression[2], "falls") {
			text = regression[1] + " >= 0"
			base.tolerance = -tolerance
		}
	}
	var checks []*check
	for _, part := range core.SplitConjunction(text) {
		c := base
		if err := c.parseComparison(part, allowed, other); err != nil {
			return nil, err
		}
		if regression != nil {
			c.title = strings.TrimSpace(g.Check)
		}
		c.title += titleSuffix
		if err := c.createPlan(request); err != nil {
			return nil, err
		}
		checks = append(checks, &c)
	}
	return checks, nil
}

// parseComparison uses otherMetrics, which are valid only with or only without a threshold, for its error.
func (c *check) parseComparison(text string, allowed, otherMetrics core.Metrics) error {
	if spread := spreadPattern.FindStringSubmatch(text); spread != nil {
		c.spread = strings.ToLower(spread[1])
		text = spread[2] + spread[3]
	}
	condition, err := core.ParseCondition(text, allowed)
	_, otherError := core.ParseCondition(text, otherMetrics)
	switch {
	case err != nil && otherError == nil && c.hasThreshold():
		return errors.New("the metric is computed over all thresholds: remove the threshold")
	case err != nil && otherError == nil:
		return fmt.Errorf("the metric needs a threshold: write {check: %s, threshold: 0.5}", c.Check)
	case len(condition) == 0:
		return cmp.Or(err, errors.New("a comparison is empty"))
	case c.spread != "" && (condition[0].Left.Metric == nil || condition[0].Right.Metric != nil):
		return fmt.Errorf("compare %s of a metric with a number, as in max_gap(recall) <= 0.05", c.spread)
	}
	c.Comparison = condition[0]
	c.title = c.String()
	if c.spread != "" {
		c.title = fmt.Sprintf("%s(%s) %s %s", c.spread, c.Left, c.Operator, c.Right)
	}
	return nil
}

func (c *check) createPlan(request query.Request) (err error) {
	switch {
	case c.spread != "" && !request.Has(query.ByOption) && !request.Has(query.ModelsOption) && len(request.Get(query.ScoreOption)) < 2:
		return fmt.Errorf("%s compares groups: add by to the step", c.spread)
	case c.IsDrift():
		request = request.Without(query.ThresholdOption.Option)
		if err := request.Set(query.ThresholdOption.Name, c.Threshold); err != nil {
			return err
		}
		c.drift, err = request.NewPlan(query.Drift)
		if err == nil && len(c.listMetrics().Exclude(c.drift.ListMetrics()...)) > 0 {
			return fmt.Errorf("the metric needs a threshold: write {check: %s, threshold: 0.5}", c.Check)
		}
	case c.Threshold != "":
		request = request.With(query.ThresholdsOption, []string{c.Threshold}).With(query.MetricsOption, c.listMetrics().ListNames())
		c.threshold, err = request.NewPlan(query.Sweep)
		if err == nil && (c.threshold.GetGrid() == nil || len(c.threshold.GetGrid().GetThresholds()) != 1) {
			return errors.New("a gate takes one threshold")
		}
	}
	return err
}

// skipLimit is the maximum number of rows that a step may skip.
type skipLimit struct {
	limit        float64
	isPercentage bool
}

func parseSkipLimit(text string) (skipLimit, error) {
	number, isPercentage := strings.CutSuffix(cmp.Or(text, "0"), "%")
	limit, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(limit >= 0) {
		return skipLimit{}, fmt.Errorf("max_skipped is %q, but must be a count such as 100 or a percentage such as 0.5%%", text)
	}
	return skipLimit{limit: limit, isPercentage: isPercentage}, nil
}
