package arrowio

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// schemaPlan says how to read the files that have the same columns and partition names.
type schemaPlan struct {
	*input
	fileSchema     *arrow.Schema
	partitionNames []string
	typesVersion   int64

	projection *scan.Projection
	filter     *predicate.Binding // nil without a filter
	join       *joinPlan          // nil without labels
	// paths are what a block can read. The projection's come first.
	paths []plannedPath
	// filePaths are those that the file's reader gets.
	filePaths  []scan.Path
	hasDerived bool
}

// plannedPath is a path within its column's source.
type plannedPath struct {
	scan.Path
	column *column
	// sourceIndex is the path's index among the file's or the join's paths.
	sourceIndex int
	// partition is the index of the partition of the same name, or -1. A file's column must agree with it.
	partition int
}

// planCache has the most recent plans of a scan.
type planCache struct {
	// planning is held while a plan is made, so that the labels are read once.
	planning sync.Mutex
	mu       sync.Mutex
	plans    []*schemaPlan
}

func (s *scanner) findPlan(isMatch func(*schemaPlan) bool) *schemaPlan {
	s.plans.mu.Lock()
	defer s.plans.mu.Unlock()
	if index := slices.IndexFunc(s.plans.plans, isMatch); index >= 0 {
		return s.plans.plans[index]
	}
	return nil
}

func (s *scanner) storePlan(plan *schemaPlan) {
	const maxPlanCount = 16
	s.plans.mu.Lock()
	defer s.plans.mu.Unlock()
	s.plans.plans = append([]*schemaPlan{plan}, s.plans.plans[:min(len(s.plans.plans), maxPlanCount)]...)
}

func (p *schemaPlan) isStale() bool { return p.typesVersion != p.types.version.Load() }

func (p *schemaPlan) appliesTo(fileSchema *arrow.Schema, partitionNames []string) bool {
	isSameSchema := p.fileSchema.Equal(fileSchema) && p.fileSchema.Metadata().Equal(fileSchema.Metadata())
	return isSameSchema && slices.Equal(p.partitionNames, partitionNames) && !p.isStale()
}

// getSchemaPlan takes the file's reader if it has not been split yet.
func (s *scanner) getSchemaPlan(fileSchema *arrow.Schema, partitionNames []string, reader scan.Reader) (*schemaPlan, error) {
	s.plans.planning.Lock()
	defer s.plans.planning.Unlock()
	if plan := s.findPlan(func(plan *schemaPlan) bool { return plan.appliesTo(fileSchema, partitionNames) }); plan != nil {
		return plan, nil
	}
	for {
		plan := &schemaPlan{input: s.input, fileSchema: fileSchema, partitionNames: partitionNames, typesVersion: s.types.version.Load()}
		err := (&planner{scanner: s, plan: plan, reader: reader}).buildPlan()
		if err == nil {
			s.storePlan(plan)
		}
		// The labels or a window may have needed a wider type. Before the first plan, no sink has had a row.
		canReplan := errors.Is(err, errWidened) || isTypeWidened(err) && len(s.plans.plans) == 0
		if !canReplan || s.spec.Paths != nil {
			return plan, err
		} else if isTypeWidened(err) {
			clear(s.windows)
		}
	}
}

func isTypeWidened(err error) bool { return errors.As(err, new(*predicate.WidenedTypeError)) }

// planner builds one plan.
type planner struct {
	*scanner
	plan   *schemaPlan
	reader scan.Reader
	// labelPaths are the paths in the labels that are used.
	labelPaths []scan.Path
}

// listStoredFields returns a file's columns, followed by its other partitions.
func listStoredFields(fileSchema *arrow.Schema, partitionNames []string) []arrow.Field {
	fields := fileSchema.Fields()
	for _, name := range partitionNames {
		if !slices.ContainsFunc(fields, func(field arrow.Field) bool { return sqltext.IsSameName(field.Name, name) }) {
			fields = append(fields, scan.NewUntypedField(name))
		}
	}
	return fields
}

func (p *planner) buildPlan() (err error) {
	plan := p.plan
	if plan.fileSchema.Metadata().FindKey(query.CountsMetadataKey) >= 0 && (p.labels != nil || p.definitions != nil) {
		return errors.New("derive and labels need raw predictions, but the input is saved counts")
	}
	stored := new(scope)
	stored.planner = p
	stored = stored.extendWith(fileSource, plan.fileSchema.Fields())
	stored = stored.extendWith(partitionSource, listStoredFields(plan.fileSchema, plan.partitionNames))
	visible := stored
	if p.labels != nil {
		visible = stored.extendWith(joinedSource, p.labels.fields)
	}
	for index := range p.definitions {
		if visible, err = p.deriveColumn(visible, index); err != nil {
			return err
		}
	}
	if err := p.projectColumns(visible); err != nil {
		return err
	}
	if p.filter != nil {
		if plan.filter, err = p.filter.Bind(visible); err != nil {
			return err
		}
	}
	if err := p.addDependencies(); err != nil || p.labels == nil {
		return err
	}
	return p.planJoin(stored)
}

// projectColumns gives the label option the labels file's column, where both files have one of its name.
func (p *planner) projectColumns(visible *scope) (err error) {
	if p.spec.Paths != nil {
		visible = visible.withColumn(rowIDColumn.field.Name, rowIDColumn)
	}
	var scopes []*scope
	schema := arrow.NewSchema(visible.fields, new(p.plan.fileSchema.Metadata()))
	p.plan.projection, err = scan.NewCustomProjection(schema, p.spec, func(fields []arrow.Field, requested scan.Column) (scan.Path, error) {
		selected := visible
		if p.labels != nil && p.isLabelOption(len(scopes)) {
			selected = p.preferLabels(visible)
		}
		scopes = append(scopes, selected)
		return scan.Resolve(selected.fields, requested)
	})
	if err != nil {
		return err
	}
	for index, path := range p.plan.projection.Paths {
		if index < len(scopes) {
			scopes[index].AddPath(path)
		} else {
			visible.AddPath(path)
		}
	}
	return nil
}

func (p *planner) addPath(c *column, path scan.Path) int {
	plan := p.plan
	planned := plannedPath{Path: path, column: c, partition: -1}
	if c.source <= partitionSource && len(path.Steps) == 0 {
		planned.partition = slices.IndexFunc(plan.partitionNames, func(name string) bool { return sqltext.IsSameName(name, c.field.Name) })
	}
	switch c.source {
	case fileSource:
		planned.sourceIndex = len(plan.filePaths)
		plan.filePaths = append(plan.filePaths, path)
	case joinedSource:
		planned.sourceIndex = len(p.labelPaths)
		p.labelPaths = append(p.labelPaths, path)
	}
	plan.paths = append(plan.paths, planned)
	return len(plan.paths) - 1
}

// addDependencies adds the paths that the derived columns in use read. The others are never evaluated.
func (p *planner) addDependencies() error {
	for index := 0; index < len(p.plan.paths); index++ {
		path := p.plan.paths[index]
		c := path.column
		switch {
		case c.source == partitionSource && path.partition < 0:
			return fmt.Errorf("%q: a partition value has no elements", path.Name)
		case c.source != derivedSource || c.isUsed:
			continue
		case c.window != nil:
			c.rowIDPath = p.addPath(rowIDColumn, newRowIDPath())
		default:
			c.expression.AddPaths(c.scope.AddPath)
		}
		c.isUsed = true
		p.plan.hasDerived = true
	}
	return nil
}

// mapStatistics converts statistics by file path to statistics by path.
func (p *schemaPlan) mapStatistics(getStatistics func(int) scan.Statistics) func(int) scan.Statistics {
	return func(pathIndex int) scan.Statistics {
		if path := &p.paths[pathIndex]; path.column.source == fileSource && path.partition < 0 && getStatistics != nil {
			return getStatistics(path.sourceIndex)
		}
		return scan.Statistics{}
	}
}
