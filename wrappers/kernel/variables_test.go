package kernel_test

import (
	"context"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const sharedVariables = `
__device__ int total, other;
extern "C" {
__global__ void put(int n) { total = n; }
__global__ void get(int *out) { *out = total; }
__global__ void apart(int n) { other = n; }
__global__ void plain(int *out) { *out = 1; }
}`

func TestKernelsThatShareAVariableTakeTurns(t *testing.T) {
	testenv.SkipIfEmulated(t)
	Each(t, func(t *testing.T, e *Env) {
		library := Keep(kernel.LoadLibrary(Compile(t, sharedVariables, e.GPU.Device().Arch())))(t)
		one := Load(t, e.GPU, sharedVariables)
		for _, pair := range [][2]*kernel.Module{{one, one}, {Keep(library.Module(e.GPU))(t), Keep(library.Module(e.GPU))(t)}} {
			takeTurns(t, e, pair[0], pair[1])
		}
	})
}

func takeTurns(t *testing.T, e *Env, first, second *kernel.Module) {
	single := func(m *kernel.Module, name string) kernel.Config { return Must(m.Kernel(name))(t).Grid(1).Block(1) }
	put, get, apart, plain := single(first, "put"), single(second, "get"), single(second, "apart"), single(second, "plain")
	side, out := Keep(e.GPU.NewStream())(t), Keep(mem.Alloc[int32](e.GPU, 1))(t)
	runBeside := func() {
		OK(t, apart.Launch(side, 1))
		OK(t, plain.Launch(side, out))
		OK(t, get.UnorderedVariables().Launch(side, out))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		OK(t, side.Wait(ctx))
	}
	OK(t, put.Launch(side, 0)) // a first launch may wait for the whole device
	runBeside()

	release := Block(t, e.Stream)
	OK(t, put.Launch(e.Stream, 7))
	runBeside()

	OK(t, get.Launch(side, out))
	short, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	Fails(t, side.Wait(short), context.DeadlineExceeded)
	release()
	if got := Must(out.Download(t.Context(), side))(t); e.Fake == nil {
		Equal(t, got, []int32{7})
	}
}
