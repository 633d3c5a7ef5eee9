package arrowio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/join"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/sqltext"
)

// labelSource is the labels file of a scan.
type labelSource struct {
	*input
	name   string
	fields []arrow.Field
	// inputKeyNames and keyNames are the two sides of the option on.
	inputKeyNames, keyNames []string
	// tables has the rows by a description of the paths in use, which most plans share.
	tables map[string]*join.Builder
}

// joinPlan is a plan's left join with the labels.
type joinPlan struct {
	labels   *join.Builder
	key      join.Key
	keyPaths []int
	// columnNames are those of the joined paths.
	columnNames []string
}

func (in *input) openLabels() (err error) {
	request := in.settings.Request
	l := &labelSource{name: request.Get(query.LabelsOption), tables: map[string]*join.Builder{}}
	for _, key := range request.Get(query.OnOption) {
		left, right, _ := strings.Cut(key, "=")
		l.inputKeyNames = append(l.inputKeyNames, strings.TrimSpace(left))
		l.keyNames = append(l.keyNames, strings.TrimSpace(cmp.Or(right, left)))
	}
	l.input = in.labelFiles.newInput(in.ctx, slices.Concat(in.textOptions.ColumnNames, l.keyNames))
	l.Threads = in.Threads
	in.textOptions.ColumnNames = append(in.textOptions.ColumnNames, l.inputKeyNames...)
	in.labels = l
	in.cleanups = append(in.cleanups, l.close)
	if err := l.copyPipes(); err != nil {
		return err
	}
	schema, err := l.readSchema()
	l.fields = schema.Fields
	return err
}

// isLabelOption reports whether one of the spec's columns is a label. The predicted class has the same role, and comes last.
func (s *scanner) isLabelOption(index int) bool {
	requested := s.spec.Columns[index]
	isPredicted := index == len(s.spec.Columns)-1 && requested.Name == s.settings.Request.Get(query.PredictedOption)
	return requested.Role == scan.LabelRole && !isPredicted
}

// preferLabels returns a scope in which the labels' columns hide the input's, but no derived one.
func (p *planner) preferLabels(visible *scope) *scope {
	for index, field := range p.labels.fields {
		isDerived := slices.ContainsFunc(p.definitions, func(d *predicate.Definition) bool { return sqltext.IsSameName(d.Name, field.Name) })
		if !isDerived && visible.columns[visible.findColumn(field.Name)].source != joinedSource {
			visible = visible.withColumn(field.Name, &column{source: joinedSource, field: field, index: index})
		}
	}
	return visible
}

// planJoin resolves the keys, and reads the labels unless an earlier plan has read the same paths.
func (p *planner) planJoin(stored *scope) error {
	l := p.labels
	plan := &joinPlan{key: join.Key{Zone: p.zone}}
	labelKey := join.Key{Zone: p.zone}
	var labelKeyPaths []scan.Path
	for index, name := range l.inputKeyNames {
		path, err := scan.Resolve(stored.fields, scan.Column{Name: name, Role: scan.TextRole})
		if err != nil {
			return fmt.Errorf("the key is not in the input: %w", err)
		}
		plan.key.Columns = append(plan.key.Columns, describeKey(path, stored.GetProfile))
		plan.keyPaths = append(plan.keyPaths, stored.AddPath(path))
		path, err = scan.Resolve(l.fields, scan.Column{Name: l.keyNames[index], Role: scan.TextRole})
		if err != nil {
			return otherFileError{fmt.Errorf("the key is not in %s: %w", l.name, err)}
		}
		labelKey.Columns = append(labelKey.Columns, describeKey(path, l.getLabelProfile))
		labelKeyPaths = append(labelKeyPaths, path)
	}
	join.AlignKeys(plan.key, labelKey)
	p.plan.join = plan
	description := fmt.Sprint(labelKey.Columns)
	for _, path := range p.labelPaths {
		description += fmt.Sprintln(path.FieldIndex, path.Steps, path.Role, path.Conversion)
		plan.columnNames = append(plan.columnNames, path.Name)
	}
	if l.tables[description] == nil {
		table, err := p.readLabels(labelKey, labelKeyPaths)
		if err != nil {
			return otherFileError{err}
		}
		l.tables[description] = table
	}
	plan.labels = l.tables[description]
	return p.addDependencies()
}

func (l *labelSource) getLabelProfile(path scan.Path) scan.TextProfile {
	return l.getProfile(path, nil)
}

func describeKey(path scan.Path, getProfile func(scan.Path) scan.TextProfile) join.KeyColumn {
	key := join.KeyColumn{Name: path.Name, Type: scan.GetCellType(path.Leaf.Type), IsUUID: path.GetType().ID() == arrow.EXTENSION}
	key.IsClock = path.GetType().ID() == arrow.TIME32 || path.GetType().ID() == arrow.TIME64
	if scan.IsUntyped(path.Leaf) {
		profile := getProfile(path)
		key.IsUntyped = true
		key.Type = profile.SampleType
		key.Notation = profile.Notation
	}
	return key
}

// joinMemoryDivisor gives a join its part of the memory limit. The counts have most of the rest.
const joinMemoryDivisor = 4

func (f *Files) getJoinMemoryLimit() (int64, error) {
	limit, err := f.settings.Request.GetMemoryLimit()
	return limit / joinMemoryDivisor, err
}

// describeTable returns the options of the labels' table, and the path that orders a key's rows, if any.
func (p *planner) describeTable(key join.Key) (options join.Options, orderPaths []scan.Path, err error) {
	request := p.settings.Request
	options = join.Options{Key: key, OrderName: request.Get(query.LatestByOption), OrderType: arrow.Null, Threads: p.Threads}
	options.OrderNotation = p.textOptions.Notation
	for _, path := range p.labelPaths {
		value := join.Value{Name: path.Name, Type: path.GetType()}
		if path.Role == scan.LabelRole {
			value.Normalize = (&query.Layout{IsCaseSensitive: request.Get(query.CaseSensitiveOption)}).NormalizeLabel
		}
		options.Values = append(options.Values, value)
	}
	options.MemoryLimit, err = p.getJoinMemoryLimit()
	if err != nil || options.OrderName == "" {
		return options, nil, err
	}
	path, err := scan.Resolve(p.labels.fields, scan.Column{Name: options.OrderName, Role: scan.TextRole})
	if err != nil {
		return options, nil, fmt.Errorf("latest_by is not in %s: %w", p.labels.name, err)
	} else if scan.IsUntyped(path.Leaf) {
		path.Conversion = predicate.InferConversion(p.labels.getLabelProfile(path))
	}
	options.OrderType, err = join.GetOrderType(path.GetType())
	return options, []scan.Path{path}, err
}

func (p *planner) readLabels(key join.Key, keyPaths []scan.Path) (*join.Builder, error) {
	l := p.labels
	options, orderPaths, err := p.describeTable(key)
	if err != nil {
		return nil, err
	}
	builder := join.NewBuilder(options)
	l.cleanups = append(l.cleanups, builder.Close)
	s := l.newScanner(scan.Spec{Paths: slices.Concat(keyPaths, orderPaths, p.labelPaths)})
	s.filter = l.filter
	err = s.run(visitBatches(func() scan.Sink {
		var encoder join.Encoder
		return func(batch *scan.Batch) error {
			keys, err := encoder.Encode(key, batch.Columns[:len(keyPaths)])
			if err != nil {
				return batch.Origin.LocateError(err, "")
			}
			var order arrow.Array
			if orderPaths != nil {
				order = batch.Columns[len(keyPaths)]
			}
			return builder.Add(keys, order, batch.Columns[len(keyPaths)+len(orderPaths):])
		}
	}))
	if err != nil {
		return nil, err
	}
	return builder, scan.PrefixFileName(l.name, builder.Finish())
}
