package sqlfuncs

import (
	"fmt"
	"math"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

func (s *state) setParameter(value float64) error {
	if s.parameter == nil {
		s.parameter = new(value)
	} else if *s.parameter != value {
		return fmt.Errorf("the third argument is the metric's parameter and must be the same for all rows of a group, "+
			"but is %v and %v: pass a weight as the fourth argument", *s.parameter, value)
	}
	return nil
}

// computeMetric returns NaN for a nil state, which has no rows.
func (s *state) computeMetric(metric *core.Metric) (float64, error) {
	if s == nil {
		return math.NaN(), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	group, options, err := s.finish()
	if err == nil && s.parameter != nil && metric.NeedsArgument() {
		metric, err = metric.Bind(fmt.Sprint(*s.parameter))
	} else if err == nil && s.parameter != nil {
		options, err = applyParameter(metric.Parameter, *s.parameter, options.Threads)
	}
	if err != nil {
		return 0, err
	}
	summary, err := group.Counts.Summarize(options, metric)
	if err != nil {
		return 0, err
	}
	return summary.Value(metric), nil
}

func applyParameter(name string, value float64, threadCount int) (core.Options, error) {
	request := query.Request{}.With(query.ThreadsOption, threadCount)
	if err := request.Set(name, fmt.Sprint(value)); err != nil {
		return core.Options{}, err
	}
	plan, err := request.NewPlan(query.Summary)
	if err != nil {
		return core.Options{}, err
	}
	return plan.GetOptions(), nil
}
