package algo_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// One stream writes the input, a second computes, a third overwrites the input, and a fourth reads the result. A stall
// on the first shows a call that starts too early, and one on the second shows a call that is not waited for.
func TestBuffersAloneOrderTheStreams(t *testing.T) {
	r := onGPU(t)
	stall := Must(Load(t, r.gpu, Source).Kernel("stall"))(t)
	for _, form := range queuedForms {
		r.spawnEach(form.name, formSizes(), func(r *rig, n int) {
			writer, worker, overwriter := r.newStream(), r.newStream(), r.newStream()
			src := input(r, make([]uint32, n))
			call := form.prepare(r, src)
			OK(r, call.queue(worker)) // compiling would outlast a stall
			for i, stalled := range []*cuda.Stream{writer, worker} {
				r.note("stream %d stalled", i+1)
				data := formData(r, n)
				fresh := input(r, data)
				r.wipeOutputs()
				OK(r, stall.Grid(1).Block(1).Launch(stalled, int64(3*time.Millisecond)))
				OK(r, src.CopyAsync(writer, fresh))
				OK(r, call.queue(worker))
				OK(r, src.ZeroAsync(overwriter))
				call.verify(data)
			}
		})
	}
}

func TestManyGoroutinesOnTheirOwnStreams(t *testing.T) {
	crowd(onGPU(t), func(r *rig, _ int) *cuda.Stream { return r.s })
}

func TestManyGoroutinesOnSharedStreams(t *testing.T) {
	r := onGPU(t)
	streams := tabulate(3, func(int) *cuda.Stream { return r.newStream() })
	crowd(r, func(_ *rig, member int) *cuda.Stream { return streams[member%len(streams)] })
}

// crowd runs 64 goroutines at once, whatever -parallel allows. Each is a subtest, so that it may fail.
func crowd(r *rig, streamOf func(r *rig, member int) *cuda.Stream) {
	var wg sync.WaitGroup
	for member := range 64 {
		wg.Go(func() {
			r.Run(fmt.Sprint(member), func(t *testing.T) {
				r := newRig(t)
				r.s = streamOf(r, member)
				for round := range unlessShort(8, 1) {
					n := 100 * (1 + r.rand.IntN(oneOf(r, 20, unlessShort(600, 200))))
					r.trial = trial{n: n, pattern: inRuns, shifted: round%2 == 1}
					mixedCalls(r, queuedForms[(member+7*round)%len(queuedForms)], formData(r, n))
					r.endTrial()
				}
			})
		})
	}
	wg.Wait()
}

// mixedCalls makes waiting calls behind a queued one. Every goroutine has its own data, so a result that reaches the
// wrong one shows.
func mixedCalls(r *rig, form queuedForm, data []uint32) {
	r.note("%s", form.name)
	src, low := input(r, data), newOutput[uint32](r, len(data))
	call := form.prepare(r, src)
	wantLow, wantCount := lowHalf(data)
	OK(r, call.queue(r.s))
	expectValue(r, "Sum", Must(algo.Sum(r.ctx, r.s, src))(r), sums[uint32]().total(data), identical)
	expectInt(r, "Select's count", Must(algo.Select(r.ctx, r.s, low.buf, src, lessThan(middleWord)))(r), wantCount)
	expectInt(r, "ArgMax", Must(algo.ArgMax(r.ctx, r.s, src))(r), firstLargest(data))
	low.expect("Select", wantLow)
	call.verify(data)
}

// Nothing waits between the calls, so each finds the scratch memory as another algorithm has just left it.
func TestALongQueueOfMixedCalls(t *testing.T) {
	r := onGPU(t)
	r.trial = trial{pattern: inRuns}
	order := r.rand.Perm(unlessShort(4, 1) * len(queuedForms))
	forms := tabulate(len(order), func(i int) queuedForm { return queuedForms[order[i]%len(queuedForms)] })
	data := tabulate(len(forms), func(int) []uint32 { return formData(r, oneOf(r, 300, 5000, 20_100)) })
	calls := tabulate(len(forms), func(i int) queuedCall { return forms[i].prepare(r, input(r, data[i])) })
	r.offsets = nil // all are 0
	queueAll := func(s *cuda.Stream) error {
		for i, call := range calls {
			if err := call.queue(s); err != nil {
				return fmt.Errorf("call %d, %s: %w", i, forms[i].name, err)
			}
		}
		return nil
	}
	OK(r, algo.Prepare(r.ctx, r.gpu, queueAll))
	OK(r, queueAll(r.s))
	for i, call := range calls {
		r.trial.n = len(data[i])
		r.note("call %d, %s", i, forms[i].name)
		call.verify(data[i])
	}
}
