package cudatest_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func argument[T any](value T) unsafe.Pointer { return unsafe.Pointer(&value) }

// launchAttribute builds the struct from its layout, which the toolkits' test checks.
func launchAttribute(id cu.LaunchAttributeID, value ...int32) cu.LaunchAttribute {
	attribute := cu.LaunchAttribute{Id: id}
	copy(unsafe.Slice((*int32)(unsafe.Pointer(&attribute.Value)), 3), value)
	return attribute
}

func config(t *testing.T, grid, block, shared uint32, attributes ...cu.LaunchAttribute) *cu.LaunchConfig {
	c := &cu.LaunchConfig{GridDimX: grid, GridDimY: 1, GridDimZ: 1, BlockDimX: block, BlockDimY: 1, BlockDimZ: 1, SharedMemBytes: shared}
	if len(attributes) > 0 {
		var pinner runtime.Pinner
		t.Cleanup(pinner.Unpin)
		pinner.Pin(&attributes[0])
		c.Attrs, c.NumAttrs = &attributes[0], uint32(len(attributes))
	}
	return c
}

func launchFlat(t *testing.T, f cu.Function, args []byte) error {
	buffer, size := pointer(args), argument(uint64(len(args)))
	pointers(t, buffer, size)
	extra := []uintptr{1, uintptr(buffer), 2, uintptr(size), 0}
	return cu.LaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, 0, nil, &extra[0])
}

func TestLaunchesAreRecorded(t *testing.T) {
	f := start(t)
	m, s := load(t, "kernels.cubin"), newStream(t, 0)
	mixed, empty := function(t, m, "mixed"), function(t, m, "empty")
	flat := []byte("pointer.c_______quad-quad-quad..sh______double..")
	params := pointers(t, pointer(flat), pointer(flat[8:]), pointer(flat[16:]), pointer(flat[32:]), pointer(flat[40:]))

	ok(t, cu.LaunchKernel(mixed, 1, 2, 3, 4, 5, 6, 7, s, params, nil))
	ok(t, launchFlat(t, mixed, flat))
	ok(t, cu.LaunchCooperativeKernel(mixed, 1, 1, 1, 1, 1, 1, 0, 0, params))
	ok(t, cu.LaunchKernelEx(config(t, 4, 1, 0,
		launchAttribute(cu.LaunchAttributeClusterDimension, 2, 1, 1),
		launchAttribute(cu.LaunchAttributePriority, -3),
		launchAttribute(cu.LaunchAttributeProgrammaticStreamSerialization, 1),
	), empty, nil, nil))
	f.RecordLaunches(false)
	ok(t, launchOne(t, empty, 0))

	one := [3]uint32{1, 1, 1}
	args := [][]byte{[]byte("pointer."), []byte("c"), []byte("quad-quad-quad.."), []byte("sh"), []byte("double..")}
	want := []cudatest.Launch{
		{Kernel: "mixed", Stream: s, Grid: [3]uint32{1, 2, 3}, Block: [3]uint32{4, 5, 6}, SharedBytes: 7, Args: args},
		{Kernel: "mixed", Grid: one, Block: one, Args: args},
		{Kernel: "mixed", Grid: one, Block: one, Cooperative: true, Args: args},
		{Kernel: "empty", Grid: [3]uint32{4, 1, 1}, Block: one, Cluster: [3]uint32{2, 1, 1}, Priority: -3, Programmatic: true},
	}
	if diff := cmp.Diff(want, f.Launches()); diff != "" {
		t.Errorf("launches (-want +got):\n%s", diff)
	}
}

func TestAFlatBufferMustFitExactly(t *testing.T) {
	f := start(t)
	bounded := function(t, load(t, "kernels.ptx"), "bounded")
	is(t, launchFlat(t, bounded, make([]byte, 4)), cu.ErrInvalidValue)
	violated(t, f, "bounded takes 8 bytes of arguments, not 4")
	is(t, launchFlat(t, bounded, make([]byte, 16)), cu.ErrLaunchOutOfResources)
	violated(t, f, "not 16")
	equal(t, len(f.Launches()), 0)
}

func TestLaunchLimits(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		enterSM90(t)
		m, p := load(t, "kernels.cubin"), alloc(t, 4)
		ok(t, cu.MemsetD32(p, 0, 1))
		cluster := func(n int32) cu.LaunchAttribute { return launchAttribute(cu.LaunchAttributeClusterDimension, n, 1, 1) }
		cooperative := launchAttribute(cu.LaunchAttributeCooperative, 1)
		for name, tt := range map[string]struct {
			kernel string
			config *cu.LaunchConfig
			want   error
		}{
			"at the limits":        {"empty", config(t, 1, 1024, 48<<10), nil},
			"no blocks":            {"empty", config(t, 0, 1, 0), cu.ErrInvalidValue},
			"too many blocks":      {"empty", config(t, 1<<31, 1, 0), cu.ErrInvalidValue},
			"too many threads":     {"empty", config(t, 1, 1025, 0), cu.ErrInvalidValue},
			"launch bounds":        {"bounded", config(t, 1, 129, 0), cu.ErrInvalidValue},
			"static counts too":    {"bounded", config(t, 1, 1, 48<<10), cu.ErrInvalidValue},
			"compiled cluster":     {"paired", config(t, 2, 1, 0), nil},
			"ragged cluster":       {"empty", config(t, 3, 1, 0, cluster(2)), cu.ErrInvalidClusterSize},
			"non-portable cluster": {"empty", config(t, 16, 1, 0, cluster(16)), cu.ErrInvalidClusterSize},
			"cooperative":          {"empty", config(t, 2, 1024, 0, cooperative), nil},
			"not resident":         {"empty", config(t, 1000, 1024, 0, cooperative), cu.ErrCooperativeLaunchTooLarge},
		} {
			t.Log(name)
			is(t, cu.LaunchKernelEx(tt.config, function(t, m, tt.kernel), pointers(t, argument(p)), nil), tt.want)
		}

		empty, large := function(t, m, "empty"), config(t, 1, 1, 48<<10+1)
		is(t, cu.LaunchKernelEx(large, empty, nil, nil), cu.ErrInvalidValue)
		is(t, cu.FuncSetAttribute(empty, cu.FuncAttributeMaxDynamicSharedSizeBytes, 227<<10+1), cu.ErrInvalidValue)
		ok(t, cu.FuncSetAttribute(empty, cu.FuncAttributeMaxDynamicSharedSizeBytes, 227<<10))
		ok(t, cu.LaunchKernelEx(large, empty, nil, nil))
		ok(t, cu.CtxSynchronize())
	})
}

func TestOccupancy(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		enterSM90(t)
		m := load(t, "kernels.cubin")
		empty := function(t, m, "empty")
		for _, tt := range [][3]int32{{32, 0, 32}, {256, 0, 8}, {1024, 0, 2}, {32, 48 << 10, 4}} {
			var blocks int32
			ok(t, cu.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, empty, tt[0], uint64(tt[1])))
			equal(t, blocks, tt[2])
		}

		var processors, grid, block, size int32
		ok(t, cu.DeviceGetAttribute(&processors, cu.DeviceAttributeMultiprocessorCount, 0))
		ok(t, cu.OccupancyMaxPotentialBlockSize(&grid, &block, function(t, m, "bounded"), nil, 0, 0))
		equal(t, [2]int32{grid, block}, [2]int32{16 * processors, 128})
		hungry := func(threads int32) uint64 { return uint64(threads/513) << 20 }
		ok(t, cu.OccupancyMaxPotentialBlockSize(&grid, &block, empty, hungry, 0, 0))
		equal(t, block, 512)

		ok(t, cu.OccupancyMaxPotentialClusterSize(&size, empty, config(t, 8, 32, 0)))
		equal(t, size, 8)
	})
}

func TestOccupancyEstimates(t *testing.T) {
	start(t)
	m := load(t, "kernels.cubin")
	var clusters int32
	ok(t, cu.OccupancyMaxActiveClusters(&clusters, function(t, m, "paired"), config(t, 2, 1024, 0)))
	equal(t, clusters, 132)
	var shared uint64
	ok(t, cu.OccupancyAvailableDynamicSMemPerBlock(&shared, function(t, m, "empty"), 8, 32))
	equal(t, shared, 28160)
}
