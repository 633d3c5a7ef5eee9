package runstore

import (
	"math/rand/v2"

	"github.com/thresher-sql/thresher/internal/kernel"
)

// spilledRun is a sorted run in a spill file: its keys, then its payload.
type spilledRun[K kernel.Key] struct {
	spillFile  SpillFile
	offset     int64
	length     int
	hasPayload bool
	sample     []K
}

func spillRun[K kernel.Key](spillFile SpillFile, keys []K, payload []float64) (run[K], error) {
	offset, err := spillFile.Append(kernel.ViewAs[byte](keys), kernel.ViewAs[byte](payload))
	d := &spilledRun[K]{spillFile: spillFile, offset: offset, length: len(keys), hasPayload: payload != nil}
	d.sample = make([]K, len(keys)/2048+1)
	// With a fixed phase, many short runs would contribute only their medians, and the outer ranges would be huge.
	phase := int(rand.NewPCG(uint64(keys[0]), uint64(keys[len(keys)-1])).Uint64() % uint64(len(keys)))
	for i := range d.sample {
		d.sample[i] = keys[(i*len(keys)+phase)/len(d.sample)]
	}
	return run[K]{spilled: d, sorted: true}, err
}

func (r *spilledRun[K]) readEntries(start int, keys []K, payload []float64) error {
	_, err := r.spillFile.ReadAt(kernel.ViewAs[byte](keys), r.offset+int64(start*getKeySize[K]()))
	if err == nil && r.hasPayload {
		_, err = r.spillFile.ReadAt(kernel.ViewAs[byte](payload), r.offset+int64(r.length*getKeySize[K]()+8*start))
	}
	return err
}

// loadEntries returns a run's keys and payload. A spilled run is read into buffers.
func (r *run[K]) loadEntries(buffers *sortBuffers[K]) (keys []K, payload []float64, err error) {
	if r.spilled == nil {
		return r.keys, r.payload, nil
	}
	buffers.keys = kernel.Resize(buffers.keys, r.spilled.length)
	if r.spilled.hasPayload {
		payload = buffers.getPayloadBuffer(r.spilled.length)
	}
	return buffers.keys, payload, r.spilled.readEntries(0, buffers.keys, payload)
}
