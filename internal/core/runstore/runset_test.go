package runstore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/thresher-sql/thresher/internal/kernel"
	"github.com/thresher-sql/thresher/internal/testkit"
)

// memoryFile is a spill file whose reads and appends can be made to fail.
type memoryFile struct {
	mutex              sync.Mutex
	content            []byte
	readErr, appendErr error
}

func (f *memoryFile) Append(parts ...[]byte) (int64, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	offset := len(f.content)
	f.content = append(f.content, bytes.Join(parts, nil)...)
	return int64(offset), f.appendErr
}

func (f *memoryFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	length, err := bytes.NewReader(f.content).ReadAt(buffer, offset)
	return length, cmp.Or(f.readErr, err)
}

// shrinkSizes makes a few thousand entries take the paths of millions.
func shrinkSizes(t *testing.T) {
	testkit.Override(t, &MaxRunLength, 256)
	testkit.Override(t, &MinSharedRunLength, 32)
	testkit.Override(t, &FirstDuplicateCheck, 64)
	testkit.Override(t, &TargetRangeLength, 128)
}

// naiveSet is the reference: each key's total weight. Weights are multiples of 1/4, so their sums are exact.
type naiveSet[K kernel.Key] map[K]float64

func (n naiveSet[K]) addEntries(keys []K, weights []float64) {
	for index, key := range keys {
		if weights == nil {
			n[key]++
		} else {
			n[key] += weights[index]
		}
	}
}

func (n naiveSet[K]) sumByClass() (totals Totals) {
	for key, weight := range n {
		if key&1 == 1 {
			totals.Positives += weight
		} else {
			totals.Negatives += weight
		}
	}
	return totals
}

// generateKeys returns keys of at most scoreCount scores, which span most of K's range, in random or monotonic order.
func generateKeys[K kernel.Key](random *rand.Rand, length, scoreCount int) []K {
	stride := -(kernel.GetMinKey[K]() / 2) / K(scoreCount) &^ 1
	keys := make([]K, length)
	for index := range keys {
		keys[index] = K(random.IntN(scoreCount)-scoreCount/2)*stride | K(random.IntN(2))
	}
	if random.IntN(3) == 0 {
		slices.Sort(keys)
	}
	if random.IntN(2) == 0 {
		slices.Reverse(keys)
	}
	return keys
}

func addBatches[K kernel.Key](t *testing.T, random *rand.Rand, set *RunSet[K], expected naiveSet[K], scoreCount int, weightRate float64) {
	t.Helper()
	for range random.IntN(30) {
		keys := generateKeys[K](random, random.IntN(1<<random.IntN(10)), scoreCount)
		var weights []float64
		if random.Float64() < weightRate {
			for range keys {
				weights = append(weights, float64(1+random.IntN(20))/4)
			}
		}
		expected.addEntries(keys, weights)
		testkit.RequireNoError(t, set.Add(keys, weights))
	}
}

// assertContents reads a set both by runs and by sorted ranges.
func assertContents[K kernel.Key](t *testing.T, set *RunSet[K], expected naiveSet[K], threads int) {
	t.Helper()
	visited := naiveSet[K]{}
	entryCount := 0
	testkit.RequireNoError(t, set.VisitRuns(func(keys []K, weights []float64) error {
		visited.addEntries(keys, weights)
		entryCount += len(keys)
		return nil
	}))
	testkit.AssertEqual(t, visited, expected)
	testkit.AssertEqual(t, set.GetEntryCount(), entryCount)

	ranges, err := set.SplitIntoRanges(threads, false)
	testkit.RequireNoError(t, err)
	buffers := AcquireSortBuffers[K]()
	defer buffers.Release()
	loaded := naiveSet[K]{}
	var allKeys []K
	for _, keyRange := range ranges {
		keys, weights, err := keyRange.LoadSorted(buffers)
		testkit.RequireNoError(t, err)
		if keys[0] < keyRange.LowerBound || len(allKeys) > 0 && allKeys[len(allKeys)-1]|1 >= keyRange.LowerBound {
			t.Errorf("LowerBound %d does not separate key %d from the scores of earlier ranges", keyRange.LowerBound, keys[0])
		}
		inRange := naiveSet[K]{}
		inRange.addEntries(keys, weights)
		testkit.AssertEqual(t, keyRange.GetTotals(), inRange.sumByClass())
		if weights != nil {
			testkit.AssertEqual(t, len(keys), len(inRange))
		}
		maps.Copy(loaded, inRange)
		allKeys = append(allKeys, keys...)
	}
	testkit.AssertEqual(t, slices.Compact(allKeys), slices.Sorted(maps.Keys(expected)))
	testkit.AssertEqual(t, loaded, expected)
}

func TestRunSetMatchesNaiveSet(t *testing.T) {
	shrinkSizes(t)
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("int32/seed ", seed), func(t *testing.T) { checkRandomOperations[int32](t, seed) })
		t.Run(fmt.Sprint("int64/seed ", seed), func(t *testing.T) { checkRandomOperations[int64](t, seed) })
	}
}

func checkRandomOperations[K kernel.Key](t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	budget := NewBudget(testkit.Choose[int64](random, 1, 8<<10, 1<<30), &memoryFile{})
	scoreCount := testkit.Choose(random, 1, 5, 200, 1<<20)
	weightRate := testkit.Choose(random, 0, 0.3, 1)
	target := NewRunSet[K](budget, false)
	expected := naiveSet[K]{}
	for range 3 {
		addBatches(t, random, target, expected, scoreCount, weightRate)
		source := NewRunSet[K](budget, false)
		expectedInSource := naiveSet[K]{}
		addBatches(t, random, source, expectedInSource, scoreCount, weightRate)
		takeOwnership := random.IntN(2) == 0
		testkit.RequireNoError(t, target.Merge(source, takeOwnership))
		for key, weight := range expectedInSource {
			expected[key] += weight
		}
		if !takeOwnership { // the source stays usable, and must not modify the runs that it shares
			addBatches(t, random, source, expectedInSource, scoreCount, weightRate)
			assertContents(t, source, expectedInSource, 1)
		}
		source.Release()
		assertContents(t, target, expected, 1+random.IntN(3))
	}
	target.Release()
	testkit.AssertEqual(t, budget.GetUsedBytes(), 0)
}

func TestCompactionBoundsEntryCount(t *testing.T) {
	shrinkSizes(t)
	random := rand.New(rand.NewPCG(1, 1))
	set := NewRunSet[int64](nil, false)
	expected := naiveSet[int64]{}
	for range 500 {
		keys := generateKeys[int64](random, 100, 5)
		expected.addEntries(keys, nil)
		testkit.RequireNoError(t, set.Add(keys, nil))
	}
	if set.GetEntryCount() > 500 || set.frequentKeys == nil {
		t.Errorf("10 distinct keys use %d entries and the frequent-key table %v", set.GetEntryCount(), set.frequentKeys)
	}
	assertContents(t, set, expected, 2)
}

func TestSpillingKeepsRivalScoresWithinBudget(t *testing.T) {
	shrinkSizes(t)
	type entry struct {
		key        int64
		rivalScore float64
	}
	for _, scoreCount := range []int{1, 5, 1 << 20} {
		random := rand.New(rand.NewPCG(uint64(scoreCount), 1))
		budget := NewBudget(8<<10, &memoryFile{})
		set := NewRunSet[int64](budget, true)
		expected := map[entry]int{}
		for range 100 {
			keys := generateKeys[int64](random, 50, scoreCount)
			var rivalScores []float64
			for _, key := range keys {
				rivalScore := float64(random.IntN(100) - 50)
				rivalScores = append(rivalScores, rivalScore)
				expected[entry{key, rivalScore}]++
			}
			testkit.RequireNoError(t, set.Add(keys, rivalScores))
			if budget.GetUsedBytes() > 2*budget.GetLimit() {
				t.Fatalf("%d bytes are used with a limit of %d", budget.GetUsedBytes(), budget.GetLimit())
			}
		}
		ranges, err := set.SplitIntoRanges(2, false)
		testkit.RequireNoError(t, err)
		actual := map[entry]int{}
		var allKeys []int64
		for _, keyRange := range ranges {
			keys, rivalScores, err := keyRange.LoadSorted(new(sortBuffers[int64]))
			testkit.RequireNoError(t, err)
			for index, key := range keys {
				actual[entry{key, rivalScores[index]}]++
			}
			allKeys = append(allKeys, keys...)
		}
		testkit.AssertEqual(t, slices.IsSorted(allKeys), true)
		testkit.AssertEqual(t, actual, expected)
	}
}

func TestShortSpilledRunsGiveBalancedRanges(t *testing.T) {
	shrinkSizes(t)
	testkit.Override(t, &TargetRangeLength, 4096)
	random := rand.New(rand.NewPCG(1, 1))
	file := &memoryFile{}
	set := NewRunSet[int64](nil, false)
	for range 300 {
		keys := slices.Sorted(slices.Values(generateKeys[int64](random, 100, 1<<20)))
		spilled, err := spillRun(file, keys, nil)
		testkit.RequireNoError(t, err)
		set.runs = append(set.runs, spilled)
		set.entryCount += len(keys)
	}
	ranges, err := set.SplitIntoRanges(1, false)
	testkit.RequireNoError(t, err)
	for _, keyRange := range ranges {
		totals := keyRange.GetTotals()
		if length := int(totals.Positives + totals.Negatives); length > 2*TargetRangeLength {
			t.Errorf("a range has %d entries, with a target of %d", length, TargetRangeLength)
		}
	}
}

func TestSpillErrorsAreReturned(t *testing.T) {
	shrinkSizes(t)
	random := rand.New(rand.NewPCG(1, 1))
	file := &memoryFile{}
	set := NewRunSet[int64](NewBudget(1, file), false)
	testkit.RequireNoError(t, set.Add(generateKeys[int64](random, 2000, 1<<20), nil))
	ranges, err := set.SplitIntoRanges(1, false)
	testkit.RequireNoError(t, err)

	file.readErr = errors.New("read failed")
	_, _, err = ranges[0].LoadSorted(new(sortBuffers[int64]))
	testkit.AssertErrorContains(t, err, "read failed")
	_, err = set.SplitIntoRanges(2, false)
	testkit.AssertErrorContains(t, err, "read failed")
	testkit.AssertErrorContains(t, set.VisitRuns(func([]int64, []float64) error { return nil }), "read failed")

	file.appendErr = errors.New("append failed")
	testkit.AssertErrorContains(t, set.Add(generateKeys[int64](random, 2000, 1<<20), nil), "append failed")
}

func TestSumMatchesExactSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	exact := new(big.Float).SetPrec(256)
	var sums [2]Sum
	for range 10_000 {
		term := random.Float64() * testkit.Choose(random, 1e-8, 1, 1e8)
		exact.Add(exact, big.NewFloat(term))
		sums[random.IntN(2)].Add(term)
	}
	sums[0].Merge(sums[1])
	expected, _ := exact.Float64()
	testkit.AssertEqual(t, sums[0].GetValue(), expected)
}
