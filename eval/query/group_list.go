package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thresher-sql/thresher/internal/core"
	"github.com/thresher-sql/thresher/internal/parallel"
)

// GroupCounts holds the counts of one group, for one class.
type GroupCounts struct {
	// Index is the position in the [GroupList].
	Index  int
	Counts *core.Counts
	// Folds are the same rows, partitioned by the fold_by column.
	Folds []*core.Counts
	// FoldCodes are the folds' values of that column.
	FoldCodes []int32
	// Codes are the values of the table's key columns.
	Codes []int32
	// Below and Above are the class totals outside Counts, if that is one score range of a larger input.
	Below, Above   core.Totals
	partialResults []PartialResult
}

// GroupList is the groups in ascending order, with one entry for each class of each group. Their counts
// are built one partition at a time, so that they need not fit in memory together.
type GroupList struct {
	Len int
	// entryCounts estimates the cost of each partition. It is nil if there is only one.
	entryCounts []int
	// visitPartition passes groups that are valid during the call.
	visitPartition func(partition int, visit func([]GroupCounts) error) error
}

// NewGroupList returns a list of counts that are in memory.
func NewGroupList(groups ...GroupCounts) *GroupList {
	for index := range groups {
		groups[index].Index = index
	}
	return &GroupList{Len: len(groups), visitPartition: func(_ int, visit func([]GroupCounts) error) error { return visit(groups) }}
}

// Visit passes each group to visit. With a threads of 1 they come in order. A group is valid during the call.
func (l *GroupList) Visit(threads int, visit func(*GroupCounts) error) error {
	innerThreads := threads
	if l.entryCounts != nil {
		innerThreads = 1
	}
	return parallel.RunTasks(threads, max(1, len(l.entryCounts)), func(_, partition int) error {
		return l.visitPartition(partition, func(groups []GroupCounts) error {
			return parallel.RunTasks(innerThreads, len(groups), func(_, i int) error { return visit(&groups[i]) })
		})
	})
}

// groupIndex orders the ids of an aggregator's groups. A slot is one distinct tuple of all keys, and a
// result group is the consecutive slots that differ only in their fold.
type groupIndex struct {
	slotIDs     []int32
	slotCodes   []int32 // getKeyCount for each slot
	groupStarts []int32 // the first slot of each result group, and then the slot count
	// partitionStarts has the first result group of each partition, and then their count.
	partitionStarts []int
}

func (a *Aggregator) getSlotCodes(slot int) []int32 {
	return a.slotCodes[slot*a.getKeyCount():][:a.getKeyCount()]
}

func (a *Aggregator) getResultWidth() int {
	if a.layout.FoldBy != "" {
		return a.getKeyCount() - 1
	}
	return a.getKeyCount()
}

// GetGroupCodes returns the key codes of an entry of [Aggregator.Groups].
func (a *Aggregator) GetGroupCodes(index int) []int32 {
	width := a.getResultWidth()
	codes := a.getSlotCodes(int(a.groupStarts[index/len(a.classes)]))[:width:width]
	if a.layout.Classes != nil {
		return append(codes, int32(index%len(a.classes)+1))
	}
	return codes
}

// sortIDs returns the ids that have rows in the order of their keys, and all ids' key codes.
func (a *Aggregator) sortIDs() (ids, codes []int32) {
	keyCount := a.getKeyCount()
	codes = make([]int32, a.classes[0].Len()*keyCount)
	for id := range a.classes[0].Len() {
		if !a.classes[0].Has(id) {
			continue
		}
		ids = append(ids, int32(id))
		prefix := int32(id)
		for key := keyCount - 1; key >= 0; key-- {
			code := prefix
			if key > 0 {
				code = a.tuples[key-1].pairs[prefix][1]
				prefix = a.tuples[key-1].pairs[prefix][0]
			}
			if key < len(a.Keys) {
				code = a.Keys[key].getCanonicalCode(code)
			}
			codes[id*keyCount+key] = code
		}
	}
	// A stable counting sort for each key, from the last.
	for key, dictionary := range slices.Backward(append(slices.Clone(a.Keys), a.Labels, a.Labels)[:keyCount]) {
		ranks := dictionary.computeRanks()
		starts := make([]int32, len(ranks)+2)
		for _, id := range ids {
			starts[ranks[codes[int(id)*keyCount+key]]+1]++
		}
		for rank := 1; rank < len(starts); rank++ {
			starts[rank] += starts[rank-1]
		}
		for _, id := range slices.Clone(ids) {
			start := &starts[ranks[codes[int(id)*keyCount+key]]]
			ids[*start] = id
			*start++
		}
	}
	return ids, codes
}

// buildIndex merges the groups whose keys are equal after [Dictionary.RenameValue], and returns each id's slot.
func (a *Aggregator) buildIndex() (slotByID []int32, err error) {
	ids, codes := a.sortIDs()
	slotByID = make([]int32, a.classes[0].Len())
	var previous []int32
	for i, id := range ids {
		current := codes[int(id)*a.getKeyCount():][:a.getKeyCount()]
		if i == 0 || !slices.Equal(current[:a.getResultWidth()], previous[:a.getResultWidth()]) {
			a.groupStarts = append(a.groupStarts, int32(len(a.slotIDs)))
		}
		if i == 0 || !slices.Equal(current, previous) {
			a.slotIDs = append(a.slotIDs, id)
			a.slotCodes = append(a.slotCodes, current...)
		}
		slot := len(a.slotIDs) - 1
		slotByID[id] = int32(slot)
		previous = current
		if slot-int(a.groupStarts[len(a.groupStarts)-1]) >= core.MaxFolds {
			return nil, ErrTooManyFolds
		}
		for class := 0; class < len(a.classes) && a.slotIDs[slot] != id; class++ {
			err = errors.Join(err, a.classes[class].MoveCounts(int(a.slotIDs[slot]), int(id)))
		}
	}
	a.groupStarts = append(a.groupStarts, int32(len(a.slotIDs)))
	return slotByID, err
}

// getPartitionLength returns the number of slots whose rows and bins fit the cache.
func (a *Aggregator) getPartitionLength() int {
	const targetRowCount, targetPartitionCount, maxBinCount = 32 << 10, 1024, 64 << 10
	length := max(targetRowCount*len(a.slotIDs)/(a.classes[0].GetLogLength()+1), len(a.slotIDs)/targetPartitionCount)
	if a.storage.Grid != nil {
		length = min(length, maxBinCount/len(a.storage.Grid.GetThresholds())/len(a.classes))
	}
	return max(1, min(length, 1<<core.PartitionIndexBits-core.MaxFolds))
}

func (a *Aggregator) buildGroups() error {
	slotByID, err := a.buildIndex()
	if err != nil {
		return err
	}
	groupCount := len(a.groupStarts) - 1
	a.Groups = &GroupList{Len: groupCount * len(a.classes), visitPartition: a.visitPartition}
	a.partitionStarts = []int{0, groupCount}
	if !slices.ContainsFunc(a.classes, func(groups *core.Groups) bool { return groups.GetLogLength() > 0 }) {
		if a.layout.FoldBy == "" {
			return nil
		}
		// Merging the folds takes a sort, which every result would repeat.
		groups, _, err := a.loadPartition(0)
		a.Groups = NewGroupList(groups...)
		return err
	}
	a.partitionStarts = nil
	targetBySlot := make([]int32, len(a.slotIDs))
	length := a.getPartitionLength()
	firstSlot := -length
	for group, start := range a.groupStarts[:groupCount] {
		if int(start)-firstSlot >= length {
			firstSlot = int(start)
			a.partitionStarts = append(a.partitionStarts, group)
		}
		for slot := int(start); slot < int(a.groupStarts[group+1]); slot++ {
			targetBySlot[slot] = int32((len(a.partitionStarts)-1)<<core.PartitionIndexBits | (slot - firstSlot))
		}
	}
	if len(a.partitionStarts) > core.MaxPartitionCount {
		return fmt.Errorf("%d groups at this many thresholds give over 8 billion rows: use fewer groups or thresholds", groupCount)
	}
	for id, slot := range slotByID {
		slotByID[id] = targetBySlot[slot]
	}
	a.Groups.entryCounts = make([]int, len(a.partitionStarts))
	a.partitionStarts = append(a.partitionStarts, groupCount)
	for _, groups := range a.classes {
		if err := groups.PartitionLog(slotByID, len(a.Groups.entryCounts), a.plans[0].options.Threads); err != nil {
			return err
		}
		for partition := range a.Groups.entryCounts {
			a.Groups.entryCounts[partition] += groups.GetPartitionLength(partition)
			for _, id := range a.listPartitionIDs(partition) {
				if counts := groups.Counts(int(id)); counts != nil {
					a.Groups.entryCounts[partition] += counts.GetEntryCount()
				}
			}
		}
	}
	return nil
}

func (a *Aggregator) listPartitionIDs(partition int) []int32 {
	return a.slotIDs[a.groupStarts[a.partitionStarts[partition]]:a.groupStarts[a.partitionStarts[partition+1]]]
}

func (a *Aggregator) visitPartition(partition int, visit func([]GroupCounts) error) error {
	groups, temporaries, err := a.loadPartition(partition)
	if err == nil {
		err = visit(groups)
	}
	for _, counts := range temporaries {
		counts.Reset()
	}
	return err
}

// loadSlots returns the counts of a partition's slots. It appends those that it has built to temporaries.
func (a *Aggregator) loadSlots(groups *core.Groups, partition int, temporaries *[]*core.Counts) ([]*core.Counts, error) {
	ids := a.listPartitionIDs(partition)
	slots := make([]*core.Counts, len(ids))
	storage := a.storage
	if a.Groups.entryCounts != nil && a.Groups.entryCounts[partition] <= maxSmallEntryCount {
		storage.Budget = nil // spilling so few rows would free nothing
	}
	err := groups.VisitLog(partition, func(index int) *core.Counts {
		if slots[index] == nil {
			slots[index] = storage.NewCounts()
			*temporaries = append(*temporaries, slots[index])
		}
		return slots[index]
	})
	for index, id := range ids {
		switch resident := groups.Counts(int(id)); {
		case slots[index] == nil && resident == nil:
			slots[index] = storage.NewCounts()
		case slots[index] == nil:
			slots[index] = resident
		case resident != nil && err == nil:
			err = slots[index].Merge(resident)
		}
	}
	return slots, err
}

func (a *Aggregator) loadPartition(partition int) (loaded []GroupCounts, temporaries []*core.Counts, err error) {
	firstGroup := a.partitionStarts[partition]
	loaded = make([]GroupCounts, (a.partitionStarts[partition+1]-firstGroup)*len(a.classes))
	for class, groups := range a.classes {
		slots, err := a.loadSlots(groups, partition, &temporaries)
		for i := class; i < len(loaded) && err == nil; i += len(a.classes) {
			index := firstGroup*len(a.classes) + i
			foldCount := int(a.groupStarts[index/len(a.classes)+1] - a.groupStarts[index/len(a.classes)])
			loaded[i] = GroupCounts{Index: index, Counts: slots[0], Codes: a.GetGroupCodes(index)}
			if a.layout.FoldBy != "" {
				err = loaded[i].CombineFolds(slots[:foldCount])
				for fold := range foldCount {
					codes := a.getSlotCodes(int(a.groupStarts[index/len(a.classes)]) + fold)
					loaded[i].FoldCodes = append(loaded[i].FoldCodes, codes[len(a.layout.By)])
				}
			}
			slots = slots[foldCount:]
		}
		if err != nil {
			return nil, temporaries, err
		}
	}
	return loaded, temporaries, nil
}
