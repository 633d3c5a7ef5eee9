package runstore

import (
	"slices"
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// sortBuffers holds one goroutine's buffers for sorting. Pooled buffers have stale contents.
type sortBuffers[K kernel.Key] struct {
	keys    []K
	scratch []K
	payload []float64
	pairs   kernel.PairSorter[K]
	ranks   kernel.RankCounter[K]
}

// sortBufferPools holds one pool for each key width.
var sortBufferPools [2]sync.Pool

// AcquireSortBuffers takes buffers from the pool. The caller must release them.
func AcquireSortBuffers[K kernel.Key]() *sortBuffers[K] {
	pool := &sortBufferPools[kernel.ToInt(kernel.Is64Bit[K]())]
	if buffers, ok := pool.Get().(*sortBuffers[K]); ok {
		return buffers
	}
	return new(sortBuffers[K])
}

// Release returns the buffers to the pool.
func (b *sortBuffers[K]) Release() { sortBufferPools[kernel.ToInt(kernel.Is64Bit[K]())].Put(b) }

func (b *sortBuffers[K]) sort(keys []K, payload []float64) {
	if slices.IsSorted(keys) {
		return
	}
	if payload != nil {
		b.pairs.Sort(keys, payload)
		return
	}
	b.scratch = kernel.Resize(b.scratch, len(keys))
	kernel.Sort(keys, b.scratch)
}

func (b *sortBuffers[K]) getPayloadBuffer(length int) []float64 {
	b.payload = kernel.Resize(b.payload, length)
	return b.payload
}
