// This program uses no function whose C name was rebound, so it builds against any toolkit's bindings.
package main

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
)

func main() {
	var (
		device   cu.Device
		context  cu.Context
		stream   cu.Stream
		memory   cu.Deviceptr
		module   cu.Module
		function cu.Function
		pool     cu.MemoryPool
		graph    cu.Graph
		count    int32
	)
	if err := cu.Init(0); errors.Is(err, cu.ErrNoDevice) || errors.Is(err, cu.ErrLibraryNotFound) {
		return
	}
	err := errors.Join(cu.DeviceGet(&device, 0), cu.DevicePrimaryCtxRetain(&context, device))
	in, host, image := cu.In(context), make([]float32, 4), []byte("\x00")
	props := cu.MemPoolProps{AllocType: cu.MemAllocationTypePinned, Location: cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: 0}}
	attribute := cu.LaunchAttribute{Id: cu.LaunchAttributeCooperative}
	*attribute.Value.Cooperative() = 1
	params := []unsafe.Pointer{unsafe.Pointer(&memory)}
	done, data := cu.NewHostFn(func() {})
	defer data.Release()
	fmt.Println(cu.Version, errors.Join(err,
		cu.DeviceGetAttribute(&count, cu.DeviceAttributeMultiprocessorCount, device),
		in.StreamCreate(&stream, uint32(cu.StreamNonBlocking)),
		in.MemPoolCreate(&pool, &props),
		in.MemAlloc(&memory, 16),
		in.MemcpyHtoD(memory, unsafe.Pointer(&host[0]), 16),
		in.Memcpy2D(&cu.Memcpy2DParams{SrcMemoryType: cu.MemorytypeDevice, SrcDevice: memory}),
		in.ModuleLoadData(&module, unsafe.Pointer(&image[0])),
		in.ModuleGetFunction(&function, module, "add"),
		in.StreamBeginCapture(stream, cu.StreamCaptureModeRelaxed),
		in.LaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, stream, &params[0], nil),
		in.LaunchKernelEx(&cu.LaunchConfig{Attrs: &attribute, NumAttrs: 1}, function, &params[0], nil),
		in.LaunchHostFunc(stream, done, data),
		in.StreamEndCapture(stream, &graph),
		in.CtxSynchronize(),
		in.MemFree(memory),
		cu.DevicePrimaryCtxRelease(device),
	))
}
