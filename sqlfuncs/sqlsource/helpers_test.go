package sqlsource

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/testkit"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("TZ", "Asia/Tokyo") // it must have no effect
	m.Run()
}

func openTestSession(t *testing.T, options Options) *Session {
	session, err := Open("", options)
	testkit.RequireNoError(t, err)
	t.Cleanup(session.Close)
	testkit.RequireNoError(t, session.Run(t.Context(), "SET GLOBAL autoinstall_known_extensions = false", nil))
	testkit.RequireNoError(t, session.DefineFunctions(""))
	return session
}

// readColumns returns each selected row's values, joined by spaces. They are in file order if threads is 1.
func readColumns(t *testing.T, engine *Engine, path string, request query.Request, names ...string) (rows []string, err error) {
	files, err := arrowio.Find(path)
	testkit.RequireNoError(t, err)
	files.Threads = request.Get(query.ThreadsOption)
	if err := files.Configure(arrowio.Settings{Request: request}, engine); err != nil {
		return nil, err
	}
	var spec scan.Spec
	for _, name := range names {
		spec.Columns = append(spec.Columns, scan.Column{Name: name, Role: scan.TextRole})
	}
	var mu sync.Mutex
	sink := func(batch *scan.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for index, column := range batch.Columns {
			if batch.Columns[index], err = scan.DecodeDictionary(column); err != nil {
				return err
			}
		}
		for row := range batch.Len {
			values := make([]string, len(names))
			for index, column := range batch.Columns {
				values[index] = "NULL"
				if !scan.IsNull(column, row) {
					values[index] = encode.FormatValue(column, row)
				}
			}
			rows = append(rows, strings.Join(values, " "))
		}
		return nil
	}
	for err = scan.ErrRetry; errors.Is(err, scan.ErrRetry); {
		rows = nil
		err = files.Scan(t.Context(), spec, func() scan.Sink { return sink })
	}
	return rows, err
}
