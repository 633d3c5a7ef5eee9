package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestSpellingsOfLabels(t *testing.T) {
	for _, c := range []struct {
		isCaseSensitive                         bool
		labels, expectedClasses, expectedMerges string
	}{
		{false, "aa Aa bb AA aa Cc CC", "AA bb CC", `"AA", "Aa", "aa"; "CC", "Cc"`},
		{false, "true True TRUE 1.0 yes Yes NO no 1e3 1E3", "1.0 Yes NO 1E3", ""},
		{false, "1 N/A n/a", "1 N/A", ""},
		{true, "aa Aa AA aa Inf INF", "aa Aa AA Inf INF", ""},
		{true, "true True 1 yes Yes 1e3 1000", "1 Yes 1e3", ""},
	} {
		plan, err := newPlan(Confusion, fmt.Sprintf(`{"predicted": "guess", "case_sensitive": %t}`, c.isCaseSensitive))
		testkit.RequireNoError(t, err)
		aggregator, err := NewAggregator(nil, plan)
		testkit.RequireNoError(t, err)
		for label := range strings.FieldsSeq(c.labels) {
			_, err := aggregator.Labels.GetCode(label)
			testkit.RequireNoError(t, err)
		}
		testkit.AssertEqual(t, aggregator.Labels.ListValues()[1:], strings.Fields(c.expectedClasses))
		if c.expectedMerges == "" {
			testkit.RequireNoError(t, aggregator.CheckSpellings())
		} else {
			testkit.AssertErrorContains(t, aggregator.CheckSpellings(), "merged: "+c.expectedMerges+". Add")
		}
	}
}
