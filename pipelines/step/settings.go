package step

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/pipelines/gate"
	"github.com/thresher-sql/thresher/pipelines/report"
)

type settings struct {
	gate.Rules
	Reference *reference `json:"reference"`
	// OutputPaths are where the host stores the outputs. A baseline sorts before them.
	OutputPaths []string `json:"output_paths"`
	// Source describes the input in a report.
	Source  report.Source `json:"source"`
	request query.Request
}

// reference is the input that drift compares with. The step reads it itself.
type reference struct {
	Files query.StringList `json:"files"`
	arrowio.Settings
}

func (r *reference) listPatterns(directory string) (patterns []string) {
	for _, name := range r.Files {
		patterns = append(patterns, storage.JoinPattern(directory, name))
	}
	return patterns
}

// parseSettings separates the options from the step's other keys.
func parseSettings(data []byte) (s settings, err error) {
	var otherValues map[string]jsontext.Value
	if err := json.Unmarshal(data, &otherValues); err != nil {
		return s, err
	}
	optionValues := map[string]jsontext.Value{}
	for name, value := range otherValues {
		option := query.FindOption(name)
		if option != nil && option.Scope == query.InputScope {
			return s, fmt.Errorf("%s is an option of the input, not of the step", name)
		} else if option != nil {
			optionValues[name] = value
			delete(otherValues, name)
		}
	}
	decode := func(values map[string]jsontext.Value, target any) error {
		encoded, _ := json.Marshal(values) // they have just been parsed
		return query.DecodeJSON(encoded, target)
	}
	err = cmp.Or(decode(optionValues, &s.request), decode(otherValues, &s))
	return s, err
}
