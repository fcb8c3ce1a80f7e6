//go:build cgo && (linux || windows)

package cudatest

/*
#cgo CFLAGS: -std=gnu11
#cgo linux LDFLAGS: -lpthread
#cgo windows LDFLAGS: -Wl,-Bstatic -lpthread -Wl,-Bdynamic
#include <stdlib.h>
#include "control.h"
*/
import "C"

import (
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
)

type cEngine struct{}

func init() {
	startEngine = func(options FakeOptions) engine {
		C.fk_start(C.fk_options{
			devices: C.int(options.Devices),
			version: C.int(options.DriverVersion),
			memory:  C.size_t(options.Memory),
			seed:    C.uint64_t(options.Seed),
		})
		return cEngine{}
	}
}

// text lends a string to C for one call.
func text(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

func textOrNil(s string) *C.char {
	if s == "" {
		return nil
	}
	return text(s)
}

// consume converts a list that C allocated, and frees it.
func consume[From, To any](first *From, count C.size_t, convert func(*From) To) []To {
	defer C.free(unsafe.Pointer(first))
	var converted []To
	list := unsafe.Slice(first, count)
	for i := range list {
		converted = append(converted, convert(&list[i]))
	}
	return converted
}

func (cEngine) lookup(symbol string) uintptr   { return uintptr(C.fk_lookup(text(symbol))) }
func (cEngine) drain(limit time.Duration) bool { return bool(C.fk_drain(C.int64_t(limit))) }
func (cEngine) stop(limit time.Duration) bool  { return bool(C.fk_stop(C.int64_t(limit))) }
func (cEngine) calls(function string) int      { return int(C.fk_calls(textOrNil(function))) }
func (cEngine) fired(id int64) string          { return C.GoString(C.fk_failure_fired(C.int64_t(id))) }
func (cEngine) cancel(id int64)                { C.fk_failure_cancel(C.int64_t(id)) }
func (cEngine) pause(change int)               { C.fk_pause(C.int(change)) }
func (cEngine) recordLaunches(on bool)         { C.fk_record_launches(C.bool(on)) }
func (cEngine) setPrints(kernel string)        { C.fk_set_prints(text(kernel)) }
func (cEngine) printed() int                   { return int(C.fk_printed()) }

func (cEngine) fail(function string, n int, result cu.Result) int64 {
	return int64(C.fk_fail(textOrNil(function), C.uint64_t(n), C.int(result)))
}

func (cEngine) setAttribute(device int, attribute cu.DeviceAttribute, value int32) bool {
	return bool(C.fk_set_attribute(C.int(device), C.int(attribute), C.int(value)))
}

func (cEngine) setDuration(kernel string, d time.Duration) {
	C.fk_set_duration(text(kernel), C.int64_t(d))
}

func (cEngine) setFault(kernel string, status cu.Result) {
	C.fk_set_fault(text(kernel), C.int(status))
}

func (cEngine) stalls(take bool) []string {
	var count C.size_t
	first := C.fk_stalls(C.bool(take), &count)
	return consume(first, count, func(symbol **C.char) string { return C.GoString(*symbol) })
}

func (cEngine) launches() []Launch {
	dims := func(d [3]C.uint) [3]uint32 { return [3]uint32{uint32(d[0]), uint32(d[1]), uint32(d[2])} }
	var count C.size_t
	first := C.fk_launches(&count)
	return consume(first, count, func(l *C.fk_launch) Launch {
		launch := Launch{
			Kernel:       C.GoString(l.kernel),
			Device:       int(l.device),
			Stream:       cu.Stream(l.stream),
			Grid:         dims(l.grid),
			Block:        dims(l.block),
			Cluster:      dims(l.cluster),
			SharedBytes:  int(l.shared),
			Cooperative:  bool(l.cooperative),
			Programmatic: bool(l.programmatic),
			Priority:     int(l.priority),
		}
		for _, param := range unsafe.Slice(l.params, l.param_count) {
			launch.Args = append(launch.Args, C.GoBytes(unsafe.Add(unsafe.Pointer(l.args), param.offset), C.int(param.size)))
		}
		return launch
	})
}

func (cEngine) leaks(take bool) []Leak {
	var count C.size_t
	first := C.fk_leaks(C.bool(take), &count)
	return consume(first, count, func(l *C.fk_leak) Leak {
		return Leak{
			Kind:   C.GoString(l.kind),
			Symbol: C.GoString(l.symbol),
			Handle: uint64(l.handle),
			Bytes:  int(l.size),
			Device: int(l.device),
		}
	})
}

func (cEngine) violations(take bool) []Violation {
	var count C.size_t
	first := C.fk_violations(C.bool(take), &count)
	return consume(first, count, func(v *C.fk_violation) Violation {
		return Violation{Symbol: C.GoString(v.symbol), Problem: C.GoString(&v.problem[0])}
	})
}
