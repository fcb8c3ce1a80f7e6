package jit_test

import (
	"sync"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
)

// The pass that a debug build turns off is the one that reads this parameter in place.
const readsAStruct = "struct Table { int at[64]; };\n__global__ void k(Table t, int *out) { *out = t.at[threadIdx.x]; }"

func TestADebugBuildChangesNoOtherCompile(t *testing.T) {
	once(t)
	testenv.EachCompiler(t, func(t *testing.T, _ testenv.CompilerSet) {
		archs := compiler(t).Archs
		plain := []jit.Options{{Arch: archs[0], Output: jit.PTX}, {Arch: "sm_90", Output: jit.PTX}}
		want := []string{string(compile(t, readsAStruct, plain[0]).Code), string(compile(t, readsAStruct, plain[1]).Code)}
		check := func() {
			for i, opts := range plain {
				Equal(t, string(compile(t, readsAStruct, opts).Code), want[i])
			}
		}
		var debugging sync.WaitGroup
		for _, opts := range plain {
			debugging.Go(func() {
				opts.Debug = true
				if _, err := jit.Compile(t.Context(), readsAStruct, opts); err != nil {
					t.Error(err)
				}
			})
		}
		check()
		debugging.Wait()
		check()

		// This kernel's signature takes a debug build, which the user has not asked for.
		newest := jit.Options{Arch: archs[len(archs)-1], Output: jit.PTX}
		before := compile(t, readsAStruct, newest)
		hidden := compile(t, `namespace inner { extern "C" __global__ void hidden(const int *p) {} }`, newest)
		Equal(t, hidden.Signatures["hidden"], []string{"const int*"})
		Equal(t, string(compile(t, readsAStruct, newest).Code), string(before.Code))
	})
}
