package arrowio

import (
	"sync"

	"github.com/thresher-sql/thresher/arrowio/scan"
)

// scanBuffers are what a goroutine needs to decode and deliver blocks. In a local scan each has its own. In a
// remote one many goroutines wait for requests, and share one set for each core.
type scanBuffers struct {
	scratch    scan.Scratch
	getVisitor func() BlockVisitor
}

func newScanBuffers(newVisitor func() BlockVisitor) *scanBuffers {
	return &scanBuffers{getVisitor: sync.OnceValue(newVisitor)}
}

// The numbers of goroutines in a remote scan. Those of other formats than Parquet each hold their own buffers.
const (
	remoteParquetWorkerCount = 128
	remoteStreamWorkerCount  = 16
)

// AcquireBuffers implements [scan.Scheduler].
func (w *scanWorker) AcquireBuffers() *scan.Scratch {
	if w.buffers == nil {
		w.buffers = <-w.idleBuffers
	}
	return &w.buffers.scratch
}

// IsStopped implements [scan.Scheduler].
func (w *scanWorker) IsStopped() bool { return w.isStopped(w.file) }

func (w *scanWorker) releaseBuffers() {
	if w.idleBuffers != nil && w.buffers != nil {
		w.idleBuffers <- w.buffers
		w.buffers = nil
	}
}
