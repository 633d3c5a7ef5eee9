package core

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// Options are the parameters of metrics. The zero value selects every default.
type Options struct {
	// Rule applies to exact counts. Counts on a grid keep the grid's.
	Rule Rule
	// Beta is the weight of recall relative to precision in fbeta. The default is 1.
	Beta float64
	// Costs are the parameters of the cost metric. By default FP and FN are 1.
	Costs *Costs
	// Confidence is the level of intervals. The default is 0.95.
	Confidence float64
	// MaxFPR is the false positive rate at which the partial AUC stops. The default is 0.1.
	MaxFPR float64
	// Threads is the maximum number of goroutines. The default is one for each core.
	Threads int
	// Context, if set, stops a computation when it is canceled.
	Context context.Context
}

func (o *Options) checkCanceled() error {
	if o.Context == nil {
		return nil
	}
	return o.Context.Err()
}

// Costs are the costs of one row in each cell of the confusion matrix. TP and TN may be negative.
type Costs struct{ FP, FN, TP, TN float64 }

// params are options with defaults applied, and the properties of the counts that metrics depend on.
type params struct {
	Options
	costs     Costs
	z         float64 // the normal quantile of the confidence level
	weighted  bool
	scoreType ScoreType
	sideTerms []sideTerm
}

// Validate reports an option that is out of range.
func (o Options) Validate() error {
	_, err := o.resolveParams()
	return err
}

func (o Options) resolveParams() (params, error) {
	o.Beta = cmp.Or(o.Beta, 1)
	o.Confidence = cmp.Or(o.Confidence, 0.95)
	o.MaxFPR = cmp.Or(o.MaxFPR, 0.1)
	p := params{Options: o, costs: Costs{FP: 1, FN: 1}, z: math.Sqrt2 * math.Erfinv(o.Confidence)}
	if o.Costs != nil {
		p.costs = *o.Costs
	}
	for _, check := range [...]struct {
		name, rule string
		value      float64
		valid      bool
	}{
		{name: "beta", rule: "between 1e-100 and 1e100", value: o.Beta, valid: o.Beta >= 1e-100 && o.Beta <= 1e100},
		{name: "cost_fp", rule: "finite and not negative", value: p.costs.FP, valid: p.costs.FP >= 0 && p.costs.FP <= math.MaxFloat64},
		{name: "cost_fn", rule: "finite and not negative", value: p.costs.FN, valid: p.costs.FN >= 0 && p.costs.FN <= math.MaxFloat64},
		{name: "cost_tp", rule: "finite", value: p.costs.TP, valid: math.Abs(p.costs.TP) <= math.MaxFloat64},
		{name: "cost_tn", rule: "finite", value: p.costs.TN, valid: math.Abs(p.costs.TN) <= math.MaxFloat64},
		{name: "confidence", rule: "between 0 and 1, such as 0.95", value: o.Confidence, valid: o.Confidence > 0 && o.Confidence < 1},
		{name: "max_fpr", rule: "above 0 and at most 1", value: o.MaxFPR, valid: o.MaxFPR > 0 && o.MaxFPR <= 1},
		{name: "rule", rule: "GE or GT", value: float64(o.Rule), valid: o.Rule == GE || o.Rule == GT},
	} {
		if !check.valid {
			return p, fmt.Errorf("%s is %v, but must be %s", check.name, check.value, check.rule)
		}
	}
	return p, nil
}
