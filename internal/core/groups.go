package core

import (
	"runtime"
	"sync"
)

// Groups keeps one [Counts] for each group of rows. Groups are numbered from 0, without large gaps.
// Any number of goroutines may add rows, each through its own [Writer].
type Groups struct {
	storage  Storage
	keepsLog bool

	mu            sync.Mutex
	shards        []*groupShard
	reservedCount int // the groups whose counts have been charged to the budget
	log           rowLog
	isLogged      []bool // by id
}

// groupShard holds consecutive groups under one lock.
type groupShard struct {
	sync.Mutex
	groups [groupsPerShard]*Counts
}

const (
	shardShift     = 8
	groupsPerShard = 1 << shardShift
)

func (s *groupShard) ensureCounts(id int, storage Storage) *Counts {
	if s.groups[id%groupsPerShard] == nil {
		s.groups[id%groupsPerShard] = storage.NewCounts()
	}
	return s.groups[id%groupsPerShard]
}

// NewGroups returns empty groups whose counts use this storage.
func (s Storage) NewGroups() *Groups { return &Groups{storage: s, log: rowLog{budget: s.Budget}} }

// NewLoggedGroups is [Storage.NewGroups] for more groups than fit the cache or the budget. Some of their
// rows may stay in a log, which can spill, and which [Groups.Counts] omits. Once the writers are closed,
// call [Groups.PartitionLog], and read each partition with [Groups.VisitLog].
func (s Storage) NewLoggedGroups() *Groups {
	g := s.NewGroups()
	g.keepsLog = true
	return g
}

// Len is an upper bound on the group ids.
func (g *Groups) Len() int { return max(len(g.shards)*groupsPerShard, len(g.isLogged)) }

// Counts returns a group's counts, once the writers are closed. It is nil if no row was in the group.
func (g *Groups) Counts(id int) *Counts {
	if id>>shardShift >= len(g.shards) {
		return nil
	}
	return g.shards[id>>shardShift].groups[id%groupsPerShard]
}

// Has reports whether a group has any row, in its counts or in the log.
func (g *Groups) Has(id int) bool {
	return g.Counts(id) != nil || id < len(g.isLogged) && g.isLogged[id]
}

// MoveCounts adds one group's counts to another's, and empties the first.
func (g *Groups) MoveCounts(targetID, sourceID int) error {
	if g.Counts(sourceID) == nil {
		return nil
	}
	return g.ensureShards(targetID)[targetID>>shardShift].ensureCounts(targetID, g.storage).MoveFrom(g.Counts(sourceID))
}

func (g *Groups) ensureShards(id int) []*groupShard {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id>>shardShift >= len(g.shards) {
		g.shards = append(g.shards, new(groupShard))
	}
	return g.shards
}

// reserveCounts reports whether the budget has room for the counts of so many groups.
func (g *Groups) reserveCounts(groupCount int, isWeighted bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	countCopies := func(groupCount int) int { return groupCount + min(groupCount, groupsPerShard)*runtime.GOMAXPROCS(0) }
	addedCount := countCopies(groupCount) - countCopies(g.reservedCount)
	if addedCount > 0 && g.keepsLog && !g.storage.Budget.Reserve(addedCount*g.storage.GetStateSize(isWeighted), OptionalFraction) {
		return false
	}
	g.reservedCount = max(g.reservedCount, groupCount)
	return true
}

// PartitionIndexBits is the width of a group's index within its partition.
const PartitionIndexBits = 12

// MaxPartitionCount keeps a partition, an index and a label within 31 bits.
const MaxPartitionCount = 1 << (30 - PartitionIndexBits)

// GetLogLength returns the number of rows in the log.
func (g *Groups) GetLogLength() int { return g.log.rowCount }

// PartitionLog assigns each group id to partition<<PartitionIndexBits | index. Groups with one target are merged.
func (g *Groups) PartitionLog(targets []int32, partitionCount, threads int) error {
	return g.log.partition(targets, PartitionIndexBits, partitionCount, threads)
}

// GetPartitionLength returns the number of rows in one partition of the log.
func (g *Groups) GetPartitionLength(partition int) (length int) {
	for _, chunk := range g.log.chunks {
		start, end := chunk.getSegment(partition)
		length += end - start
	}
	return length
}

// VisitLog adds each row of a partition to the counts that getCounts returns for its group's index.
func (g *Groups) VisitLog(partition int, getCounts func(index int) *Counts) error {
	return g.log.visitPartition(partition, PartitionIndexBits, func(index int, rows *Rows) error { return getCounts(index).add(rows) })
}
