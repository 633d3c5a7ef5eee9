package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func (o options) formatYAMLKeys() map[string]any {
	keys := map[string]any{}
	for name, values := range o.splitLists() {
		keys[name] = values
	}
	return keys
}

func formatSource(path string, o options) map[string]any {
	source := o.selectScope(query.InputScope).formatYAMLKeys()
	source["files"] = path
	if o.has("derive") {
		source["derive"] = formatDerivations(o.getList("derive"))
	}
	return source
}

// formatDerivations returns a YAML map in the order of the definitions, since each may use the earlier ones.
func formatDerivations(definitions []string) json.RawMessage {
	var entries []string
	for _, definition := range definitions {
		name, expression, _ := strings.Cut(definition, " = ")
		entries = append(entries, fmt.Sprintf("%q: %q", name, expression))
	}
	return json.RawMessage("{" + strings.Join(entries, ", ") + "}")
}

// formatStep returns a step with an output for each case. The cases share their input and their step options.
func formatStep(interfaceName string, cases ...testCase) map[string]any {
	first := cases[0]
	step := first.options.selectScope(query.StepScope).formatYAMLKeys()
	step["name"] = first.getResultPath(interfaceName)
	step["input"] = formatSource(first.input.getCurrentPath(), first.options)
	outputs := map[string]any{}
	for _, c := range cases {
		output := c.options.selectScope(query.OutputScope).formatYAMLKeys()
		output["path"] = c.getResultPath(interfaceName)
		outputs[c.kind] = output
		if c.kind == "drift" && c.options.has("derive") { // a reference derives no columns
			step["reference"] = c.input.getPath("baseline_rows.parquet")
		} else if c.kind == "drift" {
			step["reference"] = formatSource(c.input.getBaselinePath(), c.options.without(joinOptions...))
		}
	}
	step["outputs"] = outputs
	return step
}

// runSteps runs a pipeline that computes the cases.
func runSteps(t *testing.T, path string, steps []map[string]any, cases []testCase) {
	t.Helper()
	expectedStatus := 0
	for _, c := range cases {
		expectedStatus = max(expectedStatus, c.getExpectedStatus())
	}
	requireStatus(t, expectedStatus, "run", testkit.WriteFile(t, ".", path, encodeJSON(t, map[string]any{"steps": steps})))
}

func testSteps(t *testing.T, cases []testCase) {
	cases = selectWhere(cases, func(c testCase) bool { return slices.Contains(stepKinds, c.kind) })
	runCases(t, cases, func(t *testing.T, c testCase) {
		runSteps(t, c.input.directory+".yaml", []map[string]any{formatStep("step", c)}, []testCase{c})
		c.assertResult(t, c.readResult(t, "step"))
	})
}

// generateSteps returns the requests of steps with several outputs: fixed combinations first, and then random ones.
func generateSteps() (steps [][]request) {
	random := rand.New(rand.NewPCG(*seed, 1<<32))
	addStep := func(kinds []string, columns options) {
		format := allFormats[len(steps)%len(allFormats)]
		if columns == nil {
			columns = drawColumns(random, kinds, format)
		}
		steps = append(steps, drawRequests(random, fmt.Sprint("step", len(steps)), format, kinds, columns))
	}
	addStep(stepKinds, nil)
	addStep(exclude(stepKinds, "compare"), nil)
	addStep(exclude(stepKinds, "compare", "counts"), options{"models": "score,rival"})
	addStep(exclude(stepKinds, "compare", "counts", "drift"), drawMulticlassColumns(random))
	addStep([]string{"confusion", "summary"}, drawMulticlassColumns(random))
	addStep([]string{"report", "confusion"}, drawMulticlassColumns(random))
	addStep([]string{"drift", "summary"}, nil)
	for range 17 {
		kinds := slices.Clone(stepKinds)
		random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		addStep(kinds[:2+random.IntN(3)], nil)
	}
	return steps
}

func TestOutputsOfOneStepEqualEachAlone(t *testing.T) {
	setUp(t)
	for _, requests := range generateSteps() {
		in := requests[0].input
		t.Run(in.directory, func(t *testing.T) {
			t.Parallel()
			in.writeFiles(t, requests[0].options)
			var cases []testCase
			var steps []map[string]any
			for _, r := range requests {
				c := testCase{request: r}
				if r.kind != "counts" {
					c.expected = computeReference(r)
				}
				cases = append(cases, c)
				steps = append(steps, formatStep("alone", c))
			}
			runSteps(t, in.directory+".yaml", append(steps, formatStep("together", cases...)), cases)
			for _, c := range cases {
				assertSameAsAlone(t, c)
			}
		})
	}
}

func assertSameAsAlone(t *testing.T, c testCase) {
	if c.kind == "counts" || c.kind == "report" {
		if testkit.ReadFile(t, c.getResultPath("together")) != testkit.ReadFile(t, c.getResultPath("alone")) {
			t.Errorf("%v\nthe file differs from that of a step with no other output", c.request)
		}
	}
	if c.kind == "counts" {
		return
	}
	if alone := c.readResult(t, "alone"); c.assertResult(t, alone) {
		assertInvariants(t, c.request, alone)
		c.expected = alone
		c.assertResult(t, c.readResult(t, "together"))
	}
}
