package arrowio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/arrowio/textread"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// Scan implements [scan.Source].
func (f *Files) Scan(ctx context.Context, spec scan.Spec, newSink func() scan.Sink) error {
	return f.VisitBlocks(ctx, spec, visitBatches(newSink))
}

func visitBatches(newSink func() scan.Sink) func() BlockVisitor {
	return func() BlockVisitor {
		sink := newSink()
		return func(projection *scan.Projection, block *scan.Block) error {
			batch, err := projection.ReadBatch(block)
			if err != nil {
				return err
			}
			return sink(batch)
		}
	}
}

// BlockVisitor receives a block whose first paths are a projection's.
type BlockVisitor func(projection *scan.Projection, block *scan.Block) error

// VisitBlocks creates one visitor for each goroutine.
func (f *Files) VisitBlocks(ctx context.Context, spec scan.Spec, newVisitor func() BlockVisitor) error {
	if err := f.checkSubscripts(spec.Columns); err != nil {
		return err
	}
	in, err := f.openInput(ctx, spec)
	defer in.close()
	if err != nil {
		return err
	}
	s := in.newScanner(spec)
	s.filter = f.filter
	s.definitions = f.definitions
	s.labels = in.labels
	s.progress = f.Progress
	err = s.run(newVisitor)
	if isTypeWidened(err) && f.CanRescan() {
		return fmt.Errorf("%w: %w", scan.ErrRetry, err)
	} else if err != nil {
		return err
	}
	return s.reportMatches()
}

// CanRescan reports whether neither the files nor their labels are pipes.
func (f *Files) CanRescan() bool {
	return f.CanReopen() && (f.labelFiles == nil || f.labelFiles.CanReopen())
}

// scanner is the state that the goroutines of one scan share.
type scanner struct {
	*input
	spec scan.Spec
	// The stages, any of which may be nil.
	filter      *predicate.Filter
	definitions []*predicate.Definition
	labels      *labelSource
	// visitSchema, if set, receives each file's columns, and no rows are read.
	visitSchema func(fileIndex int, schema *arrow.Schema, partitionNames []string)
	threadCount int
	progress    func(doneBytes, totalBytes int64)

	totalBytes int64
	doneBytes  atomic.Int64
	emptyCount atomic.Int64
	// started is closed once the first file's schema has reached a sink.
	started chan struct{}
	start   func()
	// idleBuffers has the unused buffers of a remote scan.
	idleBuffers chan *scanBuffers
	plans       planCache
	matches     joinProgress

	mu              sync.Mutex
	failure         error
	failurePosition [2]int // file and task
}

func (in *input) newScanner(spec scan.Spec) *scanner {
	s := &scanner{input: in, spec: spec, threadCount: in.Threads, started: make(chan struct{})}
	s.start = sync.OnceFunc(func() { close(s.started) })
	return s
}

// run has each goroutine open files of its own while there are any, and then help with the tasks of
// those that are still open.
func (s *scanner) run(newVisitor func() BlockVisitor) error {
	defer s.matches.close()
	matches, err := s.pruneTableFiles()
	if err != nil {
		return err
	}
	files := make([]fileScan, len(matches))
	for index, file := range matches {
		s.totalBytes += file.Info.Size()
		files[index].File = file
		files[index].index = index
	}
	bufferSets := make([]*scanBuffers, parallel.GetWorkerCount(s.threadCount, math.MaxInt))
	for index := range bufferSets {
		bufferSets[index] = newScanBuffers(newVisitor)
	}
	var startedCount, claimedCount atomic.Int64
	err = parallel.RunAll(s.shareBuffers(bufferSets, matches), func() {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may shrink
		w := &scanWorker{scanner: s}
		w.scratch.Scheduler = w
		if s.idleBuffers == nil {
			w.buffers = bufferSets[startedCount.Add(1)-1]
		}
		for index := claimedCount.Add(1) - 1; index < int64(len(files)); index = claimedCount.Add(1) - 1 {
			w.scanFile(&files[index])
		}
		for index := range files {
			w.scanFile(&files[index])
		}
	})
	if s.emptyCount.Load() == int64(len(files)) {
		return scan.PrefixFileName(files[0].GetDisplayName(), textread.ErrEmpty)
	} else if err := cmp.Or(err, context.Cause(s.ctx), s.failure); err != nil {
		return err
	}
	return s.joinSpilledRows(bufferSets)
}

// shareBuffers returns the number of goroutines, which in a remote scan exceeds that of the cores.
func (s *scanner) shareBuffers(bufferSets []*scanBuffers, files []storage.File) (workerCount int) {
	index := slices.IndexFunc(files, isObject)
	if index < 0 {
		return len(bufferSets)
	}
	s.idleBuffers = make(chan *scanBuffers, len(bufferSets))
	for _, idle := range bufferSets {
		s.idleBuffers <- idle
	}
	switch {
	case s.threadCount == 1: // one thread keeps the order of rows
		return 1
	case s.isParquet(files[index]):
		return max(len(bufferSets), remoteParquetWorkerCount)
	}
	return max(len(bufferSets), remoteStreamWorkerCount)
}

// recordFailure keeps the earliest failure by file and task, so that the message does not depend on timing.
func (s *scanner) recordFailure(file *fileScan, taskIndex int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	position := [2]int{file.index, taskIndex}
	if s.failure == nil || slices.Compare(position[:], s.failurePosition[:]) < 0 {
		s.failure = prefixFileName(file.GetDisplayName(), err)
		s.failurePosition = position
	}
}

// otherFileError is an error that names a file other than the one being read.
type otherFileError struct{ error }

func (e otherFileError) Unwrap() error { return e.error }

func prefixFileName(name string, err error) error {
	if errors.As(err, new(otherFileError)) {
		return err
	}
	return scan.PrefixFileName(name, err)
}

func (s *scanner) isStopped(file *fileScan) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ctx.Err() != nil || s.failure != nil && s.failurePosition[0] <= file.index
}

// fileScan is the progress through one file.
type fileScan struct {
	storage.File
	index int

	mu                     sync.Mutex
	plan                   *filePlan // nil unless the file is open
	taskCount, workerCount int
	isExhausted            bool
}

type scanWorker struct {
	*scanner
	buffers *scanBuffers
	scratch scan.Scratch
	file    *fileScan
	// The previous file's, which most files share.
	lastSchema    *schemaPlan
	lastDirectory *partitionDirectory
}

func (w *scanWorker) scanFile(file *fileScan) {
	w.file = file
	for {
		task, taskIndex := w.acquireTask(file)
		w.releaseBuffers()
		if file.index == 0 {
			w.start()
		}
		if task != nil {
			<-w.started
			err := runRecovered(func() error {
				return task(&w.scratch, func(block *scan.Block) error { return w.deliverBlock(file, taskIndex, block) })
			})
			w.releaseBuffers()
			if err != nil {
				w.recordFailure(file, taskIndex, err)
			}
		}
		w.releaseFile(file)
		if task == nil {
			return
		}
	}
}

func runRecovered(run func() error) (err error) {
	defer parallel.RecoverPanic(&err)
	return run()
}

// acquireTask returns the file's next task, or nil. The caller must release the file either way.
func (w *scanWorker) acquireTask(file *fileScan) (task scan.Task, taskIndex int) {
	file.mu.Lock()
	defer file.mu.Unlock()
	file.workerCount++
	file.taskCount++
	if !file.isExhausted && !w.isStopped(file) {
		err := runRecovered(func() (err error) {
			if file.plan == nil {
				err = w.planFile(file)
			}
			if err == nil && file.plan != nil && file.plan.getNextTask != nil {
				task, err = file.plan.getNextTask(&w.scratch)
			}
			return err
		})
		if errors.Is(err, textread.ErrEmpty) { // writers leave empty part files
			w.emptyCount.Add(1)
		} else if err != nil {
			w.recordFailure(file, file.taskCount, err)
		}
	}
	file.isExhausted = task == nil
	return task, file.taskCount
}

// releaseFile closes the file after its last task. A change during the scan explains any other error.
func (w *scanWorker) releaseFile(file *fileScan) {
	file.mu.Lock()
	defer file.mu.Unlock()
	file.workerCount--
	if file.workerCount > 0 || !file.isExhausted || file.plan == nil {
		return
	}
	if err := file.plan.reader.handle.CheckUnchanged(); err != nil {
		w.recordFailure(file, 0, err)
	}
	file.plan.reader.Close()
	file.plan = nil
}
