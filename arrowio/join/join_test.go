package join

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/testkit"
)

var testKey = Key{Columns: []KeyColumn{{Name: "id"}}}

func wrapIntegers(values []int64) arrow.Array {
	return scan.WrapValues(arrow.PrimitiveTypes.Int64, values, scan.Validity{})
}

// encodeIDs writes even ids as text that is no number, if hasText is set.
func encodeIDs(t *testing.T, ids []int64, hasText bool) Keys {
	column := wrapIntegers(ids)
	if hasText {
		var texts []string
		for _, id := range ids {
			texts = append(texts, fmt.Sprint(id)+[]string{"x", ""}[id&1])
		}
		column = scan.NewStringArray(texts)
	}
	keys, err := new(Encoder).Encode(testKey, []arrow.Array{column})
	testkit.RequireNoError(t, err)
	return keys
}

// lookUpValues returns -1 for a key without a row.
func lookUpValues(t *testing.T, builder *Builder, keys Keys) []int64 {
	values := make([]int64, keys.words.Len())
	parts := make([]int32, len(values))
	partCount := 1
	if builder.GetTable() == nil {
		parts = builder.ListParts(keys)
		partCount = builder.GetPartCount()
	}
	for part := range partCount {
		table := builder.GetTable()
		var err error
		if table == nil {
			table, err = builder.LoadPart(part)
		}
		testkit.RequireNoError(t, err)
		var probe Probe
		testkit.RequireNoError(t, table.Lookup(keys, testKey, &probe))
		for position, row := range probe.Rows {
			if int(parts[position]) == part && row < 0 {
				values[position] = -1
			} else if int(parts[position]) == part {
				values[position] = table.Columns[0].(*array.Int64).Value(int(row))
			}
		}
	}
	return values
}

func TestLookupsMatchAMap(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		rowCount := []int{0, 1, 300, 70_000}[seed%4]
		stride := testkit.Choose[int64](random, 1, -3, 1<<20)
		hasText := random.IntN(2) == 0
		limit := []int64{1 << 30, 500_000}[seed/4%2]
		int64Type := arrow.PrimitiveTypes.Int64
		builder := NewBuilder(Options{Key: testKey, Values: []Value{{Type: int64Type}}, OrderType: int64Type, MemoryLimit: limit, Threads: 4})
		latest := map[int64]int64{}
		for start := 0; start < rowCount; start += 1000 {
			var ids, orders []int64
			for row := start; row < min(start+1000, rowCount); row++ {
				ids = append(ids, random.Int64N(int64(rowCount))*stride)
				orders = append(orders, random.Int64())
				latest[ids[row-start]] = max(latest[ids[row-start]], orders[row-start])
			}
			testkit.RequireNoError(t, builder.Add(encodeIDs(t, ids, hasText), wrapIntegers(orders), []arrow.Array{wrapIntegers(orders)}))
		}
		testkit.RequireNoError(t, builder.Finish())
		testkit.AssertEqual(t, builder.GetTable() == nil, int64(rowCount)*24 > limit)
		var ids, expected []int64
		for range 5000 {
			id := random.Int64N(int64(rowCount)+2) * stride
			value, exists := latest[id]
			if !exists {
				value = -1
			}
			ids = append(ids, id)
			expected = append(expected, value)
		}
		testkit.AssertEqual(t, lookUpValues(t, builder, encodeIDs(t, ids, hasText)), expected)
		builder.Close()
	}
}
