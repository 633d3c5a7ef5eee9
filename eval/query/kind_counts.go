package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// Counts has the counts themselves, as a file that other results can read.
const Counts Kind = "counts"

var countsKind = &ResultKind{
	Kind: Counts,
	Help: "Save mergeable counts, which the other commands accept instead of rows",
	Examples: []string{
		"counts monday.csv --by region -o counts/monday.parquet",
		"summary counts --by region",
	},
	Options:         listOptions(ThresholdsOption, RuleOption),
	IsSavedCounts:   true,
	RequiredMetrics: countsMetrics,
	KeyColumns:      []string{ScoreTypeColumn},
	getKeyDictionary: func(*Aggregator) *Dictionary {
		return newFixedDictionary(core.Float64.String(), core.Float32.String(), core.Float16.String())
	},
	resolveLayout: func(l *Layout, _ Request) error {
		if l.Classes != nil {
			return newOneScoreError(Counts)
		}
		return nil
	},
	planSteps:   []planStep{resolveGrid, keepUnlabeled},
	createTasks: (*Plan).createCountsTasks,
}

// GetCountsMetadata describes the table that a plan of counts gives.
func (a *Aggregator) GetCountsMetadata(p *Plan) CountsMetadata {
	saved := CountsMetadata{
		Version:    CountsFormatVersion,
		Score:      p.layout.Score[0],
		Label:      p.layout.Label,
		Positive:   a.ClassNames.Positive,
		Negative:   a.ClassNames.Negative,
		IsWeighted: a.IsWeighted,
		By:         append([]string{}, p.layout.By...),
	}
	saved.IsCaseSensitive = p.layout.IsCaseSensitive && hasLetterCase(saved.Positive)
	if p.grid != nil {
		saved.Thresholds = p.request.Get(ThresholdsOption)
		saved.Rule = p.grid.GetRule().String()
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
