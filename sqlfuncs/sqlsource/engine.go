package sqlsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/eval/query"
)

// Engine implements [predicate.Engine] with one DuckDB, which it opens on first use.
type Engine struct {
	ctx          context.Context
	getSession   func() (*Session, error)
	session      *Session
	rowIndexType *sqlType
	freezeClock  func() error

	// evaluators has a function that prepares each statement once, by its description.
	evaluators  sync.Map
	streams     sync.Map // by id
	streamCount atomic.Int32
}

// NewEngine returns an engine, which the caller closes. ctx interrupts its queries.
func NewEngine(ctx context.Context, options Options) *Engine {
	e := &Engine{ctx: ctx}
	e.getSession = sync.OnceValues(func() (*Session, error) {
		err := e.openSession(options)
		return e.session, err
	})
	e.freezeClock = sync.OnceValue(e.defineClockMacros)
	return e
}

var clockPattern = regexp.MustCompile(`(?i)\b(now|today|ago|\w*current_\w+|transaction_timestamp|localtime\w*)\b`)

// defineClockMacros gives all streams one time. Each has a transaction of its own.
func (e *Engine) defineClockMacros() error {
	return e.session.Run(e.ctx, fmt.Sprintf(`CREATE MACRO now() AS TIMESTAMPTZ '%s';
		CREATE MACRO get_current_timestamp() AS now();
		CREATE MACRO transaction_timestamp() AS now();
		CREATE MACRO current_localtimestamp() AS now()::TIMESTAMP;
		CREATE MACRO current_localtime() AS now()::TIMESTAMP::TIME;
		CREATE MACRO ago(length) AS now() - length::INTERVAL;
		CREATE MACRO get_current_time() AS now()::TIMETZ;
		CREATE MACRO current_date() AS now()::DATE;
		CREATE MACRO today() AS now()::DATE`, time.Now().UTC().Format("2006-01-02 15:04:05.000000Z")), nil)
}

func (e *Engine) openSession(options Options) error {
	limit, err := options.Request.GetMemoryLimit()
	if err != nil {
		return err
	}
	options.Request = options.Request.Without(query.TableVersionOption.Option) // it selects the input, and not a subquery's table
	e.session, err = openSession("", options, map[string]string{
		// Each stream runs on its caller's core. Its rows must be scanned once, as the probe side of any join.
		"threads":                      "1",
		"disabled_optimizers":          "join_order,build_side_probe_side,window_self_join",
		"autoinstall_known_extensions": "false",
		"memory_limit":                 fmt.Sprint(limit/2, "B"),
		"temp_directory":               "", // DuckDB's files would outlive a killed process
	})
	if err != nil {
		return err
	}
	e.rowIndexType = e.session.reader.importer.getType(arrow.PrimitiveTypes.Int32)
	return nil
}

// Close closes DuckDB. It rejects an output that a subquery has read.
func (e *Engine) Close() error {
	if e.session == nil {
		return nil
	}
	for _, s := range e.streams.Range {
		s.(*stream).close()
	}
	defer e.session.Close()
	return e.session.CheckOutputs()
}

// connect returns a new connection that can run sql.
func (e *Engine) connect(sql string) (*Connection, error) {
	session, err := e.getSession()
	if err == nil && clockPattern.MatchString(sql) {
		err = e.freezeClock()
	}
	if err != nil {
		return nil, err
	}
	c, err := session.db.connect(session.variables)
	if err != nil || !predicate.MayReadTables(sql) {
		return c, err
	} else if err := session.prepareConnection(c, sql); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// EvaluateConstant implements [predicate.Engine].
func (e *Engine) EvaluateConstant(expression string) (sqlType, text string, err error) {
	c, err := e.connect(expression)
	if err != nil {
		return "", "", err
	}
	defer c.close()
	sql := fmt.Sprintf("SELECT unnest([typeof(x), x::VARCHAR]) FROM (SELECT (%s) AS x) WHERE x IS NOT NULL", expression)
	values, err := c.listStrings(e.ctx, sql)
	if len(values) != 2 {
		return "", "", cmp.Or(err, errors.New("the expression is not one value"))
	}
	return values[0], values[1], err
}

// Prepare implements [predicate.Engine].
func (e *Engine) Prepare(statement predicate.Statement) (predicate.Evaluator, error) {
	prepare, _ := e.evaluators.LoadOrStore(fmt.Sprintf("%q %d %q", statement.SQL, statement.Kind, statement.Inputs),
		sync.OnceValues(func() (*evaluator, error) { return e.newEvaluator(statement) }))
	return prepare.(func() (*evaluator, error))()
}
