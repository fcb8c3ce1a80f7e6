package algo_test

import (
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
)

// captured returns an executable that lasts as long as the trial.
func captured(r *rig, queue func(s *cuda.Stream) error) *graph.Exec {
	r.Helper()
	g := Must(graph.Capture(r.gpu, queue))(r)
	defer g.Close()
	exec := Must(g.Instantiate(graph.ExecOptions{}))(r)
	r.owned = append(r.owned, exec)
	return exec
}

func TestEveryQueuedFormRunsInAGraph(t *testing.T) {
	r := onGPU(t)
	for _, form := range queuedForms {
		r.spawnEach(form.name, formSizes(), func(r *rig, n int) {
			src := trialBuffer[uint32](r, n)
			call := form.prepare(r, src)
			exec := captured(r, call.queue)
			streams := []*cuda.Stream{r.s, r.newStream()}
			var data []uint32
			for launch := range unlessShort(3, 2) {
				r.note("launch %d", launch)
				data = formData(r, n)
				OK(r, src.Write(r.ctx, r.s, data))
				OK(r, exec.Launch(streams[launch%2]))
				call.verify(data)
				r.wipeOutputs()
			}

			// If the graph let go of its input, the pool would hand that memory out again.
			r.note("two launches after the input was closed")
			OK(r, src.Close())
			OK(r, trialBuffer[uint32](r, n).ZeroAsync(r.s))
			OK(r, exec.Launch(streams[0]))
			OK(r, exec.Launch(streams[1]))
			call.verify(data)
		})
	}
}

// The calls of one graph may share scratch memory, but not across its branches, nor with calls outside it.
func TestAllFormsInOneGraphBesideDirectCalls(t *testing.T) {
	r := onGPU(t)
	sample := slices.DeleteFunc(slices.Clone(queuedForms), func(form queuedForm) bool { return form.twin })
	r.each(formSizes(), func(n int) {
		inside, outside := trialBuffer[uint32](r, n), trialBuffer[uint32](r, n)
		recorded := tabulate(len(sample), func(i int) queuedCall { return sample[i].prepare(r, inside) })
		direct := tabulate(len(sample), func(i int) queuedCall { return sample[i].prepare(r, outside) })
		queueAll := func(streams []*cuda.Stream, calls []queuedCall) error {
			for i, call := range calls {
				if err := call.queue(streams[i%len(streams)]); err != nil {
					return err
				}
			}
			return nil
		}
		OK(r, algo.Prepare(r.ctx, r.gpu, func(s *cuda.Stream) error { return queueAll([]*cuda.Stream{s}, direct) }))
		exec := captured(r, func(s *cuda.Stream) error {
			side, err := graph.Fork(s)
			if err != nil {
				return err
			}
			return queueAll([]*cuda.Stream{s, side}, recorded)
		})

		other := r.newStream()
		for launch := range unlessShort(2, 1) {
			insideData, outsideData := formData(r, n), formData(r, n)
			OK(r, inside.Write(r.ctx, r.s, insideData))
			OK(r, outside.Write(r.ctx, r.s, outsideData))
			OK(r, exec.Launch(r.s))
			OK(r, queueAll([]*cuda.Stream{other}, direct))
			for i, form := range sample {
				r.note("%s in launch %d", form.name, launch)
				recorded[i].verify(insideData)
				r.note("%s beside launch %d", form.name, launch)
				direct[i].verify(outsideData)
			}
			r.wipeOutputs()
		}
	})
}

func TestEachLaunchTellsItsLateError(t *testing.T) {
	r := onGPU(t)
	for name, prepare := range lateMistakes {
		r.spawnEach(name, formSizes(), func(r *rig, n int) {
			mistake := prepare(r, formData(r, n))
			exec, other := captured(r, mistake.queue), r.newStream()
			OK(r, r.s.Wait(r.ctx))
			for _, s := range []*cuda.Stream{r.s, r.s, other} {
				OK(r, exec.Launch(s))
				Fails(r, s.Wait(r.ctx), mistake.want)
				OK(r, s.Wait(r.ctx))
				mistake.verifyQueued()
				r.wipeOutputs()
			}
		})
	}
}

func TestAGoodLaunchAfterABadOneHasNoError(t *testing.T) {
	r := onGPU(t)
	r.trial = trial{n: 3, pattern: rising}
	src, indices, dst := input(r, []uint32{10, 20, 30}), trialBuffer[int32](r, 2), newOutput[uint32](r, 2)
	exec := captured(r, func(s *cuda.Stream) error { return algo.Gather(s, dst.buf, src, indices) })
	for range 2 {
		OK(r, indices.Write(r.ctx, r.s, []int32{2, 0}))
		OK(r, exec.Launch(r.s))
		dst.expect("with good indices", []uint32{30, 10})

		OK(r, indices.Write(r.ctx, r.s, []int32{3, 1}))
		OK(r, exec.Launch(r.s))
		Fails(r, Err(dst.buf.Download(r.ctx, r.s)), algo.ErrIndex)
		dst.expect("with a bad index", []uint32{0, 20})
	}
}
