package query

import "github.com/thresher-sql/thresher/internal/core"

// Gains has the cumulative metrics of quantile bins.
const Gains Kind = "gains"

var gainsKind = &ResultKind{
	Kind:            Gains,
	Help:            "Compute the gains table: cumulative recall, precision and lift by quantile",
	Examples:        []string{"gains predictions.csv --bins 20"},
	Function:        "gains_table",
	Options:         append(listOptions(BinsOption), classOptions...),
	RequiredMetrics: core.GainsMetrics,
	appendGroup:     forEachClass((*chunkBuilder).appendGains),
}

func (builder *chunkBuilder) appendGains(group *GroupCounts) error {
	cursor, err := group.Counts.NewCursor(builder.options)
	if err != nil {
		return err
	}
	rows, err := cursor.ComputeGains(builder.plan.request.Get(BinsOption))
	for _, row := range rows {
		builder.appendRow(group.Codes, row...)
	}
	return err
}
