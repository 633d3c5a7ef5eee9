// Command thresher-python is the Python package's library, once built with -buildmode=c-shared. It is
// also the DuckDB extension, so that a process needs only one Go runtime.
package main

// #include "result.h"
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
	"strings"
	"time"
	"unsafe"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/spill"
	"github.com/thresher-sql/thresher/pipelines/python"
	"github.com/thresher-sql/thresher/sqlfuncs"
)

func main() {}

func init() { spill.ReserveHeap(16 << 20) }

// outputBuffer grows in C memory, which Python can free without calling Go, as a forked child must.
type outputBuffer struct {
	data           unsafe.Pointer
	size, capacity int
}

func (b *outputBuffer) Write(part []byte) (int, error) {
	if required := b.size + len(part); required > b.capacity {
		data := C.realloc(b.data, C.size_t(required+required/2))
		if data == nil {
			return 0, errors.New("the result exceeds the available memory: set thresholds, or select fewer metrics")
		}
		b.data = data
		b.capacity = required + required/2
	}
	b.size += copy(unsafe.Slice((*byte)(b.data), b.capacity)[b.size:], part)
	return len(part), nil
}

// task is a call and its outcome.
type task struct {
	output outputBuffer
	value  float64
	err    error
	cancel context.CancelFunc
	done   chan struct{}
}

func (t *task) storeResult(result *C.call_result) {
	if t.err != nil {
		t.output.size = 0
		_, _ = t.output.Write([]byte(t.err.Error())) // without memory, the message is empty
	}
	*result = C.call_result{data: (*C.char)(t.output.data), size: C.size_t(t.output.size), value: C.double(t.value), failed: t.err != nil}
}

// thresher_start starts a call that is encoded as JSON. A short one ends at once.
//
//export thresher_start
func thresher_start(text *C.char, size C.size_t, result *C.call_result) { //nolint:revive // a C name
	var call python.Call
	t := &task{}
	t.err = query.DecodeJSON(unsafe.Slice((*byte)(unsafe.Pointer(text)), size), &call)
	if t.err == nil && call.IsShort() {
		t.value, t.err = call.Run(context.Background(), &t.output)
	}
	if t.err != nil || call.IsShort() {
		t.storeResult(result)
		return
	}
	var ctx context.Context
	ctx, t.cancel = context.WithCancel(context.Background())
	t.done = make(chan struct{})
	result.pending = C.uintptr_t(cgo.NewHandle(t))
	go func() {
		t.value, t.err = call.Run(ctx, &t.output)
		close(t.done)
		spill.FreeMemoryWhenIdle()
	}()
}

// thresher_reduce is [python.ReducePlainArrays]. description has the function and the two arrays' types,
// separated by spaces.
//
//export thresher_reduce
func thresher_reduce(description *C.char, scores, labels, rowCount C.size_t, result *C.call_result) bool { //nolint:revive // a C name
	words := strings.Fields(C.GoString(description))
	scoreArray := python.Array{Type: words[1], Address: uintptr(scores)}
	labelArray := python.Array{Type: words[2], Address: uintptr(labels)}
	value, isDone := python.ReducePlainArrays(words[0], scoreArray, labelArray, int(rowCount))
	result.value = C.double(value)
	return isDone
}

// thresher_wait waits briefly for a pending call, so that Python can handle signals in between.
// If isCanceled, it waits until the call has stopped using its input.
//
//export thresher_wait
func thresher_wait(result *C.call_result, isCanceled C.bool) { //nolint:revive // a C name
	const pollInterval = 50 * time.Millisecond
	handle := cgo.Handle(result.pending)
	t := handle.Value().(*task)
	timeout := time.After(pollInterval)
	if isCanceled {
		t.cancel()
		timeout = nil
	}
	select {
	case <-timeout:
	case <-t.done:
		handle.Delete()
		t.storeResult(result)
	}
}

// thresher_get_macros returns the SQL that gives a DuckDB connection the functions under their plain names.
//
//export thresher_get_macros
func thresher_get_macros(hasSafeAggregates C.bool, result *C.call_result) { //nolint:revive // a C name
	t := &task{}
	_, t.err = t.output.Write([]byte(sqlfuncs.TemporaryMacros() + sqlfuncs.FormatTemporaryAggregates(bool(hasSafeAggregates))))
	t.storeResult(result)
}
