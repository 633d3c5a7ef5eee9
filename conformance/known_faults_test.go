package conformance

import (
	"slices"
	"strings"
)

// Each function here avoids a fault of the product. Delete it with the fault.

// avoidCostColumnPerClass drops the metric cost, in which per_class takes a cost column for 0.
func avoidCostColumnPerClass(o options) options {
	if o.has("per_class") && o.has("metrics") && o.hasCostColumn() {
		o["metrics"] = strings.Join(exclude(o.getList("metrics"), "cost"), ",")
	}
	return o
}

// avoidFoldsBesidePredictions drops fold_by, with which a step's multiclass confusion output is wrong or fails.
func avoidFoldsBesidePredictions(step options, kinds []string) {
	step.removeIf(step.isMulticlass() && slices.Contains(kinds, "confusion"), "fold_by")
}

// dropUnscoredGroups drops the drift rows of groups that have only skipped rows. SQL lists them all. The other
// interfaces omit those of the reference, and those of saved counts.
func dropUnscoredGroups(drift table) table {
	drift.rows = selectWhere(drift.rows, func(cells map[string]string) bool {
		return parseNumber(cells["n"]) != 0 || parseNumber(cells["reference_n"]) != 0
	})
	return drift
}
