package query

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/sqltext"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// CountsFormatVersion is the version of the layout of saved counts.
const CountsFormatVersion = 2

// ScoreTypeColumn follows the group columns in saved counts.
const ScoreTypeColumn = "score_type"

var (
	skippedRows    = &core.Metric{Name: "skipped_rows", IsCount: true}
	unlabeledCount = &core.Metric{Name: "unlabeled_count", IsCount: true}
	countsMetrics  = core.Metrics{
		{Name: "at_score"}, {Name: "positive_count", IsCount: true}, {Name: "negative_count", IsCount: true}, skippedRows, unlabeledCount,
	}
)

// ListCountsColumns names the numeric columns of saved counts: the score, the positives, the negatives,
// the skipped rows and the unlabeled rows. Version 1 lacks the last.
func ListCountsColumns() []string { return countsMetrics.ListNames() }

// CountsMetadata is the metadata of a counts file.
type CountsMetadata struct {
	Version    int      `json:"version"`
	Score      string   `json:"score"`
	Label      string   `json:"label"`
	Positive   string   `json:"positive"`
	Negative   string   `json:"negative"`
	IsWeighted bool     `json:"weighted"`
	By         []string `json:"by"`
	// IsCaseSensitive is true if only this spelling of Positive was counted as positive.
	IsCaseSensitive bool `json:"case_sensitive,omitempty"`
	// Thresholds and Rule are set where the counts hold those thresholds alone.
	Thresholds []string `json:"thresholds,omitempty"`
	Rule       string   `json:"rule,omitempty"`
}

// CountsMetadataKey marks a Parquet file or an Arrow schema as saved counts.
const CountsMetadataKey = "thresher.counts"

// ErrMixedCounts means that only some of an input's files are saved counts.
var ErrMixedCounts = errors.New("raw predictions and saved counts cannot be read together: save the raw rows as counts first")

// ErrNeedsRows means that a request needs more than saved counts hold.
var ErrNeedsRows = errors.New("saved counts hold one score and no single rows: use the raw predictions for this")

// ParseCountsMetadata takes the value of [CountsMetadataKey].
func ParseCountsMetadata(text string) (*CountsMetadata, error) {
	metadata := new(CountsMetadata)
	return metadata, json.Unmarshal([]byte(text), metadata)
}

// ApplyDefaults gives the request the columns, thresholds, rule and case sensitivity of saved counts, where it has none.
func (m *CountsMetadata) ApplyDefaults(r Request) Request {
	defaults := Request{}.With(LabelOption, []string{m.Label})
	if !r.Has(PredictedOption) {
		defaults = defaults.With(ScoreOption, []string{m.Score})
	}
	if m.IsCaseSensitive {
		defaults = defaults.With(CaseSensitiveOption, true)
	}
	if m.Thresholds != nil {
		defaults = defaults.With(ThresholdsOption, m.Thresholds).With(RuleOption, m.Rule)
	}
	return defaults.Override(r)
}

// checkColumns rejects counts of other columns than the plan's, which are the request's or the first file's.
func (m *CountsMetadata) checkColumns(l *Layout) error {
	for _, names := range [][2]string{{l.Score[0], m.Score}, {l.Label, m.Label}}[:1+len(l.LabelColumns)] {
		if !sqltext.IsSameName(names[0], names[1]) {
			return fmt.Errorf("the counts were saved from the column %q, not %q: counts of different columns cannot be combined",
				names[1], names[0])
		}
	}
	return nil
}

// ValidateSavedCounts checks that saved counts can answer the plans, and are compatible with the files
// validated earlier.
func (a *Aggregator) ValidateSavedCounts(m *CountsMetadata) error {
	first := a.firstSaved == nil
	switch {
	case m.Version < 1 || m.Version > CountsFormatVersion:
		return fmt.Errorf("the counts have format version %d, and this release reads up to %d: use a later release", m.Version,
			CountsFormatVersion)
	case a.layout.Rival != "" || a.layout.Classes != nil || a.layout.HasPredictions() || a.layout.HasCostColumns():
		return ErrNeedsRows
	case a.layout.Positive != "" && !a.layout.isSameLabel(a.layout.Positive, m.Positive):
		return fmt.Errorf("the counts were saved with the positive class %q, not %q", m.Positive, a.layout.Positive)
	case a.layout.Weight != "" && !m.IsWeighted:
		return errors.New("the counts were saved without weights")
	case a.layout.HasReference && (first || a.IsWeighted == m.IsWeighted):
	case m.IsCaseSensitive && !a.layout.IsCaseSensitive:
		return suggest.Errorf("the counts were saved with %s, but are read without it: add it, and save all counts with it",
			CaseSensitiveOption.Suggest())
	case !m.IsCaseSensitive && a.layout.IsCaseSensitive && hasLetterCase(m.Positive):
		return suggest.Errorf("the counts were saved without %s, so the class %q includes its other spellings: "+
			"save them again with it", CaseSensitiveOption.Suggest(), m.Positive)
	case !first && !a.layout.isSameLabel(a.ClassNames.Positive, m.Positive):
		return fmt.Errorf("the counts have the positive class %q, but those before them have %q", m.Positive, a.ClassNames.Positive)
	case !first && a.IsWeighted != m.IsWeighted:
		return errors.New("weighted counts and unweighted counts cannot be combined: save them all the same way")
	}
	if err := m.checkColumns(&a.layout); err != nil {
		return err
	}
	if first {
		a.firstSaved = m
		a.ClassNames = ClassNames{Positive: m.Positive, Negative: m.Negative}
		a.IsWeighted = a.IsWeighted || m.IsWeighted
	}
	if m.Thresholds == nil {
		return nil
	}
	storedPlan, err := m.ApplyDefaults(nil).NewPlan(Sweep)
	if err != nil {
		return err
	}
	for _, p := range a.plans {
		if ChooseStorage(nil, p).Grid == nil || !storedPlan.grid.Covers(p.grid) {
			return suggest.Errorf(
				"the counts hold only the thresholds %s under the rule %s, and this needs more: save the counts without %s",
				suggest.Truncate(strings.Join(m.Thresholds, ",")), m.Rule, ThresholdsOption.Suggest())
		}
	}
	return nil
}
