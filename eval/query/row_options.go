package query

import "slices"

// ListJoinOptions returns the input options of a join with labels.
func ListJoinOptions() []*Option {
	return []*Option{LabelsOption.Option, OnOption.Option, LatestByOption.Option, LabelsFilterOption.Option}
}

// ListRowOptions returns the input options that join, derive or filter, which a query does itself.
func ListRowOptions() []*Option {
	return append(ListJoinOptions(), DeriveOption.Option, FilterOption.Option)
}

// AddsColumns reports whether the input options join or derive columns.
func (r Request) AddsColumns() bool {
	return r.Has(DeriveOption) || slices.ContainsFunc(ListJoinOptions(), func(option *Option) bool { return r[option.Name] != nil })
}
