package algo_test

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const (
	canaryByte  = 0xa5
	canaryCount = 32 // elements on either side of an output
)

func rawBytes[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*widthOf[T]()/8)
}

// canaries returns what n elements of an output hold until they are written.
func canaries[T any](n int) []T {
	data := make([]T, n)
	raw := rawBytes(data)
	copy(raw, bytes.Repeat([]byte{canaryByte}, len(raw)))
	return data
}

// trialBuffer returns a buffer that lasts as long as the trial.
func trialBuffer[T any](r *rig, n int) *mem.Buffer[T] {
	r.Helper()
	b := Must(mem.AllocFrom[T](r.s, r.pool, n))(r)
	r.owned = append(r.owned, b)
	return b
}

// nextOffset leaves some views of a shifted trial aligned, as a kernel may look at the alignment of only one.
func (r *rig) nextOffset() int {
	offset := 0
	if r.trial.shifted {
		offset = oneOf(r, 0, 1, 1, 2, 3, 5, 7, 13)
	}
	r.offsets = append(r.offsets, offset)
	return offset
}

// input puts data on the GPU.
func input[T any](r *rig, data []T) *mem.Buffer[T] {
	r.Helper()
	return inputAt(r, data, r.nextOffset())
}

// inputAt ends the view where its allocation ends, so that a sanitizer sees a read past it.
func inputAt[T any](r *rig, data []T, offset int) *mem.Buffer[T] {
	r.Helper()
	end := offset + len(data)
	view := Must(trialBuffer[T](r, max(end, 1)).View(offset, end))(r)
	OK(r, view.Write(r.ctx, r.s, data))
	return view
}

// An output is a view with canaries around it, and at first in it too.
type output[T comparable] struct {
	buf   *mem.Buffer[T]
	r     *rig
	whole *mem.Buffer[T]
	start int
}

func newOutput[T comparable](r *rig, n int) output[T] {
	r.Helper()
	o := output[T]{r: r, start: canaryCount + r.nextOffset()}
	o.whole = trialBuffer[T](r, o.start+n+canaryCount)
	o.buf = Must(o.whole.View(o.start, o.start+n))(r)
	wipe := func() { OK(r, Must(o.whole.Bytes())(r).FillAsync(r.s, canaryByte)) }
	wipe()
	r.outputs = append(r.outputs, wipe)
	return o
}

// outputHolding is for work in place.
func outputHolding[T comparable](r *rig, data []T) output[T] {
	r.Helper()
	o := newOutput[T](r, len(data))
	OK(r, o.buf.Write(r.ctx, r.s, data))
	return o
}

func (r *rig) wipeOutputs() {
	for _, wipe := range r.outputs {
		wipe()
	}
}

// written returns the first n elements, and checks that no other has been touched.
func (o output[T]) written(what string, n int) []T {
	o.r.Helper()
	all, err := o.whole.Download(o.r.ctx, o.r.s)
	if err != nil {
		o.r.Fatalf("%s: %v", what, err)
	}
	for _, span := range [][2]int{{0, o.start}, {o.start + n, len(all)}} {
		for i, b := range rawBytes(all[span[0]:span[1]]) {
			if b != canaryByte {
				at := span[0] + i*8/widthOf[T]()
				o.r.Fatalf("%s: wrote %s at %d, outside the %d results", what, describe(all[at]), at-o.start, n)
			}
		}
	}
	return all[o.start : o.start+n]
}

// expect checks that the output starts with want, bit for bit, and is otherwise untouched.
func (o output[T]) expect(what string, want []T) {
	o.r.Helper()
	o.expectFunc(what, want, identical)
}

func (o output[T]) expectFunc(what string, want []T, equal func(a, b T) bool) {
	o.r.Helper()
	expectSlice(o.r, what, o.written(what, len(want)), want, equal)
}

// identical compares numbers by their bits, and structs by their fields, as padding need not be kept.
func identical[T comparable](a, b T) bool {
	if reflect.TypeFor[T]().Kind() == reflect.Struct {
		return a == b
	}
	return bytes.Equal(rawBytes([]T{a}), rawBytes([]T{b}))
}

func expectSlice[T any](r *rig, what string, got, want []T, equal func(a, b T) bool) {
	r.Helper()
	if len(got) != len(want) {
		r.Fatalf("%s: got %d elements, want %d", what, len(got), len(want))
	}
	if bytes.Equal(rawBytes(got), rawBytes(want)) {
		return
	}
	first, wrong := 0, 0
	for i := len(want) - 1; i >= 0; i-- {
		if !equal(got[i], want[i]) {
			first = i
			wrong++
		}
	}
	if wrong > 0 {
		end := min(first+5, len(want))
		r.Fatalf("%s: %d of %d differ; the first, at %d, is %s, want %s\nnext: %.300s\nwant: %.300s",
			what, wrong, len(want), first, describe(got[first]), describe(want[first]),
			fmt.Sprint(got[first+1:end]), fmt.Sprint(want[first+1:end]))
	}
}

func expectValue[T any](r *rig, what string, got, want T, equal func(a, b T) bool) {
	r.Helper()
	if !equal(got, want) {
		r.Fatalf("%s: got %s, want %s", what, describe(got), describe(want))
	}
}

func expectInt(r *rig, what string, got, want int) {
	r.Helper()
	if got != want {
		r.Fatalf("%s: got %d, want %d", what, got, want)
	}
}

// describe shows the bytes too, which tell NaNs apart and give a canary away.
func describe[T any](x T) string {
	return fmt.Sprintf("%T %.200s (bytes %.32x)", x, fmt.Sprintf("%+v", x), rawBytes([]T{x}))
}
