package tableformat

import (
	jsonv1 "encoding/json"
	"fmt"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestActionsMatchJSONV1(t *testing.T) {
	for name, text := range map[string]string{
		"duplicate name":     `{"add": {"path": "a", "path": "b"}}`,
		"unpaired surrogate": `{"add": {"path": "a", "stats": "\ud83d"}}`,
		"invalid UTF-8":      "{\"add\": {\"path\": \"\xff\"}}",
		"other case":         `{"METADATA": {"schemastring": "s"}}`,
		"other delimiter":    `{"meta_data": {"schemaString": "s"}}`,
		"nulls":              `{"add": {"partitionValues": {"a": null}, "deletionVector": null}, "metaData": {"configuration": null}}`,
		"large integer":      `{"add": {"size": 9007199254740993}}`,
		"wrong type":         `{"add": {"size": "1"}}`,
		"syntax error":       `{"add": x}`,
	} {
		t.Run(name, func(t *testing.T) {
			var expected deltaAction
			expectedErr := jsonv1.Unmarshal([]byte(text), &expected)
			actions, err := decodeJSONActions([]byte(text))
			testkit.AssertEqual(t, fmt.Sprint(err), fmt.Sprint(expectedErr))
			if err == nil {
				testkit.AssertEqual(t, actions, []deltaAction{expected})
			}
		})
	}
}

func TestTruncatedActionIsAnError(t *testing.T) {
	const text = `{"add": {"path": "a", "size": 12}}`
	for length := 1; length < len(text); length++ {
		_, err := decodeJSONActions([]byte(text + "\n" + text[:length]))
		testkit.AssertEqual(t, fmt.Sprint(err), "unexpected EOF")
	}
}
