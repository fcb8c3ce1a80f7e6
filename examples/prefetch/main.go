// Command prefetch moves managed memory ahead of its use, gives advice about it, and asks the driver what it knows.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void look_up(int *out, const int *table, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) out[i] = table[n - 1 - i];
}`

const n = 1 << 18

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	lookUp := demo.Must(mod.Kernel("look_up")).Cover(n)

	table, out := demo.Must(mem.AllocManaged[int32](gpu, n)), demo.Must(mem.AllocManaged[int32](gpu, n))
	defer table.Close()
	defer out.Close()
	demo.Check(table.Host(ctx, func(data []int32) error {
		for i := range data {
			data[i] = int32(i)
		}
		return nil
	}))

	here := mem.OnDevice(gpu.Device())
	demo.Check(table.SetReadMostly(true))
	demo.Check(table.PrefetchAsync(s, here))
	demo.Check(out.SetPreferredLocation(here))
	demo.Check(out.AttachAsync(s, mem.AttachStream))
	demo.Check(lookUp.Launch(s, out, table, int32(n)))
	demo.Check(out.PrefetchAsync(s, mem.OnHost()))

	demo.Check(out.Host(ctx, func(data []int32) error {
		for i, v := range data {
			demo.Expect("an element", int(v), n-1-i)
		}
		info := demo.Must(mem.LocateSlice(data[100:]))
		demo.Expect("the kind of memory", info.Kind, mem.KindManaged)
		demo.Expect("the allocation's start", info.Base, mem.Address(out.Ptr()))
		demo.Expect("its device", info.Device, gpu.Device())
		return nil
	}))
	demo.Expect("a Go slice's kind", demo.Must(mem.LocateSlice(make([]byte, 8))).Kind, mem.KindNone)
	demo.Expect("the table's advice", demo.Must(table.Advice()).ReadMostly, true)
	advice := demo.Must(out.Advice())
	demo.Expect("the preferred location", advice.Preferred, here)
	demo.Expect("the last prefetch", advice.LastPrefetch, mem.OnHost())
	fmt.Printf("%+v\n", advice)
}
