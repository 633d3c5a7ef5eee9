package sqlfuncs

// #include "shim.h"
import "C"
import (
	"errors"
	"fmt"
	"runtime/cgo"
	"strings"
	"unsafe"
)

type connection struct{ handle C.handle }

func (c connection) run(statements ...string) (err error) {
	var result C.query_result
	defer C.api_destroy_result(&result)
	withCString(strings.Join(statements, ";\n"), func(text *C.char) {
		if C.api_query(c.handle, text, &result) != 0 {
			err = errors.New(C.GoString(C.api_result_error(&result)))
		}
	})
	return err
}

func withType(id TypeID, use func(C.handle)) {
	isList := id == typeVarcharList
	elementType := id
	if isList {
		elementType = TypeVarchar
	}
	logicalType := C.api_create_logical_type(C.int(elementType))
	defer C.api_destroy_logical_type(&logicalType)
	if !isList {
		use(logicalType)
		return
	}
	listType := C.api_create_list_type(logicalType)
	defer C.api_destroy_logical_type(&listType)
	use(listType)
}

func checkRegistration(name string, status C.int) error {
	if status != 0 {
		return fmt.Errorf("another function is already named %s", name)
	}
	return nil
}

func (c connection) registerFunctions(functions []*function) error {
	for _, f := range functions {
		register := c.registerScalar
		if f.reducer != nil {
			register = c.registerAggregate
		}
		if err := register(f); err != nil && !f.isOptional {
			return err
		}
	}
	return nil
}

func (c connection) registerScalar(f *function) error {
	name := C.CString(f.name)
	defer C.free(unsafe.Pointer(name))
	set := C.api_create_scalar_function_set(name)
	defer C.api_destroy_scalar_function_set(&set)
	for _, overload := range f.overloads {
		definition := C.api_create_scalar_function()
		C.api_scalar_function_set_name(definition, name)
		withType(overload.result, func(logicalType C.handle) { C.api_scalar_function_set_return_type(definition, logicalType) })
		for _, parameter := range overload.parameters {
			withType(parameter, func(logicalType C.handle) { C.api_scalar_function_add_parameter(definition, logicalType) })
		}
		C.api_scalar_function_set_special_handling(definition)
		C.thresher_bind_scalar(definition, C.uintptr_t(cgo.NewHandle(f)))
		C.api_add_scalar_function_to_set(set, definition)
		C.api_destroy_scalar_function(&definition)
	}
	return checkRegistration(f.name, C.api_register_scalar_function_set(c.handle, set))
}

func (c connection) registerAggregate(f *function) error {
	name := C.CString(f.name)
	defer C.free(unsafe.Pointer(name))
	set := C.api_create_aggregate_function_set(name)
	defer C.api_destroy_aggregate_function_set(&set)
	for _, overload := range f.overloads {
		definition := C.api_create_aggregate_function()
		C.api_aggregate_function_set_name(definition, name)
		withType(overload.result, func(logicalType C.handle) { C.api_aggregate_function_set_return_type(definition, logicalType) })
		for _, parameter := range overload.parameters {
			withType(parameter, func(logicalType C.handle) { C.api_aggregate_function_add_parameter(definition, logicalType) })
		}
		C.api_aggregate_function_set_special_handling(definition)
		C.thresher_bind_aggregate(definition, C.uintptr_t(cgo.NewHandle(f)))
		C.api_add_aggregate_function_to_set(set, definition)
		C.api_destroy_aggregate_function(&definition)
	}
	return checkRegistration(f.name, C.api_register_aggregate_function_set(c.handle, set))
}

// RegisterScalar adds a scalar function to the database of a connection. It receives NULL arguments too.
func RegisterScalar(
	duckdbConnection unsafe.Pointer, name string, result TypeID, parameters []TypeID, scalar func([]Vector, int, Vector) error,
) error {
	return connection{handle: C.handle(duckdbConnection)}.registerScalar(newScalar(name, scalar, newOverload(result, parameters...)))
}
