package profile

import (
	"runtime"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/nvtx"
)

// Attached reports whether a profiler is listening. Use it to skip building a costly label.
func Attached() bool { return nvtx.Attached() }

// Mark is [Label.Mark] with only a text.
func Mark(text string) {
	if nvtx.Attached() {
		mark(&Label{Text: text})
	}
}

// Begin is [Label.Begin] with only a text.
func Begin(text string) Range {
	if !nvtx.Attached() {
		return Range{}
	}
	return begin(&Label{Text: text})
}

// Do is [Label.Do] with only a text.
func Do(text string, f func() error) error {
	if !nvtx.Attached() {
		return f()
	}
	return nest(&Label{Text: text}, f)
}

// Mark records an instant.
func (l Label) Mark() {
	if nvtx.Attached() {
		mark(&l)
	}
}

// Begin opens a range that belongs to the whole process: any goroutine may end it, and ranges may overlap.
// NVTX calls it a start/end range.
func (l Label) Begin() Range {
	if !nvtx.Attached() {
		return Range{}
	}
	return begin(&l)
}

// Do runs f in a range that belongs to the calling goroutine, and returns f's error. Such ranges nest, and hold only
// that goroutine's launches. The range ends also if f panics. NVTX calls it a push/pop range.
func (l Label) Do(f func() error) error {
	if !nvtx.Attached() {
		return f()
	}
	return nest(&l, f)
}

// A Range is a span of time that Begin opened. The zero value has ended.
type Range struct{ open *openRange }

type openRange struct {
	domain nvtx.DomainHandle
	id     nvtx.RangeId
	ended  atomic.Bool
}

// End closes the range. It may be called more than once.
func (r Range) End() {
	if r.open != nil {
		r.open.end()
	}
}

func (r *openRange) end() {
	switch {
	case r.ended.Swap(true):
	case r.domain == 0:
		nvtx.RangeEnd(r.id)
	default:
		nvtx.DomainRangeEnd(r.domain, r.id)
	}
}

func mark(l *Label) {
	var e event
	e.set(l)
	defer e.text.Unpin()
	if e.domain == 0 {
		nvtx.MarkEx(&e.attributes)
	} else {
		nvtx.DomainMarkEx(e.domain, &e.attributes)
	}
}

func begin(l *Label) Range {
	var e event
	e.set(l)
	defer e.text.Unpin()
	if e.domain == 0 {
		return Range{&openRange{id: nvtx.RangeStartEx(&e.attributes)}}
	}
	return Range{&openRange{domain: e.domain, id: nvtx.DomainRangeStartEx(e.domain, &e.attributes)}}
}

func nest(l *Label, f func() error) error {
	// A pop must come from the thread that pushed, and no other goroutine may work on it in between.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var e event
	e.set(l)
	defer e.text.Unpin()
	if e.domain == 0 {
		nvtx.RangePushEx(&e.attributes)
		defer nvtx.RangePop()
	} else {
		nvtx.DomainRangePushEx(e.domain, &e.attributes)
		defer nvtx.DomainRangePop(e.domain)
	}
	return f()
}
