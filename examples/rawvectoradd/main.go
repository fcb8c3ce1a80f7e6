// Command rawvectoradd adds two vectors on the GPU with the generated bindings alone:
// NVRTC compiles the kernel, and the driver API runs it.
package main

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/nvrtc"
)

const source = `
extern "C" __global__ void add(const float *a, const float *b, float *sum, unsigned n) {
	unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) sum[i] = a[i] + b[i];
}`

const (
	count = 1_000_000
	size  = count * 4
	block = 256
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	if err := cu.Init(0); err != nil {
		return err
	}
	var device cu.Device
	if err := cu.DeviceGet(&device, 0); err != nil {
		return err
	}
	cubin, err := compile(device)
	if err != nil {
		return err
	}
	var context cu.Context
	if err := cu.DevicePrimaryCtxRetain(&context, device); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cu.DevicePrimaryCtxRelease(device)) }()

	a, b := make([]float32, count), make([]float32, count)
	for i := range a {
		a[i], b[i] = float32(i), float32(2*i+1)
	}
	// In makes the context current for each call, so this goroutine needs no thread of its own.
	sums, err := add(cu.In(context), cubin, a, b)
	if err != nil {
		return err
	}
	for i, sum := range sums {
		if want := float32(3*i + 1); sum != want {
			return fmt.Errorf("sum %d is %v, want %v", i, sum, want)
		}
	}
	fmt.Printf("all %d sums are right\n", len(sums))
	return nil
}

// compile makes a cubin, which unlike PTX also loads on a driver that is older than NVRTC.
func compile(device cu.Device) (cubin []byte, err error) {
	var major, minor int32
	if err := errors.Join(
		cu.DeviceGetAttribute(&major, cu.DeviceAttributeComputeCapabilityMajor, device),
		cu.DeviceGetAttribute(&minor, cu.DeviceAttributeComputeCapabilityMinor, device),
	); err != nil {
		return nil, err
	}
	var program nvrtc.Program
	if err := nvrtc.CreateProgram(&program, source, "add.cu", 0, nil, nil); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, nvrtc.DestroyProgram(&program)) }()

	if err := nvrtc.CompileProgram(program, 1, []string{fmt.Sprintf("-arch=sm_%d%d", major, minor)}); err != nil {
		text, logErr := read(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog)
		return nil, errors.Join(fmt.Errorf("%w\n%s", err, strings.TrimRight(string(text), "\x00")), logErr)
	}
	return read(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN)
}

// read fetches one of a program's outputs.
func read(program nvrtc.Program, getSize func(nvrtc.Program, *uint64) error, get func(nvrtc.Program, *byte) error) ([]byte, error) {
	var n uint64
	if err := getSize(program, &n); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	return data, get(program, unsafe.SliceData(data))
}

func add(gpu cu.In, cubin []byte, a, b []float32) (sums []float32, err error) {
	var module cu.Module
	if err := gpu.ModuleLoadData(&module, unsafe.Pointer(&cubin[0])); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gpu.ModuleUnload(module)) }()
	var kernel cu.Function
	if err := gpu.ModuleGetFunction(&kernel, module, "add"); err != nil {
		return nil, err
	}

	var memory cu.Deviceptr
	if err := gpu.MemAlloc(&memory, 3*size); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gpu.MemFree(memory)) }()
	deviceA, deviceB, deviceSums, n := memory, memory+size, memory+2*size, uint32(count)
	if err := errors.Join(
		gpu.MemcpyHtoD(deviceA, unsafe.Pointer(&a[0]), size),
		gpu.MemcpyHtoD(deviceB, unsafe.Pointer(&b[0]), size),
	); err != nil {
		return nil, err
	}

	// As in C, a launch takes the address of each argument.
	args := []unsafe.Pointer{unsafe.Pointer(&deviceA), unsafe.Pointer(&deviceB), unsafe.Pointer(&deviceSums), unsafe.Pointer(&n)}
	if err := gpu.LaunchKernel(kernel, (count+block-1)/block, 1, 1, block, 1, 1, 0, 0, &args[0], nil); err != nil {
		return nil, err
	}
	sums = make([]float32, count)
	return sums, gpu.MemcpyDtoH(unsafe.Pointer(&sums[0]), deviceSums, size) // waits for the kernel
}
