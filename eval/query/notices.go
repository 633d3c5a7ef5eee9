package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// noticeLog has what the user must know about a table, beside its rows.
type noticeLog struct {
	mu sync.Mutex
	// groupsByNotice has the codes of each group that a notice concerns, by the group's index.
	groupsByNotice map[string]map[int][]int32
	// The rows of all groups whose ROC AUC has been computed, and of those where it is far below 0.5.
	rankedCount, invertedCount atomic.Int64
}

// infeasibleNotice is reported as an error.
const infeasibleNotice = "infeasible"

func (l *noticeLog) record(notice string, group *GroupCounts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.groupsByNotice == nil {
		l.groupsByNotice = map[string]map[int][]int32{}
	}
	if l.groupsByNotice[notice] == nil {
		l.groupsByNotice[notice] = map[int][]int32{}
	}
	l.groupsByNotice[notice][group.Index] = group.Codes
}

func (l *noticeLog) recordAUC(auc, rowCount float64) {
	const maxInvertedAUC = 0.35
	if !math.IsNaN(auc) {
		l.rankedCount.Add(int64(math.Ceil(rowCount)))
	}
	if auc <= maxInvertedAUC {
		l.invertedCount.Add(int64(math.Ceil(rowCount)))
	}
}

// ListNotices explains doubtful and NULL values, after the rows have been read. The arguments of each name its options.
func (t *Table) ListNotices() (notices []error) {
	if 2*t.notices.invertedCount.Load() > t.notices.rankedCount.Load() {
		notices = append(notices, suggest.Errorf(
			"the ROC AUC is far below 0.5, so high scores predict the negative class: check %s and the score column", PositiveOption.Suggest()))
	}
	for _, notice := range slices.Sorted(maps.Keys(t.notices.groupsByNotice)) {
		if groups := t.notices.groupsByNotice[notice]; notice != infeasibleNotice {
			notices = append(notices, errors.New(notice+t.formatGroups(groups)))
		}
	}
	return notices
}

func (t *Table) formatGroups(codesByIndex map[int][]int32) string {
	var groups []string
	for _, index := range slices.Sorted(maps.Keys(codesByIndex)) {
		groups = append(groups, t.DescribeGroup(codesByIndex[index]))
	}
	if len(t.Keys) == 0 || groups == nil {
		return ""
	}
	return ", for " + suggest.FormatList(groups)
}

// GetInfeasibleError lists the groups in which no threshold satisfies the constraints, after the rows have
// been read. It wraps [core.ErrNoThreshold], and is nil if there are none. minPerClass exempts smaller
// groups, by [ClassSizeRule].
func (t *Table) GetInfeasibleError(minPerClass float64) error {
	infeasible := t.notices.groupsByNotice[infeasibleNotice]
	if len(infeasible) == 0 {
		return nil
	}
	totals, rules, err := SumClasses(t.groups, t.plan.layout.GetClassCount(), minPerClass)
	if err != nil {
		return err
	}
	groups := maps.Clone(infeasible)
	maps.DeleteFunc(groups, func(index int, _ []int32) bool { return rules[index%len(rules)].IsExempt(totals[index]) })
	if len(groups) == 0 && len(infeasible) < t.groups.Len {
		return nil
	}
	reason := fmt.Sprintf("%s is undefined at every threshold", t.plan.goal.Metric.Name)
	if condition := t.plan.goal.SubjectTo; len(condition) > 0 {
		reason = fmt.Sprintf("none gives %s with %s defined", condition, t.plan.goal.Metric.Name)
	}
	return fmt.Errorf("%w: %s%s", core.ErrNoThreshold, reason, t.formatGroups(groups))
}

// FormatHeading states the positive class and the threshold rule of a plan's result.
func (a *Aggregator) FormatHeading(p *Plan) string {
	if p.kind.formatHeading != nil {
		return p.kind.formatHeading(a, p)
	}
	return a.formatRule(p, "threshold")
}

func (a *Aggregator) formatRule(p *Plan, threshold string) string {
	positive := a.ClassNames.Positive
	score := "score"
	if a.layout.IsMulticlass {
		positive = "each in turn, against the rest"
	} else if a.layout.Classes == nil {
		score = a.layout.Score[0]
	}
	return fmt.Sprintf("Positive class: %s. A row is flagged when %s %s %s.", positive, score, p.options.Rule.GetOperator(), threshold)
}
