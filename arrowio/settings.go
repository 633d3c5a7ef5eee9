package arrowio

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/cell"
	"github.com/thresher-sql/thresher/internal/suggest"
)

// Settings determine which rows and values files have.
type Settings struct {
	// Request has the input options. Of its other options, a join uses memory_limit, predicted and case_sensitive.
	Request query.Request `json:"options,omitempty"`
	// Variables are the values of $name in SQL.
	Variables map[string]string `json:"variables,omitempty"`
}

// rowOptions are parsed settings.
type rowOptions struct {
	settings    Settings
	zone        *time.Location
	textOptions textread.Options
	filter      *predicate.Filter
	definitions []*predicate.Definition
	labelFiles  *Files
}

// GetSettings returns what [Files.Configure] has applied.
func (f *Files) GetSettings() Settings { return f.settings }

// Configure applies settings. Without an engine, SQL can only compare columns with constants.
func (f *Files) Configure(settings Settings, engine predicate.Engine) (err error) {
	request := settings.Request
	f.rowOptions = rowOptions{settings: settings, textOptions: parseTextOptions(request)}
	f.zone, err = cell.LoadZone(request.Get(query.TimeZoneOption))
	if err != nil {
		return err
	}
	environment := &predicate.Environment{Variables: settings.Variables, Zone: f.zone, Engine: engine}
	if request.Has(query.FilterOption) {
		f.filter, err = environment.ParseFilter("filter", request.Get(query.FilterOption))
	}
	for _, text := range request.Get(query.DeriveOption) {
		definition, definitionErr := environment.ParseDefinition(text)
		f.definitions = append(f.definitions, definition)
		err = cmp.Or(err, definitionErr)
	}
	if err != nil {
		return err
	}
	return f.configureLabels(environment)
}

func parseTextOptions(request query.Request) textread.Options {
	delimiter := strings.NewReplacer("tab", "\t", "space", " ").Replace(request.Get(query.DelimiterOption))
	return textread.Options{
		Delimiter: getFirstByte(delimiter),
		Quoting:   request.Get(query.QuoteOption),
		Header:    request.Get(query.HeaderOption),
		Notation: cell.Notation{
			DecimalMark: getFirstByte(request.Get(query.DecimalOption)),
			DateOrder:   cell.DateOrder(request.Get(query.DateOrderOption)),
		},
	}
}

func getFirstByte(text string) byte { return (text + "\x00")[0] }

func (f *Files) configureLabels(environment *predicate.Environment) (err error) {
	request := f.settings.Request
	labelsExample := suggest.NewOption("labels", "labels.csv")
	onExample := suggest.NewOption("on", "id")
	switch hasLabels := request.Has(query.LabelsOption); {
	case hasLabels != (len(request.Get(query.OnOption)) > 0):
		return suggest.Errorf("labels and on need each other: write %s %s", labelsExample, onExample)
	case !hasLabels && (request.Has(query.LatestByOption) || request.Has(query.LabelsFilterOption)):
		return suggest.Errorf("latest_by and labels_filter apply to a labels file: add %s %s", labelsExample, onExample)
	case !hasLabels:
		return nil
	}
	f.labelFiles, err = FindVersion(request.Without(query.TableVersionOption.Option), request.Get(query.LabelsOption))
	if err != nil {
		return fmt.Errorf("the labels: %w", err)
	}
	f.labelFiles.textOptions = f.textOptions
	if request.Has(query.LabelsFilterOption) {
		f.labelFiles.filter, err = environment.ParseFilter("labels filter", request.Get(query.LabelsFilterOption))
	}
	return err
}

// CheckOutput rejects an output that is, or would become, an input or a configured labels file.
func (f *Files) CheckOutput(output string) error {
	err := f.Listing.CheckOutput(output)
	if err == nil && f.labelFiles != nil {
		return f.labelFiles.CheckOutput(output)
	}
	return err
}

func (o *rowOptions) checkSubscripts(columns []scan.Column) (err error) {
	for _, definition := range o.definitions {
		err = cmp.Or(err, definition.CheckSubscripts(columns))
	}
	if o.filter != nil {
		err = cmp.Or(err, o.filter.CheckSubscripts(columns))
	}
	return err
}
