package pipelines

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/internal/testkit"
	"github.com/thresher-sql/thresher/plugin"
)

func TestOutcomeJSON(t *testing.T) {
	verdict := plugin.Verdict{Gate: "fpr < inf", Status: "pass", Value: new(1e-7), Limit: new(math.Inf(1))}
	outcome := Outcome{{Name: "a", Verdicts: plugin.Verdicts{verdict}}, {Name: "b\u2028", Err: errors.New("\xff.csv")}}
	var text strings.Builder
	testkit.RequireNoError(t, outcome.WriteJSON(&text))
	testkit.AssertEqual(t, text.String(), `{
  "passed": false,
  "steps": [
    {
      "name": "a",
      "passed": true,
      "gates": [
        {
          "gate": "fpr < inf",
          "status": "pass",
          "value": 1e-7,
          "limit": "inf"
        }
      ]
    },
    {
      "name": "b\u2028",
      "passed": false,
      "error": "`+"\ufffd"+`.csv",
      "gates": []
    }
  ]
}
`)
}
