package query

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// CountsFormatVersion is the version of the layout of saved counts.
const CountsFormatVersion = 2

// ScoreTypeColumn follows the group columns in saved counts.
const ScoreTypeColumn = "score_type"

var (
	skippedRows    = &core.Metric{Name: "skipped_rows", IsCount: true}
	unlabeledCount = &core.Metric{Name: "unlabeled_count", IsCount: true}
	countsMetrics  = core.Metrics{
		{Name: "at_score"}, {Name: "positive_count", IsCount: true}, {Name: "negative_count", IsCount: true}, skippedRows, unlabeledCount,
	}
)

// ListCountsColumns names the numeric columns of saved counts: the score, the positives, the negatives,
// the skipped rows and the unlabeled rows. Version 1 lacks the last.
func ListCountsColumns() []string { return countsMetrics.ListNames() }

// CountsMetadata is the metadata of a counts file.
type CountsMetadata struct {
	Version    int      `json:"version"`
	Score      string   `json:"score"`
	Label      string   `json:"label"`
	Positive   string   `json:"positive"`
	Negative   string   `json:"negative"`
	IsWeighted bool     `json:"weighted"`
	By         []string `json:"by"`
	// IsCaseSensitive is true if only this spelling of Positive was counted as positive.
	IsCaseSensitive bool `json:"case_sensitive,omitempty"`
	// Thresholds and Rule are set where the counts hold those thresholds alone.
	Thresholds []string `json:"thresholds,omitempty"`
	Rule       string   `json:"rule,omitempty"`
}

// GetCountsMetadata describes the table that a plan of counts gives.
func (a *Aggregator) GetCountsMetadata(p *Plan) CountsMetadata {
	saved := CountsMetadata{
		Version:    CountsFormatVersion,
		Score:      p.Score[0],
		Label:      p.Label,
		Positive:   a.ClassNames.Positive,
		Negative:   a.ClassNames.Negative,
		IsWeighted: a.IsWeighted,
		By:         append([]string{}, p.By...),
	}
	saved.IsCaseSensitive = p.IsCaseSensitive && hasLetterCase(saved.Positive)
	if p.Grid != nil {
		saved.Thresholds = p.Request.Get(ThresholdsOption)
		saved.Rule = p.Grid.GetRule().String()
	}
	return saved
}

func (p *Plan) createCountsTasks(group *GroupCounts, options core.Options) (tasks []chunkTask, err error) {
	counts, err := p.binCounts(group)
	if err != nil {
		return nil, err
	}
	for _, side := range []core.Side{core.MainSide, core.UnlabeledSide} {
		if counts.GetSide(side) == nil {
			continue
		}
		sideTasks, err := createSideTasks(counts.GetSide(side), side, group.Codes, options)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, sideTasks...)
	}
	if counts.GetSkippedCount() == 0 && len(tasks) > 0 { // otherwise no row would record this group
		return tasks, nil
	}
	return append(tasks, func(builder *chunkBuilder) error {
		values := []float64{math.NaN(), 0, 0, float64(counts.GetSkippedCount()), 0}
		if counts.HasUnknownUnlabeled() {
			values[4] = math.NaN()
		}
		builder.appendRow(append(slices.Clone(group.Codes), 0), values...)
		return nil
	}), nil
}

func createSideTasks(counts *core.Counts, side core.Side, codes []int32, options core.Options) (tasks []chunkTask, err error) {
	appendRows := func(builder *chunkBuilder, scoreType core.ScoreType, scores, positives, negatives []float64) {
		zeros := make([]float64, len(scores))
		columns := [][]float64{scores, positives, negatives, zeros, zeros}
		if side == core.UnlabeledSide {
			columns = [][]float64{scores, zeros, zeros, zeros, negatives}
		}
		for i, column := range columns {
			builder.Values[i] = append(builder.Values[i], column...)
		}
		builder.fillKeys(append(slices.Clone(codes), int32(scoreType+1)))
	}
	if counts.GetGrid() != nil {
		return []chunkTask{func(builder *chunkBuilder) error {
			scores, positives, negatives := counts.GetBinRows()
			appendRows(builder, core.Float64, scores, positives, negatives)
			return nil
		}}, nil
	}
	for scoreType, view := range counts.SplitByScoreType() {
		if view == nil {
			continue
		}
		cursor, err := view.NewCursor(options)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, createRangeTasks(cursor, func(builder *chunkBuilder, b *core.Block) {
			appendRows(builder, core.ScoreType(scoreType), b.Scores, b.Positives, b.Negatives)
		})...)
	}
	return tasks, nil
}

// ApplyDefaults gives the request the columns, thresholds, rule and case sensitivity of saved counts, where it has none.
func (m *CountsMetadata) ApplyDefaults(r Request) Request {
	defaults := Request{}.With(LabelOption, []string{m.Label})
	if !r.Has(PredictedOption) {
		defaults = defaults.With(ScoreOption, []string{m.Score})
	}
	if m.IsCaseSensitive {
		defaults = defaults.With(CaseSensitiveOption, true)
	}
	if m.Thresholds != nil {
		defaults = defaults.With(ThresholdsOption, m.Thresholds).With(RuleOption, m.Rule)
	}
	return defaults.Override(r)
}

// checkColumns rejects counts of other columns than the plan's, which are the request's or the first file's.
func (m *CountsMetadata) checkColumns(p *Plan) error {
	for _, names := range [][2]string{{p.Score[0], m.Score}, {p.Label, m.Label}}[:1+len(p.LabelColumns)] {
		if !sqltext.IsSameName(names[0], names[1]) {
			return fmt.Errorf("these counts were saved from the column %q, not %q: counts of different columns cannot be combined",
				names[1], names[0])
		}
	}
	return nil
}

// ValidateSavedCounts checks that saved counts can answer the plans, and are compatible with the files
// validated earlier.
func (a *Aggregator) ValidateSavedCounts(m *CountsMetadata, plans []*Plan) error {
	first := a.firstSaved == nil
	switch {
	case m.Version < 1 || m.Version > CountsFormatVersion:
		return fmt.Errorf("these counts have format version %d, and this release reads up to %d: use a later release", m.Version,
			CountsFormatVersion)
	case a.Rival != "" || a.Classes != nil || a.HasPredictions() || a.HasCostColumns():
		return errors.New("saved counts hold one score and no single rows: use the raw predictions for this")
	case a.Positive != "" && !a.isSameLabel(a.Positive, m.Positive):
		return fmt.Errorf("these counts were saved with the positive class %q, not %q", m.Positive, a.Positive)
	case a.Weight != "" && !m.IsWeighted:
		return errors.New("these counts were saved without weights")
	case a.Kind == Drift && (first || a.IsWeighted == m.IsWeighted):
	case m.IsCaseSensitive && !a.IsCaseSensitive:
		return errors.New("these counts were saved with --case-sensitive, but are read without it: add it, and save all counts with it")
	case !m.IsCaseSensitive && a.IsCaseSensitive && hasLetterCase(m.Positive):
		return fmt.Errorf("these counts were saved without --case-sensitive, so the class %q includes its other spellings: "+
			"save them again with it", m.Positive)
	case !first && !a.isSameLabel(a.ClassNames.Positive, m.Positive):
		return fmt.Errorf("these counts have the positive class %q, but those before them have %q", m.Positive, a.ClassNames.Positive)
	case !first && a.IsWeighted != m.IsWeighted:
		return errors.New("weighted counts and unweighted counts cannot be combined: save them all the same way")
	}
	if err := m.checkColumns(a.Plan); err != nil {
		return err
	}
	if first {
		a.firstSaved = m
		a.ClassNames = ClassNames{Positive: m.Positive, Negative: m.Negative}
		a.IsWeighted = a.IsWeighted || m.IsWeighted
	}
	if m.Thresholds == nil {
		return nil
	}
	storedPlan, err := m.ApplyDefaults(nil).NewPlan(Sweep)
	if err != nil {
		return err
	}
	for _, p := range plans {
		if ChooseStorage(nil, p).Grid == nil || !storedPlan.Grid.Covers(p.Grid) {
			return fmt.Errorf(
				"these counts hold only the thresholds %s under the rule %s, and this needs more: save the counts without --thresholds",
				suggest.Truncate(strings.Join(m.Thresholds, ",")), m.Rule)
		}
	}
	return nil
}

// CountsBatch is a batch of rows of saved counts. A row that only records skipped rows has any score.
type CountsBatch struct {
	Keys      [][]int32
	ScoreType string
	// Unlabeled is NaN in a row whose skipped rows may have had scores.
	Scores, Positives, Negatives, Skipped, Unlabeled []float64
}

// AddCounts counts rows of saved counts.
func (a *Appender) AddCounts(b CountsBatch) error {
	ids, err := a.computeGroupIDs(b.Keys)
	if err != nil {
		return err
	}
	for row, skippedCount := range b.Skipped {
		id := 0
		if ids != nil {
			id = int(ids[row])
		}
		if math.IsNaN(b.Unlabeled[row]) {
			a.writers[0].MarkUnlabeledUnknown(id)
		}
		if a.aggregator.Kind != Drift && (skippedCount > 0 || b.Positives[row]+b.Negatives[row] == 0) {
			a.writers[0].AddSkipped(id, int64(skippedCount))
		}
	}
	if a.aggregator.Kind == Drift {
		isInput := !a.IsReference
		return a.addCountRows(&b, ids, core.MainSide, []bool{isInput, isInput, isInput}, b.Negatives, b.Positives, b.Unlabeled)
	}
	err = a.addCountRows(&b, ids, core.MainSide, []bool{false, true}, b.Negatives, b.Positives)
	if err != nil || !a.aggregator.keepsUnlabeled {
		return err
	}
	return a.addCountRows(&b, ids, core.UnlabeledSide, []bool{false}, b.Unlabeled)
}

// addCountRows adds each column of counts with its label.
func (a *Appender) addCountRows(b *CountsBatch, ids []int32, side core.Side, labels []bool, columns ...[]float64) error {
	rows := core.Rows{WeightsAreCounts: !a.aggregator.IsWeighted, IsFloat16: b.ScoreType == core.Float16.String(), Side: side}
	isFloat32 := rows.IsFloat16 || b.ScoreType == core.Float32.String()
	var rowIDs []int32
	total := 0.0
	for i, column := range columns {
		for row, count := range column {
			switch {
			case count == 0 || math.IsNaN(count) && b.ScoreType == "":
				continue
			case isFloat32:
				rows.Scores32 = append(rows.Scores32, float32(b.Scores[row]))
			case b.ScoreType == core.Float64.String():
				rows.Scores = append(rows.Scores, b.Scores[row])
			default:
				return fmt.Errorf("the counts are corrupt: %s is not a valid score_type", strconv.Quote(b.ScoreType))
			}
			rows.Labels = append(rows.Labels, labels[i])
			rows.Weights = append(rows.Weights, count)
			rowIDs = append(rowIDs, kernel.SliceColumn(ids, row, row+1)...)
			total += count
		}
	}
	if !rows.WeightsAreCounts {
		total = float64(len(rows.Labels))
	} else if kernel.FindMax(rows.Weights, 1) == 1 && kernel.FindMax(rows.Weights, -1) == -1 {
		rows.Weights = nil // single rows take half the memory
	}
	if side == core.MainSide {
		a.recordRows(int64(total))
	} else {
		a.aggregator.unlabeledCount.Add(int64(total))
	}
	return a.writers[0].Add(rowIDs, rows)
}
