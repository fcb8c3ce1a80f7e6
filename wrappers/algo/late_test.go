package algo_test

import (
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A lateMistake is a call whose mistake only the GPU can see. Its verify checks what the call wrote all the same.
type lateMistake struct {
	want   error
	queue  func(s *cuda.Stream) error
	verify func()

	// Only for ErrNoRoom.
	wait    func() (int, error) // the waiting form
	count   int
	counted output[int64] // where the queued form leaves the count
}

func (m lateMistake) verifyQueued() {
	if m.wait != nil {
		m.counted.expect("the count", []int64{int64(m.count)})
	}
	m.verify()
}

var lateMistakes = map[string]func(r *rig, data []uint32) lateMistake{
	"Gather":      gatherPastTheEnd,
	"Scatter":     scatterPastTheEnd,
	"Select":      selectTooMany,
	"SelectPairs": selectTooManyPairs,
	"Unique":      uniqueTooMany,
	"ReduceByKey": reduceTooManyKeys,
}

func gatherPastTheEnd(r *rig, data []uint32) lateMistake {
	n := len(data)
	src, dst := input(r, data), newOutput[uint32](r, n)
	indices := input(r, tabulate(n, func(i int) int32 { return int32(i + 1) }))
	return lateMistake{
		want:   algo.ErrIndex,
		queue:  func(s *cuda.Stream) error { return algo.Gather(s, dst.buf, src, indices) },
		verify: func() { dst.expect("the elements", append(data[1:n:n], 0)) },
	}
}

func scatterPastTheEnd(r *rig, data []uint32) lateMistake {
	n := len(data)
	src, dst := input(r, data), newOutput[uint32](r, n-1)
	indices := input(r, tabulate(n, func(i int) int32 { return int32(i) }))
	return lateMistake{
		want:   algo.ErrIndex,
		queue:  func(s *cuda.Stream) error { return algo.Scatter(s, dst.buf, src, indices) },
		verify: func() { dst.expect("the elements", data[:n-1]) },
	}
}

func tooLittleRoom(r *rig, needed int) int {
	room := oneOf(r, 0, 1, needed/2, needed-1)
	r.note("room for %d of %d", room, needed)
	return room
}

func selectTooMany(r *rig, data []uint32) lateMistake {
	want, n := lowHalf(data)
	room := tooLittleRoom(r, n)
	src, dst, count := input(r, data), newOutput[uint32](r, room), newOutput[int64](r, 1)
	return lateMistake{
		want:    algo.ErrNoRoom,
		queue:   func(s *cuda.Stream) error { return selectLowHalf(s, dst.buf, count.buf, src) },
		wait:    func() (int, error) { return algo.Select(r.ctx, r.s, dst.buf, src, lessThan(middleWord)) },
		count:   n,
		counted: count,
		verify:  func() { dst.expect("the elements", want[:room]) },
	}
}

func selectTooManyPairs(r *rig, data []uint32) lateMistake {
	want := lowPositions(data)
	room := tooLittleRoom(r, len(want))
	src, positions, low := input(r, data), algo.Sequence(len(data), 0, 1), lessThan(middleWord)
	keys, values, count := newOutput[uint32](r, room), newOutput[int](r, room), newOutput[int64](r, 1)
	return lateMistake{
		want: algo.ErrNoRoom,
		queue: func(s *cuda.Stream) error {
			return algo.SelectPairsAsync(s, keys.buf, values.buf, count.buf, src, positions, low)
		},
		wait:    func() (int, error) { return algo.SelectPairs(r.ctx, r.s, keys.buf, values.buf, src, positions, low) },
		count:   len(want),
		counted: count,
		verify: func() {
			keys.expect("the keys", permuted(data, want[:room]))
			values.expect("the values", want[:room])
		},
	}
}

func uniqueTooMany(r *rig, data []uint32) lateMistake {
	want, n := compacted(data)
	room := tooLittleRoom(r, n)
	src, dst, count := input(r, data), newOutput[uint32](r, room), newOutput[int64](r, 1)
	return lateMistake{
		want:    algo.ErrNoRoom,
		queue:   func(s *cuda.Stream) error { return algo.UniqueAsync(s, dst.buf, count.buf, src) },
		wait:    func() (int, error) { return algo.Unique(r.ctx, r.s, dst.buf, src) },
		count:   n,
		counted: count,
		verify:  func() { dst.expect("the elements", want[:room]) },
	}
}

func reduceTooManyKeys(r *rig, data []uint32) lateMistake {
	f := sums[uint32]()
	wantKeys, wantTotals := groupTotals(data, data, f)
	room := tooLittleRoom(r, len(wantKeys))
	src, count := input(r, data), newOutput[int64](r, 1)
	keys, totals := newOutput[uint32](r, room), newOutput[uint32](r, room)
	return lateMistake{
		want: algo.ErrNoRoom,
		queue: func(s *cuda.Stream) error {
			return algo.ReduceByKeyAsync(s, keys.buf, totals.buf, count.buf, src, src, f.op)
		},
		wait:    func() (int, error) { return algo.ReduceByKey(r.ctx, r.s, keys.buf, totals.buf, src, src, f.op) },
		count:   len(wantKeys),
		counted: count,
		verify: func() {
			keys.expect("the keys", wantKeys[:room])
			totals.expect("the values", wantTotals[:room])
		},
	}
}

func TestALateErrorIsToldOnceByTheNextWait(t *testing.T) {
	r := onGPU(t)
	for name, prepare := range lateMistakes {
		r.spawnEach(name, formSizes(), func(r *rig, n int) {
			probe, bystander := input(r, []uint32{3, 4}), r.newStream()
			for _, wait := range []struct {
				name string
				call func() error
			}{
				{"Wait", func() error { return r.s.Wait(r.ctx) }},
				{"Download", func() error { return Err(probe.Download(r.ctx, r.s)) }},
				{"Read", func() error { return probe.Read(r.ctx, r.s, make([]uint32, 2)) }},
				{"Sum", func() error { return Err(algo.Sum(r.ctx, r.s, probe)) }},
			} {
				mistake := prepare(r, formData(r, n))
				r.detail += ", told by " + wait.name
				OK(r, mistake.queue(r.s))
				OK(r, bystander.Wait(r.ctx))
				err := wait.call()
				Fails(r, err, mistake.want)
				Fails(r, err, cuda.ErrInvalidValue)
				OK(r, wait.call())
				mistake.verifyQueued()
				expectInt(r, "a sum afterwards", int(Must(algo.Sum(r.ctx, r.s, probe))(r)), 7)
				r.detail = ""
			}
		})
	}
}

func TestAWaitingFormReturnsTheFullCountWithErrNoRoom(t *testing.T) {
	r := onGPU(t)
	for _, name := range []string{"Select", "SelectPairs", "Unique", "ReduceByKey"} {
		r.spawnEach(name, formSizes(), func(r *rig, n int) {
			for range unlessShort(6, 1) {
				mistake := lateMistakes[name](r, formData(r, n))
				count, err := mistake.wait()
				Fails(r, err, algo.ErrNoRoom)
				expectInt(r, "the count", count, mistake.count)
				OK(r, r.s.Wait(r.ctx))
				mistake.verify()
			}
		})
	}
}
