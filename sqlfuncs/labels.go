package sqlfuncs

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/suggest"
)

func (c *inputChunk) readLabels(v Vector) (err error) {
	if v.id == typeBlob { // the default of the macros' parameter
		return errors.New("the label is missing: write threshold_sweep('preds', score, label)")
	}
	c.markNulls(v)
	if v.id == TypeBoolean && c.missing == nil {
		c.Labels = v.GetValues[bool](c.rowCount)
		return nil
	}
	c.buffers.labels = kernel.Resize(c.buffers.labels, c.rowCount)
	c.Labels = c.buffers.labels
	isBinary := false
	switch {
	case v.scale > 0 || v.hasNulls(c.rowCount):
	case v.id == TypeBigInt:
		isBinary = convertBinaryLabels(c, v.GetValues[uint64](c.rowCount))
	case v.id == TypeInteger:
		isBinary = convertBinaryLabels(c, v.GetValues[uint32](c.rowCount))
	case v.id == typeTinyInt || v.id == TypeBoolean:
		isBinary = convertBinaryLabels(c, v.GetValues[uint8](c.rowCount))
	}
	if isBinary {
		return nil
	}
	c.labels = 0
	var numbers []float64
	if v.id != TypeVarchar {
		numbers, err = c.convertNumbers(&c.buffers.labelNumbers, "label", v)
		if err != nil {
			return fmt.Errorf("%w, as in roc_auc(score, label = 'fraud')", err)
		}
	}
	for row := range c.rowCount {
		var label query.DefaultLabels
		switch {
		case v.isNull(row):
		case numbers != nil && (numbers[row] == 0) != (numbers[row] == 1):
			label = query.LabelZero << kernel.ToInt(numbers[row] == 1)
		case numbers != nil && numbers[row] == -1:
			label = query.LabelMinusOne
		case numbers != nil:
			return newLabelError(strconv.FormatFloat(numbers[row], 'g', -1, 64))
		case cell.IsMissing(strings.TrimSpace(v.getText(row))):
			c.markMissing(row)
		default:
			label = query.ParseDefaultLabel(v.getText(row))
			if label == 0 {
				return newLabelError(v.getText(row))
			}
		}
		c.Labels[row] = label.IsPositive()
		c.labels |= label
	}
	return nil
}

// convertBinaryLabels returns false unless every value is 0 or 1.
func convertBinaryLabels[T uint8 | uint32 | uint64](c *inputChunk, values []T) bool {
	labels := kernel.ViewAs[byte](c.Labels)[:len(values)]
	var union T
	for row, value := range values {
		labels[row] = byte(value)
		union |= value
	}
	c.labels = query.LabelOne * query.DefaultLabels(union&1)
	if bytes.IndexByte(labels, 0) >= 0 {
		c.labels |= query.LabelZero
	}
	return union <= 1
}

func newLabelError(label string) error {
	return fmt.Errorf("a label is %q, but must be a BOOLEAN, 1/0 or 1/-1: compare the column with the class that a high score predicts, "+
		"as in roc_auc(score, label = 'fraud'), and put no single quotes around a column's name", suggest.Truncate(label))
}
