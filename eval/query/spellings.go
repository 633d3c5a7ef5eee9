package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/internal/suggest"
)

// maxSpellingCount bounds the spellings that are recorded for one label.
const maxSpellingCount = 8

// compareSpellings puts the shortest first, so that the order does not depend on which thread saw one first.
func compareSpellings(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// addSpelling records another spelling of a code's value. The first in order names the value. The caller holds the lock.
func (d *Dictionary) addSpelling(code int32, value string) {
	spellings := d.spellings[code]
	if spellings == nil {
		spellings = []string{d.values[code]}
	}
	index, isKnown := slices.BinarySearchFunc(spellings, value, compareSpellings)
	if isKnown || index == maxSpellingCount {
		return
	}
	spellings = slices.Insert(spellings, index, strings.Clone(value))
	if d.spellings == nil {
		d.spellings = map[int32][]string{}
	}
	d.spellings[code] = spellings[:min(len(spellings), maxSpellingCount)]
	d.values[code] = spellings[0]
}

// CheckSpellings returns a notice that lists the labels that the option case_sensitive would keep apart, or nil
// if there are none. It is called after [Aggregator.Finish].
func (a *Aggregator) CheckSpellings() error {
	const maxLabelCount = 10
	var missingCodes []int32
	if a.layout.HasPredictions() {
		missingCodes = findMissingClasses(a.Labels.ListValues())
	}
	var lists []string
	for code, spellings := range a.Labels.spellings {
		if hasLetterCase(spellings[0]) && !slices.Contains(missingCodes, code) {
			lists = append(lists, suggest.FormatList(spellings))
		}
	}
	slices.Sort(lists)
	if len(lists) > maxLabelCount {
		lists = append(lists[:maxLabelCount], fmt.Sprintf("and %d more", len(lists)-maxLabelCount))
	}
	if lists == nil {
		return nil
	}
	return suggest.Errorf("labels that differ only in letter case were merged: %s. Add %s to keep them apart",
		strings.Join(lists, "; "), CaseSensitiveOption.Suggest())
}
