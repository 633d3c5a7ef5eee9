package query

import (
	"math"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
)

// chunkBuilder appends rows to a [ResultChunk].
type chunkBuilder struct {
	*Table
	*ResultChunk
	options core.Options
}

// appendRow adds a row. Columns past the values are NULL.
func (builder *chunkBuilder) appendRow(codes []int32, values ...float64) {
	for i := range builder.Values {
		value := math.NaN()
		if i < len(values) {
			value = values[i]
		}
		builder.Values[i] = append(builder.Values[i], value)
	}
	builder.fillKeys(codes)
}

// fillKeys sets the key codes of the rows that have none yet.
func (builder *chunkBuilder) fillKeys(codes []int32) {
	for i := range builder.Codes {
		for len(builder.Codes[i]) < builder.Len() {
			builder.Codes[i] = append(builder.Codes[i], codes[i])
		}
	}
}

func (builder *chunkBuilder) appendGroups(groups []GroupCounts) error {
	for classes := range slices.Chunk(groups, builder.plan.layout.GetClassCount()) {
		if err := builder.appendGroup(classes); err != nil {
			return err
		}
	}
	return nil
}

// appendGroup appends the rows of one group, given the counts of each of its classes.
func (builder *chunkBuilder) appendGroup(classes []GroupCounts) error {
	if !builder.plan.kind.IsStreamed() {
		return builder.plan.kind.appendGroup(builder, classes)
	}
	return forEachClass((*chunkBuilder).appendStreamed)(builder, classes)
}

// binCounts returns a group's counts at the plan's thresholds.
func (p *Plan) binCounts(group *GroupCounts) (*core.Counts, error) {
	storedGrid := group.Counts.GetGrid()
	switch {
	case p.grid == nil || p.grid.Equal(storedGrid):
		return group.Counts, nil
	case storedGrid != nil:
		return group.Counts.CoarsenGrid(p.grid)
	}
	return group.Counts.BinOnGrid(p.grid)
}

// NewCursor prepares to read a group's counts at the plan's thresholds.
func (p *Plan) NewCursor(group *GroupCounts, options core.Options) (*core.Cursor, error) {
	counts, err := p.binCounts(group)
	if err != nil {
		return nil, err
	}
	return counts.NewRangeCursor(group.Below, group.Above, options)
}

// EvaluateMetrics returns the value of each metric.
func EvaluateMetrics(metrics core.Metrics, value func(*core.Metric) float64) []float64 {
	values := make([]float64, len(metrics))
	for i, m := range metrics {
		values[i] = value(m)
	}
	return values
}
