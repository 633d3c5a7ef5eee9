package pipelines

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// target is a file that a run writes.
type target struct {
	path string
	// stepIndex is len(Steps) for a verdict file.
	stepIndex int
	// kind is nil for a verdict file, and for an output of another plugin.
	kind *query.ResultKind
}

func (p *Pipeline) listTargets() (targets []target) {
	for index, s := range p.Steps {
		for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
			next := target{path: p.resolvePath(s.Outputs[name].Path), stepIndex: index}
			if s.Plugin == "" {
				next.kind = query.FindResultKind(query.Kind(name))
			}
			targets = append(targets, next)
		}
	}
	for _, path := range p.Verdict {
		targets = append(targets, target{path: p.resolvePath(path), stepIndex: len(p.Steps)})
	}
	return targets
}

// checkPaths rejects targets that collide, or that the gates compare with: a retry after a failure would pass.
func (p *Pipeline) checkPaths() error {
	targets := p.listTargets()
	for index, t := range targets {
		isSame := func(other target) bool { return storage.IsSameFile(other.path, t.path) }
		if filepath.Ext(t.path) == "" || storage.IsSameFile(p.path, t.path) || slices.ContainsFunc(targets[:index], isSame) {
			return fmt.Errorf("cannot write %q: each output needs a path of its own, with an extension that selects its format", t.path)
		}
		for stepIndex, s := range p.Steps {
			for _, g := range s.Gates {
				// An earlier step may choose the threshold that a later one tests.
				isOwnSeries := stepIndex == t.stepIndex && storage.IsGlob(p.getDirectory(), g.Against)
				if p.isStoredResult(g.Against, t) && !isOwnSeries || stepIndex <= t.stepIndex && p.isStoredResult(g.ThresholdFrom, t) {
					return fmt.Errorf("the gate %q reads %s, which this run would overwrite: give each run's outputs their own paths, with a variable",
						g.Check, t.path)
				}
			}
		}
	}
	return nil
}

func (p *Pipeline) isStoredResult(name string, t target) bool {
	pattern := storage.JoinPattern(p.getDirectory(), name)
	return name != "" && (storage.IsSameFile(p.resolvePath(name), t.path) || storage.MatchesPattern(pattern, t.path))
}

// mayFeedLaterSteps reports whether a later step may read a target. If the file exists, it must be an
// earlier result of the same kind, and not the user's data.
func (t target) mayFeedLaterSteps() bool {
	files, err := arrowio.Find(t.path)
	if err != nil || t.kind == nil {
		return true
	}
	names, _ := files.ListColumnNames()
	isMissing := func(metric *core.Metric) bool { return !slices.Contains(names, metric.Name) }
	return t.kind.IsTable() && !slices.ContainsFunc(t.kind.RequiredMetrics, isMissing)
}

// checkInputs rejects a target that is among the files of a step, unless an earlier step makes it for that one.
func (p *Pipeline) checkInputs(targets []target) error {
	for index, s := range append(slices.Clone(p.Steps), Step{Input: p.Input}) {
		for _, name := range slices.Concat(s.Input.Files, s.Reference.Files, []string{s.Input.Request.Get(query.LabelsOption)}) {
			if name == "" {
				continue
			}
			files, err := p.findFiles(nil, []string{name})
			if err != nil { // an earlier step may write it
				continue
			}
			for _, t := range targets {
				isChained := t.stepIndex < index && index < len(p.Steps) && (t.kind == nil || t.kind.IsSavedCounts)
				if err := files.CheckOutput(t.path); err != nil && (!isChained || !t.mayFeedLaterSteps()) {
					return err
				}
			}
		}
	}
	return nil
}
