package gate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// StoredResultReader visits one numeric column of a stored result. NULL is NaN.
type StoredResultReader func(path string, keys []string, column string, visit func(query.GroupKey, float64) error) error

// storedColumn is one column of an earlier result.
type storedColumn struct {
	groups []query.GroupKey
	values map[string]float64
}

func (s *storedColumn) add(group query.GroupKey, keys []string, value float64) error {
	if _, seen := s.values[group.Encode()]; seen {
		return fmt.Errorf("the file has more than one row for the group [%s]: store it with the same group columns as this step",
			group.Describe(keys))
	}
	s.groups = append(s.groups, group)
	s.values[group.Encode()] = value
	return nil
}

func (read StoredResultReader) loadColumn(path string, keys []string, column string) (*storedColumn, error) {
	s := &storedColumn{values: map[string]float64{}}
	return s, read(path, keys, column, func(group query.GroupKey, value float64) error { return s.add(group, keys, value) })
}

// loadAtThreshold reads each group's row at the check's threshold, since other rows are not comparable.
func (read StoredResultReader) loadAtThreshold(c *check, keys []string) (*storedColumn, error) {
	s := &storedColumn{values: map[string]float64{}}
	all := map[string]query.GroupKey{}
	err := read(
		c.Against,
		append(slices.Clone(keys), core.Threshold.Name),
		c.Left.Metric.Name,
		func(cells query.GroupKey, value float64) error {
			group := cells[:len(keys)]
			text := cells[len(keys)]
			all[group.Encode()] = group
			if text != nil {
				if threshold, err := strconv.ParseFloat(*text, 64); err == nil && threshold == c.getThreshold(group.Encode()) {
					return s.add(group, keys, value)
				}
			}
			return nil
		},
	)
	for id, group := range all {
		if _, found := s.values[id]; !found && err == nil && math.IsNaN(c.getThreshold(id)) {
			err = s.add(group, keys, null)
		} else if !found && err == nil {
			err = fmt.Errorf("%s has no row at the threshold %v for the group [%s]: store a sweep at that threshold", c.Against,
				c.getThreshold(id), group.Describe(keys))
		}
	}
	return s, err
}
