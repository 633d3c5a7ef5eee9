package core

import (
	"sync"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// encodeBuffers holds one batch's keys and payload, indexed by sign.
type encodeBuffers[K kernel.Key] struct {
	encoded        [2][encodeBatchLength]K
	encodedPayload [2][encodeBatchLength]float64
}

// Pooled buffers have stale contents.
var (
	encodeBufferPools = [2]sync.Pool{
		{New: func() any { return new(encodeBuffers[int32]) }},
		{New: func() any { return new(encodeBuffers[int64]) }},
	}
	blockBufferPool = sync.Pool{New: func() any { return new(blockBuffers) }}
)
