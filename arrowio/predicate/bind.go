package predicate

import (
	"slices"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// Binding is a filter whose columns are resolved in one scope.
type Binding struct {
	filter *Filter
	// pushed reads only stored columns, and so precedes the join and the derived columns. remaining follows them.
	pushed, remaining conjunction
	pushedPaths       []int
}

// IsPushedPath reports whether a path is read only by [Binding.SelectPushed].
func (b *Binding) IsPushedPath(pathIndex int) bool { return slices.Contains(b.pushedPaths, pathIndex) }

// condition is a bound term.
type condition interface {
	// restrict clears the candidates for which the condition is not true.
	restrict(e *evaluation, candidates []uint64) error
	classify(getStatistics func(pathIndex int) scan.Statistics) outcome
}

// maxEngineTermCount bounds the queries of one filter. Separate terms can each be evaluated on a
// dictionary, but a query has its own buffers.
const maxEngineTermCount = 4

// filterBinder binds the terms of a filter.
type filterBinder struct {
	*binder
	// comparisons has the leaves that need no engine.
	comparisons map[*term]*comparison
	pathIndexes []int
	// readsComputed is set when a term reads a joined or derived column.
	readsComputed bool
}

func (b *filterBinder) addPath(path scan.Path) int {
	b.readsComputed = b.readsComputed || b.scope.IsComputed(path)
	b.pathIndexes = append(b.pathIndexes, b.scope.AddPath(path))
	return b.pathIndexes[len(b.pathIndexes)-1]
}

// Bind resolves the filter's columns, and adds their paths to the scope.
func (f *Filter) Bind(scope Scope) (*Binding, error) {
	b := &filterBinder{binder: f.newBinder(scope), comparisons: map[*term]*comparison{}}
	binding := &Binding{filter: f}
	return binding, f.wrapError(b.bindConjuncts(binding))
}

// bindConjuncts moves terms that cannot fail to the front. The others keep their order, since one may guard the next.
func (b *filterBinder) bindConjuncts(binding *Binding) error {
	root := binding.filter.root
	if err := b.findComparisons(root); err != nil {
		return err
	}
	terms := root.listConjuncts()
	if b.countEngineTerms(root) > maxEngineTermCount {
		terms = b.mergeEngineTerms(terms)
	}
	for _, t := range b.sortTerms(terms) {
		bound, err := b.bindTerm(t)
		if err != nil {
			return err
		} else if b.readsComputed {
			binding.remaining = append(binding.remaining, bound)
		} else {
			binding.pushed = append(binding.pushed, bound)
			binding.pushedPaths = b.pathIndexes
		}
	}
	return nil
}

func (b *filterBinder) findComparisons(t *term) error {
	for _, child := range t.children {
		if err := b.findComparisons(child); err != nil {
			return err
		}
	}
	if t.children != nil {
		return nil
	}
	syntax := parseTest(t.sql)
	if syntax == nil {
		return nil
	}
	for _, side := range append([]tokens{syntax.subject}, syntax.operands...) {
		if err := b.checkName(side); err != nil {
			return err
		}
	}
	c := b.resolveComparison(syntax)
	if c == nil && len(syntax.subject) > 0 {
		c = b.resolveCaseComparison(syntax)
	}
	if c != nil && c.listTests(b.Zone) != nil {
		b.comparisons[t] = c
	}
	return nil
}

func (b *filterBinder) countEngineTerms(t *term) (count int) {
	if t.children == nil && b.comparisons[t] == nil {
		return 1
	}
	for _, child := range t.children {
		count += b.countEngineTerms(child)
	}
	return count
}

// mergeEngineTerms replaces the conjuncts that need the engine, and those between them that can fail, by one leaf.
func (b *filterBinder) mergeEngineTerms(terms []*term) (result []*term) {
	var merged []*term
	for _, t := range terms {
		if b.countEngineTerms(t) > 0 || merged != nil && !b.isInfallible(t) {
			merged = append(merged, t)
		} else {
			result = append(result, t)
		}
	}
	return append(result, &term{sql: joinTerms(merged)})
}

// isInfallible reports whether a term only compares stored, typed columns with constants.
func (b *filterBinder) isInfallible(t *term) bool {
	if t.children != nil {
		return !slices.ContainsFunc(t.children, func(child *term) bool { return !b.isInfallible(child) })
	}
	c := b.comparisons[t]
	return c != nil && !b.needsSelection(c.path)
}

func (b *filterBinder) needsSelection(path scan.Path) bool {
	return scan.IsUntyped(path.Leaf) || b.scope.IsComputed(path)
}

func (b *filterBinder) sortTerms(terms []*term) []*term {
	var infallible, others []*term
	for _, t := range terms {
		if b.isInfallible(t) {
			infallible = append(infallible, t)
		} else {
			others = append(others, t)
		}
	}
	return append(infallible, others...)
}

func (b *filterBinder) bindTerm(t *term) (condition, error) {
	if c := b.comparisons[t]; c != nil {
		return b.bindComparison(c, t.isNegated), nil
	} else if t.children == nil {
		return b.bindEngineTerm(t)
	}
	var children []condition
	for _, child := range b.sortTerms(t.children) {
		bound, err := b.bindTerm(child)
		if err != nil {
			return nil, err
		}
		children = append(children, bound)
	}
	if t.isConjunction {
		return conjunction(children), nil
	}
	return disjunction(children), nil
}

func (b *filterBinder) bindComparison(c *comparison, isNegated bool) condition {
	pathIndex := b.addPath(c.path)
	isNegated = isNegated != c.isNegated
	var tests []condition
	for _, test := range c.listTests(b.Zone) {
		test.pathIndex = pathIndex
		test.name = c.path.Name
		test.needsSelection = b.needsSelection(c.path)
		test.isNegated = test.isNegated != isNegated
		tests = append(tests, test)
	}
	if len(tests) == 1 {
		return tests[0]
	} else if isNegated {
		return disjunction(tests)
	}
	return conjunction(tests)
}

func (b *filterBinder) bindEngineTerm(t *term) (condition, error) {
	expression, err := b.bindExpression(joinTerms([]*term{t}), ConditionKind)
	if err != nil {
		return nil, err
	}
	expression.AddPaths(b.addPath)
	return engineCondition{expression}, nil
}
