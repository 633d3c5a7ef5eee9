package conformance

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// listDocumentedNames returns the first column of each generated table of a page, by section. Other tests
// keep those tables equal to the product's.
func listDocumentedNames(t *testing.T, page string) map[string][]string {
	sections := map[string][]string{}
	text := testkit.ReadFile(t, testkit.GetRepositoryPath("docs", page))
	for _, section := range regexp.MustCompile(`(?s)<!-- generated: (.+?) -->(.*?)<!-- end -->`).FindAllStringSubmatch(text, -1) {
		for _, match := range regexp.MustCompile("(?m)^\\| `(\\w+)").FindAllStringSubmatch(section[2], -1) {
			sections[section[1]] = append(sections[section[1]], match[1])
		}
	}
	if len(sections) == 0 {
		t.Fatalf("docs/%s has no generated table", page)
	}
	return sections
}

func listOptionNames(t *testing.T) []string {
	names := listDocumentedNames(t, "options.md")["options"]
	for _, option := range query.ListOptions("", 0) {
		names = union(names, []string{option.Name})
	}
	return names
}

func TestEveryKindHasRequests(t *testing.T) {
	for _, entry := range query.ResultKinds {
		if kind := string(entry.Kind); !slices.Contains(union(allKinds, stepKinds), kind) {
			t.Errorf("no request has the kind %s", kind)
		}
	}
}

// TestEveryOptionIsDrawnAndHasAnEffect fails for an option that is never drawn, or only where ignoring it would pass.
func TestEveryOptionIsDrawnAndHasAnEffect(t *testing.T) {
	setUp(t)
	requests := selectWhere(generateRequests(), func(r request) bool { return !r.isCurve() })
	for _, name := range listOptionNames(t) {
		t.Run(name, func(t *testing.T) {
			drawn := selectWhere(requests, func(r request) bool { return r.options.has(name) })
			if len(drawn) == 0 {
				t.Fatalf("no request has the option %s", name)
			}
			hasEffect := func(r request) bool { return dependsOnOption(t, r, name) }
			isResourceLimit := name == "threads" || name == "memory_limit"
			if isResourceLimit && hasEffect(drawn[0]) {
				t.Errorf("%v\nthe result depends on %s", drawn[0], name)
			}
			if !isResourceLimit && !slices.ContainsFunc(drawn, hasEffect) {
				t.Errorf("%s changes the result of none of its %d requests", name, len(drawn))
			}
		})
	}
}

// dependsOnOption reports whether the result changes without the option, or with another value. A text option may
// only confirm what is detected.
func dependsOnOption(t *testing.T, r request, name string) bool {
	if _, err := os.Stat(r.input.directory); err != nil {
		r.input.writeFiles(t, r.options)
	}
	run := func(o options) string {
		if runThresher(t, request{r.kind, o, r.input}.listCommand()...).status > 1 {
			return "error"
		}
		defer os.Remove(r.getResultPath("command"))
		return testkit.ReadFile(t, r.getResultPath("command"))
	}
	original := run(r.options)
	if run(r.options.without(name)) != original {
		return true
	}
	return slices.ContainsFunc(exclude(optionValues[name], r.options[name]), func(value string) bool {
		return run(r.options.with(options{name: value})) != original
	})
}

// TestEveryMetricHasAReference requires a reference value other than NULL, in each kind that has the metric.
func TestEveryMetricHasAReference(t *testing.T) {
	covered := map[string]bool{}
	for _, r := range generateRequests() {
		expected := computeReference(r)
		for _, column := range expected.columns {
			metric, _, _ := strings.Cut(column, "(")
			for _, cells := range expected.rows {
				if cells[column] != "" && cells[column] != randomCell {
					covered[r.kind+" "+metric] = true
				}
			}
		}
	}
	sectionKinds := map[string][]string{"threshold": {"sweep", "best"}, "classes": {"summary"}}
	sections := listDocumentedNames(t, "metrics.md")
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		kinds, isMapped := sectionKinds[section]
		if !isMapped {
			kinds = []string{section}
		}
		for _, kind := range kinds {
			for _, metric := range sections[section] {
				if !covered[kind+" "+metric] {
					t.Errorf("no request of the kind %s has a reference for %s", kind, metric)
				}
			}
		}
	}
}
