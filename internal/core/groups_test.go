package core

import (
	"math/rand/v2"
	"sync"
	"testing"
)

func TestGroupsMatchNaiveLoop(t *testing.T) {
	runOnEachTable(t, func(t *testing.T, rng *rand.Rand, data *naiveTable, options Options) {
		const groupCount, idStride = 4, 150
		storage := Storage{Budget: NewBudget([]int64{1, 1 << 30}[rng.IntN(2)], new(memorySpillFile))}
		if rng.IntN(3) == 0 {
			storage.Grid = must(NewGrid([]float64{0, 0.5}, options.Rule))
		}
		groups := []func() *Groups{storage.NewGroups, storage.NewLoggedGroups}[rng.IntN(2)]()
		ids := make([]int32, len(data.scores))
		for row := range ids {
			ids[row] = int32(rng.IntN(groupCount) * idStride)
		}
		var writers sync.WaitGroup
		for worker := range options.Threads {
			writers.Go(func() {
				writer := groups.NewWriter()
				for start := 50 * worker; start < len(ids); start += 50 * options.Threads {
					end := min(start+50, len(ids))
					requireNoError(writer.Add(ids[start:end], data.sliceRows(start, end)))
				}
				requireNoError(writer.Close())
			})
		}
		writers.Wait()
		targets := make([]int32, groupCount*idStride)
		for group := range groupCount {
			targets[group*idStride] = int32(group%2<<PartitionIndexBits | group/2)
		}
		requireNoError(groups.PartitionLog(targets, 2, options.Threads))
		for group := range groupCount {
			counts := [2]*Counts{storage.NewCounts(), storage.NewCounts()}
			requireNoError(groups.VisitLog(group%2, func(index int) *Counts { return counts[index] }))
			if resident := groups.Counts(group * idStride); resident != nil {
				requireNoError(counts[group/2].Merge(resident))
			}
			rows := data.selectRows(func(row int) bool { return int(ids[row]) == group*idStride })
			thresholds := rows.listDistinctScores()
			if storage.Grid != nil {
				thresholds = storage.Grid.GetThresholds()
			}
			checkCurve(t, must(counts[group/2].Sweep(options)), rows, thresholds, options.Rule)
			if groups.Has(group*idStride) != (len(rows.scores) > 0) {
				t.Errorf("group %d has %d rows, but Has disagrees", group, len(rows.scores))
			}
		}
	})
}

func TestDrainingALogOfMixedLayoutsReleasesItsMemory(t *testing.T) {
	for _, budget := range []*Budget{NewBudget(1<<30, nil), NewBudget(1, new(memorySpillFile))} {
		rng := rand.New(rand.NewPCG(1, 2))
		groups := Storage{Budget: budget}.NewGroups()
		groupTables := make([]naiveTable, 600)
		writer := groups.NewWriter()
		for batch := range 400 {
			data := &naiveTable{scoreType: ScoreType(batch / 25 % 2)}
			ids := []int32{}
			for range 30 {
				id := rng.IntN(len(groupTables))
				score := float64(rng.IntN(64)) / 64
				label := rng.IntN(2) == 0
				ids = append(ids, int32(id))
				data.scores = append(data.scores, score)
				data.labels = append(data.labels, label)
				groupTables[id].scores = append(groupTables[id].scores, score)
				groupTables[id].labels = append(groupTables[id].labels, label)
			}
			requireNoError(writer.Add(ids, data.sliceRows(0, len(ids))))
			if batch%70 == 0 {
				requireNoError(writer.logs[MainSide].drain(writer.groupCount, writer.addToGroup))
			}
		}
		requireNoError(writer.Close())
		for id := range groupTables {
			curve := must(groups.Counts(id).Sweep(Options{Beta: 2, Costs: &Costs{FP: 3, FN: 5}}))
			checkCurve(t, curve, &groupTables[id], groupTables[id].listDistinctScores(), GE)
			groups.Counts(id).Reset()
		}
		if budget.GetUsedBytes() != 0 {
			t.Errorf("%d bytes are still charged", budget.GetUsedBytes())
		}
	}
}
