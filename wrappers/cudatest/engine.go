package cudatest

import (
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
)

// engine is the driver behind a [Fake]; control.h has the contracts. It is written in C because
// most bindings promise cgo that they never call back into Go.
type engine interface {
	lookup(symbol string) uintptr
	drain(limit time.Duration) bool
	stop(limit time.Duration) bool

	calls(function string) int
	fail(function string, n int, result cu.Result) (id int64)
	fired(id int64) (symbol string)
	cancel(id int64)

	pause(change int)
	setAttribute(device int, attribute cu.DeviceAttribute, value int32) bool
	setDuration(kernel string, d time.Duration)
	setFault(kernel string, status cu.Result)
	setPrints(kernel string)
	recordLaunches(on bool)

	launches() []Launch
	printed() int
	stalls(take bool) []string
	leaks(take bool) []Leak
	violations(take bool) []Violation
}

// startEngine is nil where the C code is not built.
var startEngine func(FakeOptions) engine
