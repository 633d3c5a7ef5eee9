package core

import (
	"errors"
	"math"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// Writer adds one goroutine's rows. It buffers rows in a log, so that each group receives them in batches.
type Writer struct {
	groups *Groups
	// The first shard is local to the writer, to avoid lock contention. Later shards are shared, so that
	// memory does not grow with the number of groups times the number of writers.
	localShard groupShard
	shards     []*groupShard
	groupCount int
	// countsFit is true if the budget has room for the counts of groupCount groups.
	countsFit bool
	dense     *denseBins
	logs      [SideCount]rowLog
	isLogged  []bool
}

// minLoggedGroupCount is the group count from which a long log is faster. Tests lower it.
var minLoggedGroupCount = 512

// NewWriter returns a writer for one goroutine.
func (g *Groups) NewWriter() *Writer {
	w := &Writer{groups: g}
	for side := range w.logs {
		w.logs[side].budget = g.storage.Budget
	}
	return w
}

// lockShard locks and returns the shard in which this writer counts a group.
func (w *Writer) lockShard(id int) *groupShard {
	s := &w.localShard
	if id >= groupsPerShard {
		if id>>shardShift >= len(w.shards) {
			w.shards = w.groups.ensureShards(id)
		}
		s = w.shards[id>>shardShift]
	}
	s.Lock()
	return s
}

// AddSkipped records rows of a group that were skipped.
func (w *Writer) AddSkipped(id int, rows int64) {
	s := w.lockShard(id)
	defer s.Unlock()
	s.ensureCounts(id, w.groups.storage).AddSkipped(rows)
}

// MarkUnlabeledUnknown records that a group has unlabeled rows whose scores are unknown.
func (w *Writer) MarkUnlabeledUnknown(id int) {
	s := w.lockShard(id)
	defer s.Unlock()
	s.ensureCounts(id, w.groups.storage).AddOuterUnlabeled(math.NaN(), math.NaN())
}

// Add counts each row in the group of its id. Nil ids put every row in group 0.
func (w *Writer) Add(ids []int32, rows Rows) error {
	if err := rows.Validate(); err != nil || len(rows.Labels) == 0 {
		return err
	}
	if ids == nil {
		return w.addToGroup(0, &rows)
	}
	maxGroupID := kernel.FindMaxCode(ids)
	if len(ids) != len(rows.Labels) || maxGroupID > math.MaxInt32/2 {
		return errors.New("each row needs one group id, from 0 to 2^30")
	}
	if int(maxGroupID) >= w.groupCount {
		w.groupCount = int(maxGroupID) + 1
		w.countsFit = w.groups.reserveCounts(w.groupCount, rows.Weights != nil)
	}
	if w.countsFit && w.canCountDensely(&rows) {
		w.addDensely(ids, &rows)
		return nil
	}
	log := &w.logs[rows.Side]
	if w.countsFit && log.rowCount+len(ids) > w.getMaxLogLength() {
		if err := log.drain(w.groupCount, w.addToGroup); err != nil {
			return err
		}
	}
	w.isLogged = append(w.isLogged, make([]bool, w.groupCount-len(w.isLogged))...)
	return log.append(ids, &rows, w.isLogged)
}

// getMaxLogLength returns the length at which the groups' counts are smaller than the log, or as fast.
func (w *Writer) getMaxLogLength() int {
	switch grid := w.groups.storage.Grid; {
	case w.groupCount < minLoggedGroupCount:
		return max(128*w.groupCount, 1<<15)
	case grid != nil:
		return w.groupCount * max(grid.getSlotCount()/2, 16)
	}
	return max(2048*w.groupCount, 64*maxChunkLength)
}

func (w *Writer) addToGroup(id int, rows *Rows) error {
	s := w.lockShard(id)
	defer s.Unlock()
	return s.ensureCounts(id, w.groups.storage).add(rows)
}

// Close flushes the writer's buffered rows.
func (w *Writer) Close() (err error) {
	g := w.groups
	w.flushDenseBins()
	if g.keepsLog && (!w.countsFit || w.groupCount >= minLoggedGroupCount) {
		g.adoptLog(w)
	} else {
		for side := range w.logs {
			err = errors.Join(err, w.logs[side].drain(w.groupCount, w.addToGroup))
			w.logs[side].release()
		}
	}
	first := g.ensureShards(0)[0]
	first.Lock()
	defer first.Unlock()
	for id, local := range w.localShard.groups {
		if local != nil && err == nil {
			err = first.ensureCounts(id, g.storage).MoveFrom(local)
		}
	}
	*w = *g.NewWriter()
	return err
}

func (g *Groups) adoptLog(w *Writer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, log := range w.logs {
		if log.rowCount == 0 {
			log.release()
		}
		g.log.chunks = append(g.log.chunks, log.chunks...)
		g.log.rowCount += log.rowCount
	}
	g.isLogged = append(g.isLogged, make([]bool, max(0, len(w.isLogged)-len(g.isLogged)))...)
	for id, isLogged := range w.isLogged {
		g.isLogged[id] = g.isLogged[id] || isLogged
	}
}
