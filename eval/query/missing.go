package query

import (
	"bytes"
	"math"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/kernel"
)

// A mask marks some rows of a batch. It is nil if there are none.

// copyMask returns mask in buffer, which it may already be in.
func copyMask(buffer *[]bool, mask []bool, length int) []bool {
	*buffer = kernel.Resize(*buffer, length)
	clear((*buffer)[copy(*buffer, mask):])
	return *buffer
}

func mergeMasks(buffer *[]bool, first, second []bool) []bool {
	if first == nil {
		return second
	} else if second == nil {
		return first
	}
	merged := kernel.ViewAs[byte](copyMask(buffer, first, len(second)))
	for row, flag := range kernel.ViewAs[byte](second)[:len(merged)] {
		merged[row] |= flag
	}
	return *buffer
}

func markNaN[F kernel.Float](buffer *[]bool, mask []bool, scores []F) []bool {
	if kernel.FindNaN(scores) < 0 {
		return mask
	}
	mask = copyMask(buffer, mask, len(scores))
	for row, score := range scores {
		mask[row] = mask[row] || math.IsNaN(float64(score))
	}
	return mask
}

// addSkipped takes only the group from the rows of a reference.
func (a *Appender) addSkipped(class, id int, rowCount int64) {
	if a.IsReference {
		rowCount = 0
	}
	a.writers[class].AddSkipped(id, rowCount)
}

func (a *Appender) skipRows(class int, ids []int32, mask []bool) {
	maskBytes := kernel.ViewAs[byte](mask)
	count := bytes.Count(maskBytes, []byte{1})
	if ids == nil {
		a.addSkipped(class, 0, int64(count))
		return
	}
	for row := -1; count > 0; count-- {
		row += 1 + bytes.IndexByte(maskBytes[row+1:], 1)
		a.addSkipped(class, int(ids[row]), 1)
	}
}

// compactor holds the rows that remain of a batch.
type compactor struct {
	kept      core.Rows
	keptIDs   []int32
	keptCosts []float64
}

func (c *compactor) dropRows(rows core.Rows, ids []int32, mask []bool) (core.Rows, []int32) {
	rows.Scores = dropMissingRows(&c.kept.Scores, rows.Scores, mask)
	rows.Scores32 = dropMissingRows(&c.kept.Scores32, rows.Scores32, mask)
	rows.Labels = dropMissingRows(&c.kept.Labels, rows.Labels, mask)
	rows.Weights = dropMissingRows(&c.kept.Weights, rows.Weights, mask)
	rows.Rival = dropMissingRows(&c.kept.Rival, rows.Rival, mask)
	return rows, dropMissingRows(&c.keptIDs, ids, mask)
}

// dropMissingRows copies an optional column into a buffer, without its missing rows.
func dropMissingRows[T any](buffer *[]T, column []T, missing []bool) []T {
	if column == nil {
		return nil
	}
	*buffer = kernel.Resize(*buffer, len(column))
	return (*buffer)[:kernel.DropMissing(*buffer, column, missing)]
}

// getOriginalRowIndex maps an index among the remaining rows to the index before missing rows were
// dropped.
func getOriginalRowIndex(row int, missing []bool) int {
	for i := 0; i <= row && i < len(missing); i++ {
		row += kernel.ToInt(missing[i])
	}
	return row
}
