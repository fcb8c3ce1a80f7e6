package cudatest_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// enterSM90 enters the first device, which must be what the images in testdata were built for.
func enterSM90(t *testing.T) {
	t.Helper()
	enter(t, 0)
	var major, version int32
	ok(t, cu.DeviceGetAttribute(&major, cu.DeviceAttributeComputeCapabilityMajor, 0))
	ok(t, cu.DriverGetVersion(&version))
	if major != 9 || version < 13000 {
		t.Skip("needs an sm_90 device and a 13.0 driver")
	}
}

func attribute(t *testing.T, f cu.Function, which cu.FunctionAttribute) (value int32) {
	t.Helper()
	ok(t, cu.FuncGetAttribute(&value, which, f))
	return value
}

func TestEveryFormatGivesTheSameDeclarations(t *testing.T) {
	for _, file := range []string{"kernels.ptx", "kernels.cubin", "kernels12.cubin", "plain.fatbin"} {
		t.Run(file, func(t *testing.T) {
			cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
				enterSM90(t)
				m := load(t, file)
				var count uint32
				ok(t, cu.ModuleGetFunctionCount(&count, m))
				equal(t, count, 5)
				is(t, cu.ModuleGetFunction(new(cu.Function), m, "_Z6helperi"), cu.ErrNotFound)

				for name, params := range map[string][][2]uint64{
					"mixed": {{0, 8}, {8, 1}, {16, 16}, {32, 2}, {40, 8}},
					"big":   {{0, 8}, {8, 8000}},
					"empty": {},
				} {
					f := function(t, m, name)
					var got [2]uint64
					for i, want := range params {
						ok(t, cu.FuncGetParamInfo(f, uint64(i), &got[0], &got[1]))
						equal(t, got, want)
					}
					is(t, cu.FuncGetParamInfo(f, uint64(len(params)), &got[0], &got[1]), cu.ErrInvalidValue)
				}
				equal(t, attribute(t, function(t, m, "bounded"), cu.FuncAttributeMaxThreadsPerBlock), 128)
				equal(t, attribute(t, function(t, m, "bounded"), cu.FuncAttributeSharedSizeBytes), 1024)
				equal(t, attribute(t, function(t, m, "paired"), cu.FuncAttributeRequiredClusterWidth), 2)

				for name, want := range map[string]string{
					"counter": "\x07\x00\x00\x00",
					"tally":   "\x05\x00\x00\x00",
					"table":   "\x00\x00\x80\x3f\x00\x00\x00\x40\x00\x00\x40\x40",
					"zeros":   strings.Repeat("\x00", 40),
				} {
					var p cu.Deviceptr
					var size uint64
					ok(t, cu.ModuleGetGlobal(&p, &size, m, name))
					equal(t, download(t, p, size), want)
				}
			})
		})
	}
}

func TestAKernelInPTXHasTheSharedMemoryThatItReaches(t *testing.T) {
	const ptx = `.version 8.0
		.target sm_80
		.address_size 64
		.shared .align 4 .b8 tile[1024];
		.visible .shared .align 4 .b8 spare[64];
		.extern .shared .align 16 .b8 dynamic[];
		.func (.param .b32 result) inner(.param .b32 x);
		.func outer() { .param .b32 x; .param .b32 y; call (y), inner, (x); ret; }
		.func (.param .b32 result) inner(.param .b32 x) { .shared .align 4 .b8 sums[256]; st.shared.u32 [sums], 1; st.shared.u32 [tile+4], 1; call outer; ret; }
		.global .align 8 .u64 methods[1] = {outer};
		.entry none() { st.shared.u32 [dynamic], 1; ret; }
		.entry direct() { st.shared.u32 [tile], 1; st.shared.u32 [tile+4], 1; ret; }
		.entry both() { .shared .align 4 .b8 own[16]; st.shared.u32 [own], 1; st.shared.u32 [spare], 1; ret; }
		.entry called() { st.shared.u32 [tile], 1; call outer; ret; }
		.entry virtual() { .reg .b64 %f; ld.global.u64 %f, [methods]; shape: .callprototype _ (); call %f, shape; ret; }`
	start(t)
	var m cu.Module
	ok(t, cu.ModuleLoadData(&m, pointer([]byte(ptx+"\x00"))))
	t.Cleanup(func() { ok(t, cu.ModuleUnload(m)) })
	for name, want := range map[string]int32{"none": 0, "direct": 1024, "both": 80, "called": 1280, "virtual": 1280} {
		if got := attribute(t, function(t, m, name), cu.FuncAttributeSharedSizeBytes); got != want {
			t.Errorf("%s has %d bytes, not %d", name, got, want)
		}
	}
}

func TestRefusedImages(t *testing.T) {
	start(t)
	text := func(s string) unsafe.Pointer { return pointer([]byte(s + "\x00")) }
	const header = ".version 8.0\n.target sm_80\n"
	for _, tt := range []struct {
		image unsafe.Pointer
		want  cu.Result
		log   string
	}{
		{text("hello"), cu.ErrInvalidImage, "the image is not PTX, a cubin or a fatbin"},
		{text(header + "/* a\nb */ oops"), cu.ErrInvalidPtx, "line 4: syntax error near 'oops'"},
		{text(header + ".entry k() { ret;"), cu.ErrInvalidPtx, "line 3: the PTX ends too soon"},
		{text(".version 9.1\n.target sm_90"), cu.ErrUnsupportedPtxVersion, "PTX version 9.1 is newer than this driver's 9.0"},
		{text(".version 8.8\n.target sm_100"), cu.ErrNoBinaryForGpu, "code for sm_100 cannot run on sm_90"},
		{image(t, "compressed.fatbin"), cu.ErrNotSupported, "the fake driver cannot read compressed fatbin entries"},
	} {
		log := make([]byte, 100)
		var pinner runtime.Pinner
		pinner.Pin(&log[0])
		keys := []cu.JitOption{cu.JitErrorLogBuffer, cu.JitErrorLogBufferSizeBytes}
		values := []uintptr{uintptr(pointer(log)), uintptr(len(log))}
		err := cu.ModuleLoadDataEx(new(cu.Module), tt.image, 2, &keys[0], &values[0])
		pinner.Unpin()
		is(t, err, tt.want)
		equal(t, string(bytes.TrimRight(log, "\x00")), tt.log)
		equal(t, int(values[1]), len(tt.log))
	}
}

func TestOnlyPTXRunsOnALaterArchitecture(t *testing.T) {
	f := start(t)
	f.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, 12)
	is(t, cu.ModuleLoadData(new(cu.Module), image(t, "kernels.cubin")), cu.ErrNoBinaryForGpu)
	equal(t, attribute(t, function(t, load(t, "plain.fatbin"), "empty"), cu.FuncAttributeBinaryVersion), 120)
	f.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, 10)
	equal(t, attribute(t, function(t, load(t, "plain.fatbin"), "empty"), cu.FuncAttributePtxVersion), 100)
	f.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, 8)
	is(t, cu.ModuleLoadData(new(cu.Module), image(t, "plain.fatbin")), cu.ErrNoBinaryForGpu)
}

func TestALibraryServesEveryContext(t *testing.T) {
	f := start(t)
	var library cu.Library
	var kernel cu.Kernel
	var offset, size uint64
	ok(t, cu.LibraryLoadData(&library, image(t, "kernels.cubin"), nil, nil, 0, nil, nil, 0))
	ok(t, cu.LibraryGetKernel(&kernel, library, "mixed"))
	ok(t, cu.KernelGetParamInfo(kernel, 3, &offset, &size))
	equal(t, [2]uint64{offset, size}, [2]uint64{32, 2})
	is(t, cu.LibraryGetManaged(new(cu.Deviceptr), nil, library, "counter"), cu.ErrNotFound)

	ok(t, cu.LibraryGetKernel(&kernel, library, "empty"))
	ok(t, cu.KernelSetAttribute(cu.FuncAttributeMaxDynamicSharedSizeBytes, 60000, kernel, 1))
	var counter, tally [2]cu.Deviceptr
	var functions [2]cu.Function
	for device, shared := range []int32{49152, 60000} {
		enter(t, cu.Device(device))
		ok(t, cu.LibraryGetGlobal(&counter[device], nil, library, "counter"))
		ok(t, cu.LibraryGetManaged(&tally[device], nil, library, "tally"))
		ok(t, cu.KernelGetFunction(&functions[device], kernel))
		equal(t, attribute(t, functions[device], cu.FuncAttributeMaxDynamicSharedSizeBytes), shared)
		ok(t, launchOne(t, cu.Function(kernel), 0))
		equal(t, f.Launches()[device].Device, device)
	}
	equal(t, counter[0] == counter[1], false)
	equal(t, tally[0], tally[1])

	ok(t, cu.LibraryUnload(library))
	is(t, launchOne(t, functions[1], 0), cu.ErrInvalidHandle)
	violated(t, f, "after it was destroyed")
}
