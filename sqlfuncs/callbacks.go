package sqlfuncs

// #include "shim.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"

	"github.com/thresher-sql/thresher/internal/parallel"
)

// callRecovered returns an error as a C string that the caller frees. A panic must not reach the host.
func callRecovered(call func() error) *C.char {
	err := func() (err error) {
		defer parallel.RecoverPanic(&err)
		return call()
	}()
	if err == nil {
		return nil
	}
	return C.CString(formatError(err))
}

func wrapArguments(views *C.vector_view, count C.int) (all []Vector) {
	all = make([]Vector, count)
	for i, view := range unsafe.Slice(views, count) {
		all[i] = wrapVector(view)
	}
	return all
}

func wrapSlots(states unsafe.Pointer, count C.uint64_t) []*slot {
	return unsafe.Slice((**slot)(states), count)
}

//export thresherLoad
func thresherLoad(database C.handle, loaded *C.bool) *C.char {
	return callRecovered(func() error {
		err := load(database)
		*loaded = err == nil
		return err
	})
}

func getHandleValue[T any](id C.uintptr_t) T { return cgo.Handle(id).Value().(T) }

//export thresherRelease
func thresherRelease(id C.uintptr_t) *C.char {
	return callRecovered(func() error {
		defer cgo.Handle(id).Delete()
		if cursor, isCursor := cgo.Handle(id).Value().(Cursor); isCursor {
			cursor.Close()
		}
		return nil
	})
}

//export thresherBindTable
func thresherBindTable(info C.handle, id *C.uintptr_t) *C.char {
	return callRecovered(func() error {
		table, err := bindTable(info, getHandleValue[TableFunction](C.api_bind_get_extra_info(info)))
		if err == nil {
			*id = C.uintptr_t(cgo.NewHandle(table))
		}
		return err
	})
}

//export thresherOpenTable
func thresherOpenTable(info C.handle, id *C.uintptr_t) *C.char {
	return callRecovered(func() error {
		*id = C.uintptr_t(cgo.NewHandle(openTable(info, getHandleValue[*Table](C.api_init_get_bind_data(info)))))
		return nil
	})
}

//export thresherReadTable
func thresherReadTable(id C.uintptr_t, output C.handle) *C.char {
	return callRecovered(func() error { return readTable(getHandleValue[Cursor](id), output) })
}

//export thresherScalar
func thresherScalar(id C.uintptr_t, views *C.vector_view, count C.int, rows C.uint64_t, output C.handle) *C.char {
	return callRecovered(func() error {
		return getHandleValue[*function](id).scalar(wrapArguments(views, count), int(rows), openVector(output))
	})
}

//export thresherUpdate
func thresherUpdate(id C.uintptr_t, views *C.vector_view, count C.int, rows C.uint64_t, states unsafe.Pointer) *C.char {
	return callRecovered(func() error {
		return getHandleValue[*function](id).reducer.update(wrapArguments(views, count), wrapSlots(states, rows))
	})
}

//export thresherCombine
func thresherCombine(sources, targets unsafe.Pointer, count C.uint64_t) *C.char {
	return callRecovered(func() error { return combine(wrapSlots(sources, count), wrapSlots(targets, count)) })
}

//export thresherFinalize
func thresherFinalize(id C.uintptr_t, states unsafe.Pointer, count C.uint64_t, output C.handle, offset C.uint64_t) *C.char {
	return callRecovered(func() error {
		return getHandleValue[*function](id).reducer.finalize(wrapSlots(states, count), openVector(output), int(offset))
	})
}

//export thresherDestroy
func thresherDestroy(states unsafe.Pointer, count C.uint64_t) *C.char {
	return callRecovered(func() error {
		for _, s := range wrapSlots(states, count) {
			s.free()
		}
		return nil
	})
}
