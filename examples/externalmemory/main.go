// Command externalmemory imports memory by its file descriptor, and fills it where its exporter can see.
// A physical allocation stands in for the exporter; Vulkan's vkGetMemoryFdKHR gives the same kind of descriptor.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	size, _, err := mem.Granularity(gpu.Device())
	demo.Check(err)
	physical := demo.Must(mem.NewPhysical(gpu.Device(), size, mem.PhysicalOptions{Shareable: true}))
	defer physical.Close()
	addresses := demo.Must(mem.Reserve(gpu, size))
	defer addresses.Close()
	exporter := demo.Must(addresses.Map(0, physical))
	defer exporter.Close()
	file := demo.Must(physical.Export())
	defer file.Close()

	external := demo.Must(mem.ImportExternal(gpu, file.Fd(), size, mem.ExternalOptions{}))
	defer external.Close()
	words := demo.Must(mem.MapExternal[uint32](external, 0, size/4))
	defer words.Close()
	demo.Check(words.Fill(ctx, 0x04030201))

	for i, v := range demo.Must(demo.Must(exporter.Bytes()).Download(ctx, s)) {
		demo.Expect("a byte that the exporter reads", int(v), i%4+1)
	}
	fmt.Println("the exporter sees all", size, "bytes")
}
