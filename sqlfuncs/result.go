package sqlfuncs

import (
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// result is the rows of one group.
type result struct {
	call       *call
	plan       *query.Plan // the call's, with the group's costs and stored metrics
	isWeighted bool
	chunks     []*resultChunk
	// state holds the counts of a long result, whose chunks are computed again when they are read.
	state *state
}

type resultChunk struct {
	length int
	end    int64 // the index after its last row
	read   query.ChunkReader
	values atomic.Pointer[query.ResultChunk] // nil while evicted
}

// chunkCache evicts the oldest chunks of long results.
type chunkCache struct {
	mu    sync.Mutex
	queue []*resultChunk

	rowCount int
}

// maxCachedRows takes 20 MiB.
const maxCachedRows = 1 << 19

// maxShortLength is the length up to which a result is smaller than the means to compute it again.
const maxShortLength = 32

// maxChunkLength is the length above which a result is read in several chunks.
const maxChunkLength = 1 << 16

func (c *chunkCache) load(chunk *resultChunk) (*query.ResultChunk, error) {
	if values := chunk.values.Load(); values != nil {
		return values, nil
	}
	values := new(query.ResultChunk)
	for range query.CountMetrics {
		values.Values = append(values.Values, make([]float64, chunk.length))
	}
	if err := chunk.read(values); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.queue) > 0 && c.rowCount+values.Len() > maxCachedRows {
		c.queue[0].values.Store(nil)
		c.rowCount -= c.queue[0].length
		c.queue = c.queue[1:]
	}
	chunk.values.Store(values)
	c.queue = append(c.queue, chunk)

	c.rowCount += values.Len()
	return values, nil
}

// listStoredMetrics returns the columns of a streamed result from which the others are computed when DuckDB reads them.
func listStoredMetrics(plan *query.Plan, counts *core.Counts) core.Metrics {
	metrics := query.CountMetrics
	for _, metric := range plan.ListMetrics() {
		if counts.HasSides() && (metric == core.Cost || query.CountsUnlabeled(core.Metrics{metric})) {
			metrics = metrics.Union(metric)
		}
	}
	return metrics
}

// newResult computes a state's rows or, if they are many, only their number.
func newResult(s *state) (*result, error) {
	group, options, err := s.finish()
	if err != nil {
		return nil, err
	}
	plan := s.call.plan.WithCosts(options.Costs)
	if plan.GetKind().IsStreamed() {
		plan = plan.WithMetrics(listStoredMetrics(plan, group.Counts))
	}
	r := &result{call: s.call, plan: plan, isWeighted: group.Counts.IsWeighted()}
	length := group.Counts.GetEntryCount()
	if plan.GetGrid() != nil {
		length = len(plan.GetGrid().GetThresholds())
	}
	var mu sync.Mutex // reading counts changes them
	readers := []query.ChunkReader{func(chunk *query.ResultChunk) error {
		mu.Lock()
		defer mu.Unlock()
		values, err := plan.NewTable(query.NewGroupList(group), false).Collect()
		*chunk = *values
		return err
	}}
	if !plan.GetKind().IsStreamed() || length <= maxShortLength {
		values := new(query.ResultChunk)
		err := readers[0](values)
		referenceIndex := slices.Index(plan.ListMetrics(), core.ReferenceN)
		if err == nil && referenceIndex >= 0 && s.call.layout.By == nil && values.Values[referenceIndex][0] == 0 {
			err = query.ErrNoReference
		}
		r.chunks = []*resultChunk{{end: int64(values.Len())}}
		r.chunks[0].values.Store(values)
		return r, err
	}
	if length > maxChunkLength {
		readers, err = plan.ListChunkReaders(&group, options)
		if err != nil {
			return nil, err
		}
	}
	r.chunks = make([]*resultChunk, len(readers))
	buffers := make([]query.ResultChunk, parallel.GetWorkerCount(options.Threads, len(readers)))
	err = parallel.RunTasks(options.Threads, len(readers), func(worker, index int) error {
		err := readers[index](&buffers[worker])
		length := buffers[worker].Len()
		r.chunks[index] = &resultChunk{read: readers[index], length: length, end: int64(length)}
		return err
	})
	if err != nil {
		return nil, err
	}
	for index := 1; index < len(r.chunks); index++ {
		r.chunks[index].end += r.chunks[index-1].end
	}
	r.state = s
	s.referenceCount.Add(1)
	return r, nil
}

func (r *result) getRowCount() int64 {
	if len(r.chunks) == 0 {
		return 0
	}
	return r.chunks[len(r.chunks)-1].end
}

func countResultRows(arguments []Vector, rowCount int, out Vector) error {
	counts := out.GetValues[int64](rowCount)
	clear(counts)
	for row := range rowCount {
		if arguments[0].isNull(row) { // there were no input rows
			continue
		}
		r, err := findObject[*result](arguments[0].getID(row))
		if err != nil {
			return err
		}
		counts[row] = r.getRowCount()
	}
	return nil
}

// readResultValues takes a result, a row index and a column index. Each column is a call of its own, so
// DuckDB drops those that a query does not use.
func readResultValues(arguments []Vector, rowCount int, out Vector) error {
	ids := arguments[0].GetValues[uint64](rowCount)
	indexes := arguments[1].GetValues[int64](rowCount)
	values := out.GetValues[float64](rowCount)
	for row := 0; row < rowCount; {
		end := row + 1
		for end < rowCount && ids[end] == ids[row] && indexes[end] == indexes[end-1]+1 {
			end++
		}
		r, err := findObject[*result](ids[row])
		for err == nil && row < end {
			var count int
			count, err = r.readValues(values[row:end], indexes[row], int(arguments[2].GetValues[int32](rowCount)[row]))
			row += count
		}
		if err != nil {
			return err
		}
	}
	out.setNaNsToNull(rowCount)
	if out.id == TypeBigInt {
		integers := out.GetValues[int64](rowCount)
		for row, value := range values {
			integers[row] = int64(value)
		}
	}
	return nil
}

// readValues reads a column from a row up to the end of its chunk, and returns the number of values.
func (r *result) readValues(out []float64, row int64, column int) (int, error) {
	if column < 0 || column >= len(r.call.columns) || row < 0 {
		return 0, errInternalFunction
	}
	index := sort.Search(len(r.chunks), func(i int) bool { return r.chunks[i].end > row })
	if index == len(r.chunks) {
		out[0] = math.NaN()
		return 1, nil
	}
	chunk, err := r.call.scope.cache.load(r.chunks[index])
	if err != nil {
		return 0, err
	}
	start := chunk.Len() - int(r.chunks[index].end-row)
	end := min(start+len(out), chunk.Len())
	storedIndex := column
	if r.plan.GetKind().IsStreamed() {
		storedIndex = slices.Index(r.plan.ListMetrics(), r.call.plan.ListMetrics()[column])
	}
	if storedIndex >= 0 {
		return copy(out, chunk.Values[storedIndex][start:end]), nil
	}
	curve, err := core.NewCurve(r.plan.GetOptions(), r.isWeighted)
	if err != nil {
		return 0, err
	}
	for i, counts := range []*[]float64{&curve.Thresholds, &curve.TP, &curve.FP, &curve.TN, &curve.FN} {
		*counts = chunk.Values[i][start:end]
	}
	curve.FillValues(out, r.call.plan.ListMetrics()[column])
	return end - start, nil
}
