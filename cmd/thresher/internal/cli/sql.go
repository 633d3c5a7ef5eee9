package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/peterh/liner"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/spill"
	"github.com/thresher-sql/thresher/sqlfuncs"
	"github.com/thresher-sql/thresher/sqlfuncs/sqlsource"
)

type shell struct {
	output
	request   query.Request
	database  string
	variables map[string]string
	session   *sqlsource.Session
}

func newSQLCommand() *cobra.Command {
	s := &shell{request: query.Request{}}
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Run SQL on DuckDB, with Thresher's functions",
		Long: `Run SQL on DuckDB, with Thresher's functions. With no query, it runs a script from standard
input, or opens a prompt in a terminal. FROM thresher.functions() lists the functions.`,
		Example: formatExamples(
			`sql "FROM threshold_sweep([0.9, 0.2, 0.6], [true, false, true])"`,
			`sql "SELECT model, roc_auc(score, label) FROM 'preds/*.parquet' GROUP BY model"`,
			`sql --db warehouse.duckdb < script.sql`),
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, arguments []string) error { return s.start(arguments) },
	}
	addStringFlag(command, &s.database, "db", "", "file", "DuckDB database file (default: in memory)")
	s.variables = addVariablesFlag(command)
	s.addFlags(command)
	options := slices.DeleteFunc(query.ListOptions("", 0), func(option *query.Option) bool {
		return option.Scope != query.InputScope || slices.Contains(query.ListRowOptions(), option)
	})
	addOptionFlags(command, s.request, append(options, query.ThreadsOption.Option, query.MemoryLimitOption.Option), nil)
	return command
}

// applyLimits returns the statements that apply the limits to DuckDB, which shares the memory equally with the aggregates.
func (s *shell) applyLimits() (statements string, err error) {
	limit, err := spill.ParseMemoryLimit(s.request.Get(query.MemoryLimitOption))
	if err != nil {
		return "", err
	}
	if s.request.Has(query.MemoryLimitOption) {
		statements = fmt.Sprintf("SET memory_limit = '%dB';", limit/2)
		limit = max(limit/2, spill.MinMemoryLimit)
		err = os.Setenv(sqlfuncs.MemoryLimitVariable, fmt.Sprint(limit))
	}
	spill.TuneGarbageCollector(limit)
	if threadCount := s.request.Get(query.ThreadsOption); threadCount > 0 {
		statements += fmt.Sprintf("SET threads = %d;", threadCount)
		runtime.GOMAXPROCS(threadCount)
	}
	return statements, err
}

func (s *shell) start(arguments []string) error {
	settings, err := s.applyLimits()
	if err := cmp.Or(err, s.resolveFormat()); err != nil {
		return err
	}
	if s.path != "" && s.database != "" && storage.IsSameFile(s.path, s.database) {
		return storage.NewOverwriteError(s.path)
	}
	isInteractive := len(arguments) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
	script := strings.Join(arguments, "")
	if len(arguments) == 0 && !isInteractive {
		text, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		script = string(text)
	}
	s.session, err = sqlsource.Open(s.database,
		sqlsource.Options{Variables: s.variables, Outputs: listOutputPaths(s.path), Request: s.request})
	if err != nil {
		return err
	}
	defer func() {
		if !isInterrupted(err) { // the query may still be running
			s.session.Close()
		}
	}()
	usedFunctions := script
	if s.database != "" { // its views may use any
		usedFunctions = ""
	}
	err = cmp.Or(s.session.DefineFunctions(usedFunctions), s.session.Run(context.Background(), settings, nil))
	if err == nil && isInteractive {
		err = s.runPrompt()
	} else if err == nil {
		err = s.runScript(script)
	}
	return err
}

func isInterrupted(err error) bool { return errors.Is(err, errInterrupted) }

// runScript writes each query's rows. A file, or a format that holds one table, gets only the last statement's.
func (s *shell) runScript(script string) error {
	holdsOneTable := s.path != "" || s.isBinary()
	hasWritten := false
	err := runInterruptible(func(ctx context.Context) error {
		return s.session.Run(ctx, script, func(rows *sqlsource.Rows) error {
			if holdsOneTable && !rows.IsLast {
				return rows.Discard()
			}
			hasWritten = true
			return writeOutput(s.path, func(w io.Writer) error {
				err := s.writeTable(w, rows.Schema, func(encoder encode.Encoder) error {
					return rows.VisitRecords(func(record arrow.RecordBatch) error { return encode.WriteRecord(encoder, record) })
				})
				return cmp.Or(err, s.session.CheckOutputs())
			})
		})
	})
	if err == nil && holdsOneTable && !hasWritten {
		return errors.New("the script has no result to write: end the script with a query")
	}
	return err
}

// loadHistory returns a function that saves it.
func loadHistory(editor *liner.State) (save func()) {
	home, homeErr := os.UserHomeDir()
	path := filepath.Join(home, ".thresher_history")
	if homeErr != nil {
		return func() {}
	}
	// Queries can hold secrets, so the file is private, and keeps its mode when it is replaced.
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	defer file.Close()
	_, _ = editor.ReadHistory(file)
	return func() {
		_ = storage.WriteFile(path, func(w io.Writer) error {
			_, err := editor.WriteHistory(w)
			return err
		})
	}
}

func (s *shell) runPrompt() error {
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	saveHistory := loadHistory(editor)
	defer saveHistory()
	fmt.Println("End a statement with a semicolon. Ctrl-D exits.")
	for statement := ""; ; {
		prompt := "thresher> "
		if statement != "" {
			prompt = "       …> "
		}
		line, err := editor.Prompt(prompt)
		statement = strings.TrimSpace(statement + "\n" + line)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			statement = ""
		case errors.Is(err, io.EOF) || statement == ".quit" || statement == ".exit":
			return nil
		case err != nil:
			return err
		case strings.HasSuffix(statement, ";"):
			editor.AppendHistory(strings.ReplaceAll(statement, "\n", " "))
			if err := s.runScript(statement); err != nil {
				printDiagnostic(err.Error())
			}
			statement = ""
		}
	}
}
